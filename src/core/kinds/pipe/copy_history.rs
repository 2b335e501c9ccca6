//! COPY_HISTORY: the files that pipes failed to load. It takes one call a table, so several go in a statement.

use std::collections::BTreeMap;

use super::model::{LoadErrors, Loads, Pipe};
use crate::base::{ObjectName, Span, Time, ident};
use crate::model::{Collector, Object, Snapshot};
use crate::query::{
    Error, Polled, Row, Source, clipped, in_batches, is_object_fault, timestamp_literal,
};
use crate::watch::{HistoryReader, PipeLoads};

/// The function reaches back 14 days.
const REACH: Span = Span::days(13);

/// Statements grow from the least to the most tables, so that a read takes about `STATEMENTS_PER_READ` of them.
const TABLES_PER_STATEMENT: (usize, usize) = (10, 50);
const STATEMENTS_PER_READ: usize = 8;
const TABLES_A_TURN: usize = 20;

/// A table, the pipes that load it, and how far back their errors matter.
type Target<'a> = (&'a ObjectName, (Vec<&'a ObjectName>, Span));

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("copy_history"),
    read: |poll, reads| {
        let share = reads.loads?;
        let window = |pipe: &Pipe| {
            let settings = poll.account.policy.of(pipe);
            (!settings.ignore).then_some(settings.limits.error_window)
        };
        Some(Box::pin(async move {
            let polled = read(poll.source, &reads.warehouse, poll.snapshot, share, window).await;
            Ok(polled.map(|read| Snapshot::default().with_part(read)))
        }))
    },
};

/// `window` gives how far back a pipe's errors matter, or `None` if it is ignored.
pub async fn read(
    source: &Source,
    warehouse: &str,
    snapshot: &Snapshot,
    share: PipeLoads,
    window: impl Fn(&Pipe) -> Option<Span>,
) -> Polled<Loads> {
    let mut tables: BTreeMap<&ObjectName, (Vec<&ObjectName>, Span)> = BTreeMap::new();
    // A pipe that has stopped loads nothing, and its table may be gone.
    let has_stopped = |pipe: &Pipe| {
        pipe.status
            .as_ref()
            .is_some_and(|status| status.is_understood() && !status.is_running())
    };
    for pipe in snapshot
        .objects::<Pipe>()
        .iter()
        .filter(|pipe| !pipe.is_streaming && !has_stopped(pipe))
    {
        match (&pipe.target, window(pipe)) {
            (Some(table), Some(window)) => {
                let (pipes, longest) = tables.entry(table).or_default();
                pipes.push(pipe.name());
                *longest = window.max(*longest);
            }
            (None, Some(_)) => source.note_unreadable(pipe.name(), "definition"),
            (_, None) => {}
        }
    }
    let tables: Vec<_> = tables.into_iter().collect();
    let due = match share {
        PipeLoads::Turn(turn) => tables
            .chunks(TABLES_A_TURN)
            .nth(turn % tables.len().div_ceil(TABLES_A_TURN).max(1))
            .unwrap_or_default(),
        PipeLoads::All => &tables,
    };
    let ask =
        async |batch: &[&Target<'_>]| failed_loads(source, warehouse, batch, snapshot.as_of).await;
    let old = snapshot.part::<Loads>();
    let has_problem = |(table, _): &Target<'_>| {
        old.problems.contains_key(table) || old.denied.contains_key(table)
    };

    let mut loads = Loads::clone(old);
    loads
        .pipes
        .retain(|pipe, _| snapshot.objects::<Pipe>().may_hold(pipe));
    for errors in [&mut loads.problems, &mut loads.denied] {
        errors.retain(|table, _| tables.iter().any(|(watched, _)| *watched == table));
    }
    for ((table, (pipes, _)), answer) in
        in_batches(due, tables_per_statement(due.len()), has_problem, ask).await
    {
        loads.problems.remove(table);
        match answer {
            Ok(found) => {
                loads.pipes.retain(|pipe, _| !pipes.contains(&pipe));
                loads.pipes.extend(found);
                loads.denied.remove(table);
            }
            Err(error) if error.is_denied() && is_object_fault(&error) => {
                loads.denied.insert((*table).clone(), error.to_string());
            }
            Err(error) => {
                _ = loads
                    .problems
                    .insert((*table).clone(), format!("loads into {table}: {error}"))
            }
        }
    }
    let problems: Vec<String> = loads.problems.values().cloned().collect();
    Polled::with(loads, &problems)
}

fn tables_per_statement(tables: usize) -> usize {
    let (least, most) = TABLES_PER_STATEMENT;
    tables.div_ceil(STATEMENTS_PER_READ).clamp(least, most)
}

pub fn statements_to_read_loads(snapshot: &Snapshot) -> usize {
    let pipes = snapshot
        .objects::<Pipe>()
        .iter()
        .filter(|pipe| !pipe.is_streaming);
    let tables =
        std::collections::BTreeSet::from_iter(pipes.filter_map(|pipe| pipe.target.as_ref())).len();
    tables.div_ceil(tables_per_statement(tables))
}

/// Gives each table's pipes that have errors.
async fn failed_loads(
    source: &Source,
    warehouse: &str,
    batch: &[&Target<'_>],
    now: Time,
) -> Result<Vec<Vec<(ObjectName, LoadErrors)>>, Error> {
    let select = |(table, (_, window)): &&Target<'_>| {
        format!(
            "SELECT FILE_NAME, LAST_LOAD_TIME, FIRST_ERROR_MESSAGE, PIPE_CATALOG_NAME, PIPE_SCHEMA_NAME, PIPE_NAME \
             FROM TABLE({}.INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => {}, START_TIME => {})) \
             WHERE ERROR_COUNT > 0 OR UPPER(STATUS) IN ('LOAD FAILED', 'PARTIALLY LOADED')",
            ident::quote(table.database()),
            ident::literal(&table.sql()),
            timestamp_literal(now - REACH.min(*window)),
        )
    };
    let sql = batch
        .iter()
        .map(select)
        .collect::<Vec<_>>()
        .join(" UNION ALL ");
    let answer = source.on(warehouse, "history", &sql).await?;
    let [file, loaded_at, error, database, schema, name] = answer.columns([
        "FILE_NAME",
        "LAST_LOAD_TIME",
        "FIRST_ERROR_MESSAGE",
        "PIPE_CATALOG_NAME",
        "PIPE_SCHEMA_NAME",
        "PIPE_NAME",
    ]);
    let (mut by_pipe, read_at) = (BTreeMap::new(), answer.as_of().into());
    let read = |row: &Row<'_>| {
        // A row without a pipe is somebody's COPY INTO.
        let (Some(database), Some(schema), Some(name)) =
            (row.text(database), row.text(schema), row.text(name))
        else {
            return;
        };
        let pipe = ObjectName::new(database, schema, name);
        let at = row.timestamp(loaded_at).map_or(read_at, Time::from);
        let errors = by_pipe.entry(pipe).or_insert_with(|| LoadErrors {
            read_at,
            ..LoadErrors::default()
        });
        errors.files += 1;
        if at >= errors.last_at {
            let [last_file, error] =
                [file, error].map(|column| clipped(row.text(column).unwrap_or_default()));
            (errors.last_at, errors.last_file, errors.error) = (at, last_file, error);
        }
    };
    answer.for_each(read).await?;
    let of_table = |(_, (pipes, _)): &&Target<'_>| {
        pipes
            .iter()
            .filter_map(|pipe| by_pipe.remove_entry(*pipe))
            .collect()
    };
    Ok(batch.iter().map(of_table).collect())
}
