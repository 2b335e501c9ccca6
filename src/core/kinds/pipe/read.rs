//! SHOW PIPES, and SYSTEM$PIPE_STATUS for their state.

use foldhash::HashMap;
use serde_json::Value;

use super::model::{Pipe, PipeStatus, QueueError, stage_in};
use crate::base::{Time, ident, table_of_default_pipe};
use crate::model::{Listing, Object};
use crate::query::{
    Polled, Show, Source, Splits, clipped, in_batches, is_object_fault, parse_text_timestamp,
    read_row, select_row, show,
};
use crate::sql;

const SHOW: Show = Show::unpaged("PIPES", &[]);
const BATCH: usize = 100;
/// Where one statement cannot hold all the healthy pipes, they take turns, and none waits longer than this many polls.
const MAX_TURNS: usize = 5;
/// A pipe whose status was refused costs a statement of its own.
const REFUSED_PER_POLL: usize = 2;

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Pipe>,
    is_ignored: impl Fn(&Pipe) -> bool,
) -> Polled<Listing<Pipe>> {
    let Polled {
        value: mut pipes,
        error,
    } = show::list(source, &SHOW, splits, previous, |answer| {
        let [definition, kind] = answer.columns(["definition", "kind"]);
        move |row, header| {
            let (definition, old) = (
                row.text(definition).unwrap_or_default(),
                previous.get(&header.name),
            );
            let checksum = crc32fast::hash(definition.as_bytes());
            let unchanged = old
                .filter(|old| old.checksum == checksum)
                .map(|old| old.target.clone());
            let target = unchanged.unwrap_or_else(|| sql::copy_target(definition, &header.name));
            let default_of =
                table_of_default_pipe(header.name.name()).filter(|_| header.owner.is_none());
            Some(Pipe {
                checksum,
                target: target.or_else(|| default_of.map(|table| header.name.sibling(table))),
                stage: stage_in(definition, &header.name),
                is_streaming: default_of.is_some()
                    || row
                        .text(kind)
                        .is_some_and(|kind| kind.eq_ignore_ascii_case("STREAMING")),
                is_default: default_of.is_some(),
                status: old.and_then(|old| old.status.clone()),
                status_refused: old.is_some_and(|old| old.status_refused),
                status_denied: old.is_some_and(|old| old.status_denied),
                header,
            })
        }
    })
    .await;

    // Nobody owns a table's default pipe, so MONITOR cannot be granted on it. Its channels speak for it.
    let wanted = pipes
        .iter()
        .filter(|pipe| !pipe.is_default && !is_ignored(pipe) && pipes.is_current(pipe.name()));
    let wanted = whose_turn(wanted.collect(), splits.polls());
    let ask = async |batch: &[&Pipe]| {
        let calls = batch
            .iter()
            .map(|pipe| format!("SYSTEM$PIPE_STATUS({})", ident::literal(&pipe.name().sql())));
        let answer = source.free("state", &select_row(calls)).await?;
        let now = answer.as_of().into();
        read_row(answer, batch.len(), |row, column| {
            status(&row.json(column)?, now)
        })
        .await
    };
    let results = in_batches(wanted, BATCH, |pipe| pipe.status_refused, ask).await;
    // Grants tend to come together, so one that is repaired is a reason to try all the others.
    let is_one_repaired = results
        .iter()
        .any(|(pipe, result)| pipe.status_denied && result.is_ok());
    let mut results: HashMap<_, _> = results
        .into_iter()
        .map(|(pipe, result)| (pipe.name().clone(), result))
        .collect();
    let mut problems = Vec::from_iter(error);
    for pipe in pipes.iter_mut() {
        match results.remove(&pipe.header.name) {
            Some(Ok(status)) => {
                if !status.as_ref().is_some_and(PipeStatus::is_understood) {
                    source.note_unreadable(&pipe.header.name, "executionState");
                }
                (pipe.status, pipe.status_refused, pipe.status_denied) = (status, false, false);
            }
            // The old status stays for one more poll, as the pipe may have been dropped or replaced since SHOW.
            Some(Err(error)) if error.is_denied() => {
                pipe.status.take_if(|_| pipe.status_denied);
                (pipe.status_refused, pipe.status_denied) = (true, true);
            }
            Some(Err(error)) => {
                pipe.status_refused |= is_object_fault(&error);
                problems.push(format!("pipe {}: {error}", pipe.name()));
            }
            None => pipe.status_refused &= !is_one_repaired,
        }
    }
    Polled::with(pipes, &problems)
}

/// What a poll of this many healthy pipes takes.
pub fn status_statements(pipes: usize) -> usize {
    pipes.div_ceil(BATCH * MAX_TURNS)
}

/// The pipes that were never read, and of each other group those that have waited longest.
fn whose_turn(pipes: Vec<&Pipe>, poll: u64) -> Vec<&Pipe> {
    let most = status_statements(pipes.len()) * BATCH;
    let (mut due, mut refused, mut troubled, mut calm) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for pipe in pipes {
        match &pipe.status {
            None if pipe.status_refused => refused.push(pipe),
            Some(status) if status.is_running() && status.error.is_none() => calm.push(pipe),
            Some(_) => troubled.push(pipe),
            None => due.push(pipe),
        }
    }
    for mut group in [troubled, calm] {
        group.sort_by_key(|pipe| pipe.status.as_ref().map(|status| status.read_at));
        due.extend(group.into_iter().take(most));
    }
    let turn = poll as usize % refused.len().div_ceil(REFUSED_PER_POLL).max(1);
    due.extend(
        refused
            .chunks(REFUSED_PER_POLL)
            .nth(turn)
            .unwrap_or_default(),
    );
    due
}

fn status(json: &Value, read_at: Time) -> Option<PipeStatus> {
    let time = |key: &str| {
        json[key]
            .as_str()
            .and_then(parse_text_timestamp)
            .map(Time::from)
    };
    let text = |key: &str| json[key].as_str().filter(|text| !text.is_empty());
    let error = ["error", "fault", "channelErrorMessage"]
        .into_iter()
        .find_map(text);
    let queue_error = text("channelErrorMessage").map(|message| QueueError {
        message: clipped(message),
        at: time("lastErrorRecordTimestamp"),
        last_received: time("lastPulledFromChannelTimestamp")
            .max(time("lastReceivedMessageTimestamp")),
    });
    Some(PipeStatus {
        read_at,
        state_code: clipped(json["executionState"].as_str()?).to_ascii_uppercase(),
        pending_files: json["pendingFileCount"].as_u64(),
        oldest_file: time("oldestFileTimestamp"),
        last_ingested: time("lastIngestedTimestamp"),
        error: error.map(clipped),
        queue_error: queue_error.map(Box::new),
    })
}
