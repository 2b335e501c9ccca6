//! Tells whether the table that a statement fills from a stream is where the rows stay.

use sqlparser::ast::Statement;

use super::lookups::Lookups;
use super::plan::Plan;
use crate::step::{Action, Step};
use crate::stream_mode::StreamMode;
use frostwatch_base::ObjectName;

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The rows stay there.
    Target,
    /// It carries them to a later statement of the same run.
    WorkTable,
    /// It holds them for a while, and what takes them from there cannot be followed.
    Queue,
}

/// What `table` is to the statement at `index`, which writes it.
pub fn destination(
    table: &ObjectName,
    steps: &[Step],
    index: usize,
    lookups: &Lookups<'_>,
) -> Destination {
    let reads = |step: &Step| step.reads.contains(table) && !step.writes.contains(table);
    let is_emptied = steps.iter().any(|step| {
        step.empties && step.writes.contains(table) || step.drops.as_ref() == Some(table)
    });
    let mut later_readers = steps[index + 1..].iter().filter(|step| reads(step));
    // What a MERGE, UPDATE or DELETE changes is kept, even if it also feeds a later statement.
    let only_adds = matches!(steps[index].statement(), None | Some(Statement::Insert(_)));
    let takes_over = |later: &Step| {
        is_emptied && later.consumes() || matches!(later.statement(), Some(Statement::Merge(_)))
    };
    // As in a retry queue, whose rows are taken, and then deleted or marked as done.
    let is_drained = steps.iter().position(reads).is_some_and(|first_read| {
        steps.iter().enumerate().any(|(at, step)| {
            step.writes.contains(table)
                && match step.statement() {
                    Some(Statement::Delete(_)) => at > first_read || step.reads.is_empty(),
                    Some(Statement::Update(_)) => at > first_read && step.reads.is_empty(),
                    _ => false,
                }
        })
    });
    // New rows alone need nothing more than an INSERT, wherever they go from there.
    let has_deletes = |name| (lookups.stream_mode)(name) == Some(StreamMode::Standard);
    let is_handed_over = || {
        only_adds
            && steps[index].reads.iter().any(has_deletes)
            && is_drained_by_another_task(table, lookups)
    };
    if only_adds && later_readers.any(takes_over) {
        Destination::WorkTable
    } else if matches!(steps[index].action, Action::Change(_))
        && (is_emptied || is_drained || is_handed_over())
    {
        Destination::Queue
    } else {
        Destination::Target
    }
}

/// A DELETE with a condition is no sign of that, as it may only remove old rows.
fn is_drained_by_another_task(table: &ObjectName, lookups: &Lookups<'_>) -> bool {
    (lookups.other_readers)(table).iter().any(|(task, body)| {
        let steps = Plan::new(task, body, lookups).steps;
        let from_first_read = steps.iter().skip_while(|step| !step.reads.contains(table));
        from_first_read
            .skip(1)
            .any(|step| step.empties && step.writes.contains(table))
    })
}

/// Whether the last of `steps`, or the one that wrote to `table` before it, left none of its earlier rows.
pub fn starts_empty(table: &ObjectName, steps: &[Step]) -> bool {
    let mut latest = steps
        .iter()
        .rev()
        .filter(|step| step.writes.contains(table));
    latest.next().is_some_and(|step| step.empties)
        || latest
            .next()
            .is_some_and(|step| step.empties && step.reads.is_empty())
}
