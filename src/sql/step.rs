//! One SQL statement of a body: what it does, and to which tables.

use std::ops::Range;

use sqlparser::ast::{
    BinaryOperator, Expr, FromTable, Query, SetExpr, Statement, TableFactor, TableObject, Value,
    Visit,
};
use sqlparser::tokenizer::Token;

use super::scan::{Scanned, created_table, scan};
use super::texts::GAP;
use super::tokens::{
    after, first_word, name, skip_if_exists, split_at_any, split_definition, starts_with_any,
};
use super::{parse, tables, tokens};
use frostwatch_base::ObjectName;

pub struct Step {
    pub action: Action,
    /// Its short names resolve in this object's schema.
    pub home: ObjectName,
    pub reads: Vec<ObjectName>,
    pub writes: Vec<ObjectName>,
    /// The arm that it lies in of each IF or CASE around it, outermost first.
    pub arms: Vec<Arm>,
    pub in_handler: bool,
    /// What it writes is a temporary table that it makes.
    pub creates_temporary: bool,
    /// It leaves none of the earlier rows of what it writes.
    pub empties: bool,
    /// The table that it drops. That is no write, as it brings no data.
    pub drops: Option<ObjectName>,
    pub place: Place,
}

/// Where a statement stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The procedure whose body holds it, or nothing for the task's own.
    pub procedure: Option<ObjectName>,
    /// Of that body, counted from 0.
    pub lines: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Arm {
    pub choice: usize,
    pub index: usize,
}

pub enum Action {
    Select(Box<Query>),
    /// INSERT, MERGE, UPDATE or DELETE.
    Change(Box<Statement>),
    CreateTable {
        query: Option<Box<Query>>,
    },
    Copy,
    Truncate,
    /// Any other DDL. Like CREATE TABLE, it commits an open transaction.
    Define,
    Call(ObjectName),
    Begin,
    Commit,
    Rollback,
    /// Touches no table.
    Other,
    /// SQL of which a part is only known at run time, or that the parser does not know. Its tables may be known.
    Unreadable,
}

impl Step {
    pub fn new(action: Action, home: &ObjectName) -> Self {
        Self {
            action,
            home: home.clone(),
            reads: Vec::new(),
            writes: Vec::new(),
            arms: Vec::new(),
            in_handler: false,
            creates_temporary: false,
            empties: false,
            drops: None,
            place: Place::default(),
        }
    }

    pub fn read(tokens: &[Token], home: &ObjectName) -> Self {
        Self::try_read(tokens, home).unwrap_or_else(|| {
            let Scanned {
                reads,
                writes,
                creates_temporary,
            } = scan(tokens, home);
            Self {
                reads,
                writes,
                creates_temporary,
                ..Self::new(Action::Unreadable, home)
            }
        })
    }

    /// Drops the names that have a gap in them, and tells whether there were any.
    pub fn drop_unknown_names(&mut self) -> bool {
        let is_known = |name: &ObjectName| !name.key().contains(GAP);
        let before = self.reads.len() + self.writes.len();
        self.reads.retain(is_known);
        self.writes.retain(is_known);
        let calls_unknown = matches!(&self.action, Action::Call(name) if !is_known(name));
        calls_unknown || self.reads.len() + self.writes.len() < before
    }

    pub fn statement(&self) -> Option<&Statement> {
        if let Action::Change(statement) = &self.action {
            Some(statement)
        } else {
            None
        }
    }

    /// Whether it moves the offset of a stream that it reads.
    pub fn consumes(&self) -> bool {
        matches!(
            self.action,
            Action::Change(_) | Action::CreateTable { query: Some(_) } | Action::Copy
        )
    }

    fn try_read(tokens: &[Token], home: &ObjectName) -> Option<Self> {
        let rest = tokens.get(1..)?;
        let action = match first_word(tokens).as_str() {
            _ if tokens::is_query(tokens) => return Self::select(tokens, home),
            "INSERT" | "MERGE" | "UPDATE" | "DELETE" => {
                return Self::change(parse::statement(tokens)?, home);
            }
            "CREATE" => return Self::create(rest, home),
            "ALTER" => return Self::alter(rest, home),
            "COPY" if starts_with_any(rest, &["FILES"]) => Action::Other,
            "COPY" => return Self::copy(after(rest, &["INTO"])?, home),
            "TRUNCATE" => {
                let table = skip_if_exists(after(rest, &["TABLE"]).unwrap_or(rest));
                return Some(Self {
                    writes: vec![name(table, home)?.0],
                    empties: true,
                    ..Self::new(Action::Truncate, home)
                });
            }
            "CALL" if first_word(rest).starts_with("SYSTEM$") => Action::Other,
            "CALL" => match name(rest, home)?.0 {
                // A model's method changes no table.
                method if method.name().contains('!') => Action::Other,
                procedure => Action::Call(procedure),
            },
            "BEGIN" | "START" => Action::Begin,
            "COMMIT" => Action::Commit,
            "ROLLBACK" => Action::Rollback,
            "DROP" if let Some(table) = after(rest, &["TABLE"]) => {
                let drops = name(skip_if_exists(table), home).map(|(name, _)| name);
                return Some(Self {
                    drops,
                    ..Self::new(Action::Define, home)
                });
            }
            "DROP" | "UNDROP" | "GRANT" | "REVOKE" | "COMMENT" => Action::Define,
            "SHOW" | "DESC" | "DESCRIBE" | "UNSET" | "LIST" | "LS" | "REMOVE" | "RM" => {
                Action::Other
            }
            "EXECUTE" if starts_with_any(rest, &["TASK", "ALERT"]) => Action::Other,
            _ => return None,
        };
        Some(Self::new(action, home))
    }

