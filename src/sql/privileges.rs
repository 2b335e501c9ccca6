//! What the statements of a body need on a table or a schema, for errors that do not say.

use frostwatch_base::ObjectName;
use sqlparser::ast::{MergeAction, Statement};

use super::script;
use super::step::{Action, Step};

/// The privileges, in the order in which a GRANT would list them. `None` if it creates or alters the table.
pub fn privileges_on(
    body: &str,
    home: &ObjectName,
    table: &ObjectName,
) -> Option<Vec<&'static str>> {
    let mut needed = Vec::new();
    for step in script::steps(body, home) {
        if step.writes.contains(table) {
            needed.extend(to_write(&step)?);
        }
        if step.reads.contains(table) {
            needed.push("SELECT");
        }
    }
    let all = ["SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE"];
    Some(all.into_iter().filter(|it| needed.contains(it)).collect())
}

/// UPDATE, DELETE and MERGE also read their target.
fn to_write(step: &Step) -> Option<Vec<&'static str>> {
    Some(match (&step.action, step.statement()) {
        (_, Some(Statement::Insert(insert))) if insert.overwrite => vec!["INSERT", "DELETE"],
        (_, Some(Statement::Update(_))) => vec!["SELECT", "UPDATE"],
        (_, Some(Statement::Delete(_))) => vec!["SELECT", "DELETE"],
        (_, Some(Statement::Merge(merge))) => {
            let changes = merge.clauses.iter().map(|clause| match clause.action {
                MergeAction::Insert(_) => "INSERT",
                MergeAction::Update(_) => "UPDATE",
                _ => "DELETE",
            });
            changes.chain(["SELECT"]).collect()
        }
        (Action::Truncate, _) => vec!["TRUNCATE"],
        (Action::CreateTable { .. } | Action::Define, _) => return None,
        _ => vec!["INSERT"],
    })
}

/// Whether the body creates a table that outlasts its session.
pub fn creates_a_table(body: &str, home: &ObjectName) -> bool {
    let mut steps = script::steps(body, home).into_iter();
    steps.any(|step| matches!(step.action, Action::CreateTable { .. }) && !step.creates_temporary)
}
