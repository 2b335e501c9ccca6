//! The statements that take rows from streams, with staging tables seen through.

use std::collections::HashMap;

use sqlparser::ast::Statement;

use super::flow::rows::Flow;
use super::flow::tracer::{Tracer, alias_of};
use super::logic::{Possible, Probe, StreamAction};
use super::lookups::Lookups;
use super::path::{Path, condition, paths};
use super::scope::VisibleColumns;
use super::term::{ACTION, Term};
use crate::step::{Action, Step, target_of};
use crate::tables::parts;
use frostwatch_base::ObjectName;

pub struct Write<'a> {
    pub step: &'a Step,
    /// The streams that it reads, directly or through a staging table.
    pub streams: Vec<ObjectName>,
    /// One for each side of a UNION in its source. Nothing when the source is too intricate to follow.
    pub paths: Option<Vec<Path>>,
}

/// The statements that take rows from streams to where they stay.
pub fn trace<'a>(steps: &'a [Step], lookups: &Lookups<'_>) -> Vec<Write<'a>> {
    let mut tracer = Tracer::new(lookups);
    let mut staged_streams: HashMap<&ObjectName, Vec<ObjectName>> = HashMap::new();
    let mut writes = Vec::new();
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.consumes()) {
        tracer.home = step.home.clone();
        let direct = step
            .reads
            .iter()
            .filter(|name| (lookups.stream_mode)(name).is_some());
        let mut streams: Vec<_> = direct
            .chain(
                step.reads
                    .iter()
                    .filter_map(|name| staged_streams.get(name))
                    .flatten(),
            )
            .cloned()
            .collect();
        streams.sort();
        streams.dedup();
        if streams.is_empty() {
            prune_staged(step, &mut tracer);
        } else if !step
            .writes
            .iter()
            .any(|table| is_staging(table, steps, index))
        {
            let paths = step
                .statement()
                .map_or(Some(Vec::new()), |statement| paths(statement, &mut tracer));
            writes.push(Write {
                step,
                streams,
                paths,
            });
        } else if let ([table], Some(flows)) = (step.writes.as_slice(), filling(step, &mut tracer))
        {
            let staged = tracer.staged.entry(table.clone()).or_default();
            if starts_empty(table, &steps[..=index]) {
                staged.clear();
            }
            staged.extend(flows);
            staged_streams.entry(table).or_default().extend(streams);
        } else {
            writes.push(Write {
                step,
                streams,
                paths: None,
            });
        }
    }
    writes
}

/// A table that only carries rows to a later statement.
fn is_staging(table: &ObjectName, steps: &[Step], index: usize) -> bool {
    // What a MERGE, UPDATE or DELETE changes is kept, even if it also feeds a later statement.
    if steps[index]
        .statement()
        .is_some_and(|statement| !matches!(statement, Statement::Insert(_)))
    {
        return false;
    }
    let creates = |step: &Step| {
        matches!(step.action, Action::CreateTable { .. }) && step.writes.contains(table)
    };
    let is_scratch = steps[..=index].iter().any(creates);
    let takes_over = |later: &Step| {
        is_scratch && later.consumes() || matches!(later.statement(), Some(Statement::Merge(_)))
    };
    steps[index + 1..].iter().any(|later| {
        later.reads.contains(table) && !later.writes.contains(table) && takes_over(later)
    })
}

/// Whether the last of `steps`, or the one that wrote to `table` before it, left none of its earlier rows.
fn starts_empty(table: &ObjectName, steps: &[Step]) -> bool {
    let mut latest = steps
        .iter()
        .rev()
        .filter(|step| step.writes.contains(table));
    let is_new = latest
        .next()
        .is_some_and(|step| matches!(step.action, Action::CreateTable { .. }));
    is_new
        || latest.next().is_some_and(|step| {
            matches!(
                step.action,
                Action::Truncate | Action::CreateTable { query: None }
            )
        })
}

fn filling(step: &Step, tracer: &mut Tracer<'_>) -> Option<Vec<Flow>> {
    match (&step.action, step.statement()) {
        (Action::CreateTable { query }, _) => tracer.query(query.as_ref()?),
        (_, Some(Statement::Insert(insert))) => {
            let names: Vec<_> = insert
                .columns
                .iter()
                .filter_map(|column| parts(column).pop())
                .collect();
            let mut flows = tracer.query(insert.source.as_ref()?)?;
            flows.iter_mut().for_each(|flow| flow.shape.rename(&names));
            Some(flows)
        }
        _ => None,
    }
}

/// A DELETE on a staging table filters the rows in it.
fn prune_staged(step: &Step, tracer: &mut Tracer<'_>) -> Option<()> {
    let statement @ Statement::Delete(delete) = step.statement()? else {
        return None;
    };
    let alias = alias_of(target_of(statement)?);
    for Flow { shape, rows } in tracer.staged.get_mut(step.writes.first()?)? {
        let scope = VisibleColumns {
            tables: vec![(alias.clone(), shape.clone())],
            rows: rows.clone(),
            ..VisibleColumns::default()
        };
        rows.keep(&condition(&scope, delete.selection.as_ref()).negated_if(true));
    }
    Some(())
}

impl Write<'_> {
    pub fn is_merge(&self) -> bool {
        matches!(self.step.statement(), Some(Statement::Merge(_)))
    }

    pub fn is_insert(&self) -> bool {
        matches!(self.step.statement(), Some(Statement::Insert(_)))
    }

    pub fn paths(&self) -> &[Path] {
        self.paths.as_deref().unwrap_or_default()
    }

    /// It takes a deleted row's amounts back by writing them with the opposite sign, as a ledger does.
    pub fn reverses_deletes(&self) -> bool {
        self.paths().iter().any(|path| {
            let takes_only_deletes = path.rows.standard_streams().any(|stream| {
                let acts_on = |change| path.acts_on(Probe::new(stream.table, change));
                acts_on(StreamAction::BeforeImage) != Possible::No
                    && acts_on(StreamAction::Insert) == Possible::No
                    && acts_on(StreamAction::AfterImage) == Possible::No
            });
            let mut values = path.clauses.iter().flat_map(|clause| &clause.values);
            values.any(|value| {
                value.has(Term::negates) && (takes_only_deletes || value.has_column(ACTION))
            })
        })
    }

    /// It appends each change with its action or its sign, so both halves of an update belong in its table.
    pub fn logs_changes(&self) -> bool {
        let records_action = |path: &Path| {
            path.clauses
                .iter()
                .flat_map(|clause| &clause.values)
                .any(|value| value.has_column(ACTION))
        };
        self.is_insert() && (self.paths().iter().any(records_action) || self.reverses_deletes())
    }
}
