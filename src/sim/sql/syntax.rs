//! The statements that the simulator knows.

use std::cmp::Ordering;

use super::value::Value;
use crate::name::Name;

pub enum Statement {
    Show(Show),
    /// Joined by UNION ALL.
    Select(Vec<Select>),
}

#[derive(Default)]
pub struct Show {
    /// Such as `DYNAMIC TABLES`.
    pub subject: &'static str,
    pub like: Option<String>,
    /// `ACCOUNT`, `DATABASE`, `SCHEMA`, `TABLE`, `TASK`, `PIPE` or `ROLE`, with its name.
    pub scope: Option<(&'static str, Name)>,
    pub starts_with: Option<String>,
    pub limit: Option<usize>,
    pub from: Option<String>,
}

pub struct Select {
    /// Each with the name of its column. None is `*`.
    pub items: Option<Vec<(Expr, String)>>,
    pub source: Option<Source>,
    pub filter: Option<Expr>,
    pub order: Vec<Expr>,
    pub limit: Option<usize>,
}

pub enum Source {
    Table(Name),
    Function(Name, Vec<(String, Expr)>),
}

pub enum Expr {
    Literal(Value<'static>),
    Column(String),
    Call(String, Vec<Expr>),
    Subquery(Box<Select>),
    /// True when the two sides compare in one of these ways.
    Compare(Box<[Expr; 2]>, &'static [Ordering]),
    In(Box<Expr>, Vec<Expr>),
    IsNull(Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

impl Statement {
    /// What it is counted as.
    pub fn kind(&self) -> String {
        match self {
            Self::Show(show) => format!("SHOW {}", show.subject),
            Self::Select(selects) => selects.first().map_or("SELECT", Select::kind).to_owned(),
        }
    }
}

impl Select {
    fn kind(&self) -> &str {
        match (&self.source, self.items.iter().flatten().next()) {
            (Some(Source::Function(name, _)), _) => name.bare(),
            (Some(Source::Table(name)), _) if name.bare() == "TABLE_DML_HISTORY" => name.bare(),
            (_, Some((Expr::Call(function, _), _))) => function,
            (_, Some((Expr::Subquery(select), _))) => select.kind(),
            _ => "SELECT",
        }
    }
}
