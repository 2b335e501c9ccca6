//! The statements that take rows from streams, with work tables seen through.

use std::collections::HashMap;

use sqlparser::ast::Statement;

use super::destination::{Destination, destination, starts_empty};
use super::flow::rows::Flow;
use super::flow::tracer::{Tracer, alias_of};
use super::logic::{Possible, Probe, StreamAction};
use super::lookups::Lookups;
use super::path::{Clause, Path, condition, paths};
use super::scope::VisibleColumns;
use super::term::{ACTION, BeforeImage, Term};
use crate::step::{Action, Step, target_of};
use crate::tables::parts;
use frostwatch_base::ObjectName;

pub struct Write<'a> {
    pub step: &'a Step,
    /// The streams that it reads, directly or through a work table.
    pub streams: Vec<ObjectName>,
    /// One for each side of a UNION in its source, or else why its rows cannot be followed.
    pub paths: Result<Vec<Path>, String>,
}

const TOO_INTRICATE: &str = "A query on its stream is too intricate to follow";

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
        let staged = step
            .reads
            .iter()
            .filter_map(|name| staged_streams.get(name))
            .flatten();
        let mut streams: Vec<_> = direct.chain(staged).cloned().collect();
        streams.sort();
        streams.dedup();
        if streams.is_empty() {
            prune_staged(step, &mut tracer);
            continue;
        }
        let written = |wanted| {
            step.writes
                .iter()
                .find(|table| destination(table, steps, index, lookups) == wanted)
        };
        let paths = if let Some(table) = written(Destination::WorkTable) {
            if stage(table, steps, index, &mut tracer).is_some() {
                staged_streams.entry(table).or_default().extend(streams);
                continue;
            }
            Err(TOO_INTRICATE.to_owned())
        } else if let Some(table) = written(Destination::Queue) {
            // What was known of its rows no longer holds.
            tracer.staged.remove(table);
            Err(format!(
                "It keeps rows of its stream in {table} for a while, and what becomes of them cannot be followed"
            ))
        } else {
            step.statement()
                .map_or(Some(Vec::new()), |statement| paths(statement, &mut tracer))
                .ok_or_else(|| TOO_INTRICATE.to_owned())
        };
        let paths = paths.and_then(|paths| match (step.statement(), step.writes.first()) {
            (Some(Statement::Insert(_)), Some(table)) if lists_keys(&paths, step, steps) => Err(format!(
                "It lists the keys of changed rows in {table}, and what is done with those cannot be followed"
            )),
            _ => Ok(paths),
        });
        writes.push(Write {
            step,
            streams,
            paths,
        });
    }
    writes
}

/// Whether an INSERT only notes which rows changed, as `SELECT DISTINCT id` does, in a table that is not kept in step.
fn lists_keys(paths: &[Path], insert: &Step, steps: &[Step]) -> bool {
    let is_list = |path: &Path| {
        let values = || {
            let all = path.clauses.iter().flat_map(|clause| &clause.values);
            all.filter(|value| value.reads_source())
        };
        path.rows.standard_streams().next().is_some()
            && values().next().is_some()
            && path
                .rows
                .unique
                .iter()
                .any(|unique| values().all(|value| unique.keys.contains(value)))
    };
    let writers = steps.iter().filter(|step| step.writes == insert.writes);
    !paths.is_empty() && paths.iter().all(is_list) && writers.count() == 1
}

/// Notes the rows that the statement at `index` puts in a work table.
fn stage(table: &ObjectName, steps: &[Step], index: usize, tracer: &mut Tracer<'_>) -> Option<()> {
    let step = &steps[index];
    let mut flows = filling(step, tracer).filter(|_| step.writes.len() == 1)?;
    // An INSERT by position gives the stream's columns the table's names, which are not known.
    let is_by_position =
        matches!(step.statement(), Some(Statement::Insert(insert)) if insert.columns.is_empty());
    let names_action = |later: &Step| {
        later
            .statement()
            .is_some_and(|sql| sql.to_string().to_uppercase().contains(ACTION))
    };
    if is_by_position && !steps[index + 1..].iter().any(names_action) {
        for Flow { rows, .. } in &mut flows {
            let has_before_image = rows.standard_streams().any(|stream| {
                rows.can_hold(Probe::new(stream.table, StreamAction::BeforeImage)) != Possible::No
            });
            if has_before_image {
                rows.before_image = rows.before_image.max(BeforeImage::Unclear);
            }
        }
    }
    let staged = tracer.staged.entry(table.clone()).or_default();
    if starts_empty(table, &steps[..=index]) {
        staged.clear();
    }
    staged.extend(flows);
    Some(())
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

/// A DELETE on a work table filters the rows in it.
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

    pub fn adds_to_totals(&self) -> bool {
        self.paths()
            .iter()
            .flat_map(|path| &path.clauses)
            .any(Clause::adds_to_totals)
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
