//! A stream should give the kinds of change that its consumer acts on, and no others.

use super::consumer::Consumer;
use crate::consumer::logic::{Possible, Probe, StreamAction};
use crate::consumer::path::{Clause, Effect, Path};
use crate::consumer::verdict::{Verdict, fail};
use crate::consumer::write::Write;
use crate::stream_mode::StreamMode;
use frostwatch_base::ObjectName;

const LOSES_ROWS: &str =
    "Replacing a stream loses the changes that it holds, unless the new one is created";

pub fn check(consumer: &Consumer<'_>, stream: &ObjectName) -> Verdict {
    let writes: Vec<_> = consumer
        .writes
        .iter()
        .filter(|write| write.streams.contains(stream))
        .collect();
    let handles = writes
        .iter()
        .any(|write| reads(write, stream).any(|(path, table)| handles_changes(path, table)));
    let blind_spot = consumer.blind_spot();
    let inserts_only = blind_spot == Verdict::Pass
        && !writes.is_empty()
        && writes
            .iter()
            .all(|write| only_inserts(write, stream) && !consumer.shares_target(write));
    let (task, position) = (
        consumer.task,
        format!("{LOSES_ROWS} AT (STREAM => {}).", literal(stream)),
    );
    match (consumer.lookups.stream_mode)(stream) {
        Some(StreamMode::AppendOnly) if handles => fail(
            format!(
                "{task} handles deletes or updates, but this stream is append-only and never gives any"
            ),
            format!("Create the stream again without APPEND_ONLY = TRUE. {position}"),
        ),
        Some(StreamMode::InsertOnly) if handles => fail(
            format!(
                "{task} handles deletes or updates, but this stream is insert-only and never gives any"
            ),
            "Take those branches out, or load the rows into a table and read a standard stream on that.",
        ),
        Some(StreamMode::Standard) if inserts_only && !handles => fail(
            format!(
                "{task} only ever inserts, yet pays for a standard stream to work out updates and deletes"
            ),
            format!(
                "If rows of its source are ever updated or deleted, keep this stream and apply those changes too. \
                 Only if they never are, create it again with APPEND_ONLY = TRUE. {position}"
            ),
        ),
        _ => blind_spot,
    }
}

fn literal(stream: &ObjectName) -> String {
    frostwatch_base::ident::literal(&stream.to_string())
}

/// Each path that carries the stream's rows, with the stream's number in it.
fn reads<'a>(
    write: &'a Write<'_>,
    stream: &'a ObjectName,
) -> impl Iterator<Item = (&'a Path, usize)> {
    write.paths().iter().flat_map(move |path| {
        path.rows
            .streams
            .iter()
            .filter(move |read| read.name == *stream)
            .map(move |read| (path, read.table))
    })
}

/// Some clause is there for updates or deletes alone, or works out a value from which of them a row is.
fn handles_changes(path: &Path, table: usize) -> bool {
    let insert = Probe::new(table, StreamAction::Insert);
    [
        StreamAction::AfterImage,
        StreamAction::BeforeImage,
        StreamAction::Delete,
    ]
    .into_iter()
    .any(|change| {
        let probe = Probe::new(table, change);
        let tells_apart = |clause: &Clause| {
            let mut computed = clause
                .values
                .iter()
                .filter(|value| value.as_call().is_some());
            computed.any(|value| {
                probe.value(value).known().is_some() && probe.value(value) != insert.value(value)
            })
        };
        path.reach(probe)
            .zip(path.reach(insert))
            .any(|((clause, reached), (_, by_insert))| {
                reached == Possible::Yes && (by_insert == Possible::No || tells_apart(clause))
            })
    })
}

fn only_inserts(write: &Write<'_>, stream: &ObjectName) -> bool {
    let mut paths = reads(write, stream).peekable();
    let ignores_changes = |(path, table): (&Path, usize)| {
        let changes = [StreamAction::AfterImage, StreamAction::Delete]
            .map(|change| Probe::new(table, change));
        let is_idle = |(clause, reached): (&Clause, Possible)| {
            reached == Possible::No
                || clause.effect == Effect::Insert
                    && !write.logs_changes()
                    && !write.reverses_deletes()
        };
        !path.recomputes()
            && path.acts_on(Probe::new(table, StreamAction::Insert)) == Possible::Yes
            && changes
                .into_iter()
                .flat_map(|probe| path.reach(probe))
                .all(is_idle)
    };
    paths.peek().is_some() && paths.all(ignores_changes)
}
