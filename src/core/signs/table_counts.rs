//! Reads the row counts of a few tables between the regular listings, with a bounded number of statements.
//!
//! It uses SHOW TABLES, and not the change token, since the role from `grants` has only REFERENCES on tables.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::mark::Reading;
use crate::base::ident::literal;
use crate::base::{ObjectName, Scope, Span, Time};
use crate::query::{Error, Source, in_clause};

/// A scope with this many tables is too costly to list at every poll.
const MAX_ROWS: usize = 5_000;
const TRY_WIDE_SCOPE_AFTER: Span = Span::HOUR;

pub type TableCounts = HashMap<ObjectName, Counts>;

#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub rows: Reading,
    /// It also changes with an update, or when the table is replaced.
    pub contents: Reading,
}

/// What one statement lists.
#[derive(Clone, Debug, PartialEq)]
pub enum Listed {
    Table(ObjectName),
    Scope(Scope),
}

/// The scopes that were too large, too slow or refused, and when.
#[derive(Clone, Debug, Default)]
pub struct WideScopes(BTreeMap<Scope, Time>);

impl WideScopes {
    pub fn add(&mut self, scope: Scope, now: Time) {
        self.0.retain(|_, at| now - *at < TRY_WIDE_SCOPE_AFTER);
        self.0.insert(scope, now);
    }

    /// Up to `count` statements for the tables, which come in the order of their need. Each statement takes the first
    /// that is left, and as many others as a scope can hold. It is no wider than it must be for those.
    pub fn cover(&self, mut tables: Vec<ObjectName>, count: usize, now: Time) -> Vec<Listed> {
        let is_usable = |scope: &Scope| {
            let failed_at = self.0.get(scope);
            failed_at.is_none_or(|at| now - *at >= TRY_WIDE_SCOPE_AFTER)
        };
        let mut statements = Vec::new();
        while let Some(first) = tables.first().filter(|_| statements.len() < count).cloned() {
            let mut listed = Listed::Table(first.clone());
            let scopes = std::iter::successors(Some(Scope::Account), |it| it.narrowed_to(&first));
            let narrowest_first = Vec::from_iter(scopes).into_iter().rev();
            tables.retain(|table| *table != first);
            for scope in narrowest_first.take_while(is_usable) {
                let left = tables.len();
                tables.retain(|table| !scope.contains(table));
                if tables.len() < left {
                    listed = Listed::Scope(scope);
                }
            }
            statements.push(listed);
        }
        statements
    }
}

/// Gives the tables that have counts, and whether the answer was cut.
pub async fn read(source: &Source, listed: &Listed) -> Result<(TableCounts, bool), Error> {
    let sql = match listed {
        Listed::Scope(scope) => format!("SHOW TABLES {} LIMIT {MAX_ROWS}", in_clause(scope)),
        // The rows are sorted, so the name itself comes before all others that start with it.
        Listed::Table(table) => format!(
            "SHOW TABLES {} STARTS WITH {} LIMIT 10",
            in_clause(&Scope::Schema(
                table.database().into(),
                table.schema().into()
            )),
            literal(table.name())
        ),
    };
    let answer = source.free("signs", &sql).await?;
    let (at, is_cut) = (Time::from(answer.as_of()), answer.row_count() >= MAX_ROWS);
    let names = answer.columns(["database_name", "schema_name", "name"]);
    let [rows, bytes, created_on] = answer.columns(["rows", "bytes", "created_on"]);
    let mut tables = TableCounts::default();
    answer
        .for_each(|row| {
            let [database, schema, name] = names.map(|it| row.text(it).unwrap_or_default());
            if let Some(rows) = row.integer(rows) {
                let counts = Counts {
                    rows: Reading::of(rows, at),
                    contents: Reading::of((rows, row.text(bytes), row.text(created_on)), at),
                };
                tables.insert(ObjectName::new(database, schema, name), counts);
            }
        })
        .await?;
    Ok((tables, is_cut))
}
