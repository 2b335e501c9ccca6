//! Corrected SQL, made from the user's own statement.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Expr, MergeAction, SelectItem, SetExpr, Statement, TableFactor, VisitMut, VisitorMut,
    visit_expressions,
};

use super::flow::tracer::alias_of;
use super::write::Write;
use crate::tables::{dotted, parts};
use crate::{parse, tokens};
use frostwatch_base::ObjectName;
use frostwatch_base::ident::quote_if_needed;

pub const NO_BEFORE_IMAGE: &str = "NOT (METADATA$ACTION = 'DELETE' AND METADATA$ISUPDATE)";
const KEY: &str = "\"<key column>\"";
const ORDERING: &str = "\"<ordering column>\"";
/// In bytes. Nobody reads a longer statement in a report, so it gets the next step in words.
const LONGEST_STATEMENT: usize = 8000;

/// Filters each standard stream where it is read, which is before any deduplication.
pub fn without_before_image(write: &Write<'_>) -> Option<String> {
    let mut statement = copy_of(write)?;
    filter_streams(&mut statement, write).then(|| printed(&statement))
}

pub fn deduplicated(write: &Write<'_>, drop_before_image: bool) -> Option<String> {
    let mut statement = copy_of(write)?;
    let ordering = ordering_column(&statement);
    if drop_before_image && !filter_streams(&mut statement, write) {
        return None;
    }
    let Statement::Merge(merge) = &mut statement else {
        return None;
    };
    let keys = Some(write.paths().first()?.key_sql.join(", ")).filter(|keys| !keys.is_empty())?;
    let (source, alias) = (&merge.source, alias_sql(&merge.source)?);
    let latest =
        format!("ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {alias}.{ordering} DESC) = 1");
    merge.source = table(&format!(
        "(SELECT * FROM {source} QUALIFY {latest}) {alias}"
    ))?;
    Some(printed(&statement))
}

pub fn guarded(write: &Write<'_>, clause_numbers: &[usize]) -> Option<String> {
    let mut statement = copy_of(write)?;
    let ordering = ordering_column(&statement);
    let Statement::Merge(merge) = &mut statement else {
        return None;
    };
    // A delete has the time of the row that it deletes, and two updates can have one time.
    let guard = format!(
        "{}.{ordering} >= {}.{ordering}",
        alias_sql(&merge.source)?,
        alias_sql(&merge.table)?
    );
    for &number in clause_numbers {
        let clause = merge
            .clauses
            .get_mut(number)
            .filter(|clause| matches!(clause.action, MergeAction::Update(_)))?;
        let both = clause
            .predicate
            .as_ref()
            .map_or_else(|| guard.clone(), |own| format!("({own}) AND {guard}"));
        clause.predicate = Some(expression(&both)?);
    }
    Some(printed(&statement))
}

/// The outline of the MERGE that should replace a plain INSERT.
pub fn merge_instead(target: &ObjectName, stream: &ObjectName) -> String {
    format!(
        "MERGE INTO {target} t USING (SELECT * FROM {stream} WHERE {NO_BEFORE_IMAGE} \
         QUALIFY ROW_NUMBER() OVER (PARTITION BY {KEY} ORDER BY {ORDERING} DESC) = 1) s ON t.{KEY} = s.{KEY} \
         WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' THEN DELETE \
         WHEN MATCHED AND s.{ORDERING} >= t.{ORDERING} THEN UPDATE SET t.\"<column>\" = s.\"<column>\" \
         WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT (\"<column>\") VALUES (s.\"<column>\");"
    )
}

/// Printed and parsed again, because cloning a deep tree can overflow the stack.
fn copy_of(write: &Write<'_>) -> Option<Statement> {
    let text = parse::print(write.step.statement()?);
    // That clause does not print as it was written.
    if text.len() > LONGEST_STATEMENT || text.contains(parse::MATCH_RECOGNIZE) {
        None
    } else {
        parsed(&text)
    }
}

fn printed(statement: &Statement) -> String {
    parse::print(statement) + ";"
}

fn parsed(text: &str) -> Option<Statement> {
    parse::statement(&tokens::tokenize(text)?)
}

fn select(text: &str) -> Option<Box<sqlparser::ast::Select>> {
    let Statement::Query(query) = parsed(text)? else {
        return None;
    };
    if let SetExpr::Select(select) = *query.body {
        Some(select)
    } else {
        None
    }
}

fn table(text: &str) -> Option<TableFactor> {
    Some(
        select(&format!("SELECT * FROM {text}"))?
            .from
            .pop()?
            .relation,
    )
}

fn expression(text: &str) -> Option<Expr> {
    if let SelectItem::UnnamedExpr(expr) = select(&format!("SELECT {text}"))?.projection.pop()? {
        Some(expr)
    } else {
        None
    }
}

fn alias_sql(factor: &TableFactor) -> Option<String> {
    match factor {
        TableFactor::Table {
            alias: Some(alias), ..
        }
        | TableFactor::Derived {
            alias: Some(alias), ..
        } => Some(alias.name.to_string()),
        TableFactor::Table { .. } => Some(quote_if_needed(&alias_of(factor)).into_owned()),
        _ => None,
    }
}

/// The column of the statement whose name says most surely that it is the time of each change.
fn ordering_column(statement: &Statement) -> String {
    let mut names = Vec::new();
    let _ = visit_expressions(statement, |expr| {
        names.extend(dotted(expr).and_then(|mut parts| parts.pop()));
        ControlFlow::<()>::Continue(())
    });
    let found = [
        "UPDATED", "MODIFIED", "CHANGED", "EVENT", "LOADED", "INGESTED",
    ]
    .iter()
    .find_map(|event| names.iter().find(|name| is_time_of(event, name)));
    found.map_or(ORDERING.to_owned(), |name| {
        quote_if_needed(name).into_owned()
    })
}

/// As in `UPDATED_AT` or `LAST_MODIFIED`. `PRICE_CHANGED_AT` does not move with every change.
fn is_time_of(event: &str, name: &str) -> bool {
    let words = name.trim_start_matches('_');
    let (is_last, words) = words
        .strip_prefix("LAST_")
        .map_or((false, words), |rest| (true, rest));
    words.strip_prefix(event).is_some_and(|rest| {
        ["_AT", "_ON", "_TS", "_TIME", "_TIMESTAMP"].contains(&rest)
            || is_last && rest.is_empty() && event != "EVENT"
    })
}

/// Whether the statement reads a standard stream itself, and not only a staging table.
fn filter_streams(statement: &mut Statement, write: &Write<'_>) -> bool {
    let streams = write
        .paths()
        .iter()
        .flat_map(|path| path.rows.standard_streams())
        .map(|stream| &stream.name)
        .collect();
    let mut filter = StreamFilter {
        streams,
        home: &write.step.home,
        changed: false,
    };
    let _ = statement.visit(&mut filter);
    filter.changed
}

struct StreamFilter<'a> {
    streams: Vec<&'a ObjectName>,
    home: &'a ObjectName,
    changed: bool,
}

impl VisitorMut for StreamFilter<'_> {
    type Break = ();

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, .. } = &*factor
            && self
                .home
                .resolve(&parts(name))
                .is_some_and(|name| self.streams.contains(&&name))
            && let Some(alias) = alias_sql(factor)
            && let Some(filtered) = table(&format!(
                "(SELECT * FROM {name} WHERE {NO_BEFORE_IMAGE}) {alias}"
            ))
        {
            (*factor, self.changed) = (filtered, true);
        }
        ControlFlow::Continue(())
    }
}