    fn select(tokens: &[Token], home: &ObjectName) -> Option<Self> {
        let query = parse::query(tokens)?;
        // The parser takes `WITH … INSERT`, which Snowflake does not.
        if matches!(
            *query.body,
            SetExpr::Insert(_) | SetExpr::Merge(_) | SetExpr::Update(_) | SetExpr::Delete(_)
        ) {
            return None;
        }
        Some(Self {
            reads: reads(&query, home, None),
            ..Self::new(Action::Select(query), home)
        })
    }

    fn change(statement: Statement, home: &ObjectName) -> Option<Self> {
        let target = target_of(&statement);
        let names = match (&statement, target) {
            (Statement::Insert(insert), _) if insert.multi_table_insert_type.is_some() => {
                let conditional = insert
                    .multi_table_when_clauses
                    .iter()
                    .flat_map(|when| &when.into_clauses);
                let otherwise = insert.multi_table_else_clause.iter().flatten();
                let clauses = insert
                    .multi_table_into_clauses
                    .iter()
                    .chain(conditional)
                    .chain(otherwise);
                clauses.map(|into| &into.table_name).collect()
            }
            (Statement::Insert(insert), _) => match &insert.table {
                TableObject::TableName(name) => vec![name],
                _ => return None,
            },
            (_, Some(TableFactor::Table { name, .. })) => vec![name],
            _ => return None,
        };
        let writes = names
            .into_iter()
            .map(|name| home.resolve(&tables::parts(name)))
            .collect::<Option<_>>()?;
        let reads = reads(&statement, home, target);
        let empties = match &statement {
            Statement::Insert(insert) => insert.overwrite,
            Statement::Delete(delete) => delete.selection.as_ref().is_none_or(is_always_true),
            _ => false,
        };
        Some(Self {
            reads,
            writes,
            empties,
            ..Self::new(Action::Change(Box::new(statement)), home)
        })
    }

    fn create(tokens: &[Token], home: &ObjectName) -> Option<Self> {
        let Some((creates_temporary, rest)) = created_table(tokens) else {
            return Some(Self::new(Action::Define, home));
        };
        let header = &tokens[..tokens.len() - rest.len()];
        let may_exist = split_at_any(header, &["EXISTS", "ALTER"]).is_some();
        let (table, rest) = name(rest, home)?;
        let query = match split_definition(rest).1 {
            Some(query) => Some(parse::query(query)?),
            None => None,
        };
        let reads = match after(rest, &["CLONE"]) {
            Some(original) => vec![name(original, home)?.0],
            None => reads(&query, home, None),
        };
        Some(Self {
            reads,
            writes: vec![table],
            creates_temporary,
            empties: creates_temporary || !may_exist,
            ..Self::new(Action::CreateTable { query }, home)
        })
    }

    fn alter(tokens: &[Token], home: &ObjectName) -> Option<Self> {
        let mut step = Self::new(
            if starts_with_any(tokens, &["SESSION"]) {
                Action::Other
            } else {
                Action::Define
            },
            home,
        );
        let Some(mut rest) =
            after(tokens, &["DYNAMIC", "TABLE"]).or_else(|| after(tokens, &["TABLE"]))
        else {
            return Some(step);
        };
        loop {
            let (table, more) = name(skip_if_exists(rest), home)?;
            step.writes.push(table);
            rest = more;
            let [Token::Comma, next @ ..] = rest else {
                break;
            };
            rest = next;
        }
        if let Some(other) =
            after(rest, &["SWAP", "WITH"]).or_else(|| after(rest, &["RENAME", "TO"]))
        {
            step.writes.push(name(other, home)?.0);
        } else if !starts_with_any(rest, &["REFRESH"]) {
            step.writes.clear();
        }
        Some(step)
    }

    fn copy(tokens: &[Token], home: &ObjectName) -> Option<Self> {
        let mut step = Self::new(Action::Copy, home);
        if !starts_with_any(tokens, &[tokens::STAGE]) && tokens::string(tokens.first()?).is_none() {
            step.writes.push(name(tokens, home)?.0);
            return Some(step);
        }
        let (_, source) = split_at_any(tokens, &["FROM"])?;
        step.reads = match tokens::parenthesized(source) {
            Some((query, _)) => reads(&parse::query(query)?, home, None),
            None => vec![name(source, home)?.0],
        };
        Some(step)
    }
}

/// The table that a MERGE, UPDATE or DELETE changes.
pub fn target_of(statement: &Statement) -> Option<&TableFactor> {
    match statement {
        Statement::Merge(merge) => Some(&merge.table),
        Statement::Update(update) => Some(&update.table.relation),
        Statement::Delete(delete) => {
            let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) =
                &delete.from;
            Some(&tables.first()?.relation)
        }
        _ => None,
    }
}

/// `TRUE` or `1 = 1`.
fn is_always_true(condition: &Expr) -> bool {
    match condition {
        Expr::Value(value) => value.value == Value::Boolean(true),
        Expr::BinaryOp {
            left,
            op: BinaryOperator::Eq,
            right,
        } => {
            matches!((&**left, &**right), (Expr::Value(left), Expr::Value(right)) if left.value == right.value)
        }
        _ => false,
    }
}

fn reads(node: &impl Visit, home: &ObjectName, target: Option<&TableFactor>) -> Vec<ObjectName> {
    tables::inputs(node, home, target)
        .into_iter()
        .map(|input| input.name)
        .collect()
}
