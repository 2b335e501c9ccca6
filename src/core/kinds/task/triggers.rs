//! Triggered tasks whose streams have new rows, and that do not run.
//!
//! `SYSTEM$STREAM_HAS_DATA` can move a stream's offset, so new rows are read from the count of its table.

use std::collections::BTreeMap;

use super::advice::restart;
use super::model::{Resumes, Task};
use super::runs::{Runs, member_runs};
use super::signals::TASK_NOT_TRIGGERED;
use crate::base::{ObjectName, Span, Time};
use crate::kinds::stream::model::Stream;
use crate::kinds::table::listing::{Gain, Tables};
use crate::model::{Cursor, Log, Object, Snapshot, part};
use crate::signals::{Context, Observation, Severity, message};
use crate::sql::{Needs, condition_needs};

const PATIENCE: Span = Span::minutes(30);

/// For each triggered task and each of its streams: the first new rows after which no run is known.
#[derive(Clone, Debug, Default)]
pub struct WaitingRows {
    pub tasks: BTreeMap<ObjectName, BTreeMap<ObjectName, Gain>>,
}

part!(WaitingRows);

impl WaitingRows {
    pub fn learned(snapshot: &Snapshot) -> Self {
        let (old, tasks) = (&snapshot.part::<Self>().tasks, snapshot.objects::<Task>());
        let mut waiting = old.clone();
        waiting.retain(|name, _| !tasks.covers(name));
        for task in tasks.iter().filter(|task| is_triggered(task)) {
            let last_run = snapshot
                .part::<Log<Runs>>()
                .get(task.name())
                .and_then(|runs| runs.last_scheduled);
            let first_gain = |stream: &ObjectName| {
                let known = old
                    .get(task.name())
                    .and_then(|streams| streams.get(stream))
                    .copied();
                let gains = known.into_iter().chain(last_gain(snapshot, stream));
                Some((
                    stream.clone(),
                    gains.into_iter().find(|gain| last_run < Some(gain.after))?,
                ))
            };
            let streams: BTreeMap<_, _> =
                task.code.waits_for.iter().filter_map(first_gain).collect();
            if !streams.is_empty() {
                waiting.insert(task.name().clone(), streams);
            }
        }
        Self { tasks: waiting }
    }
}

fn is_triggered(task: &Task) -> bool {
    task.is_started() && task.schedule.is_none() && task.parents().next().is_none()
}

/// A view can filter new rows out, and it is not among the tables.
fn last_gain(snapshot: &Snapshot, stream: &ObjectName) -> Option<Gain> {
    let stream = snapshot
        .get::<Stream>(stream)
        .filter(|stream| !stream.is_on_stage())?;
    let gain = snapshot
        .part::<Tables>()
        .listed
        .get(stream.source.as_ref()?)?
        .last_gain?;
    (stream.header.created_on < Some(gain.after)).then_some(gain)
}

pub fn not_triggered(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
) -> Option<Observation> {
    let snapshot = context.snapshot;
    let waiting = snapshot
        .part::<WaitingRows>()
        .tasks
        .get(task.name())
        .filter(|_| is_triggered(task))?;
    let known_from = cursor.whole_from.max(runs.known_from);
    let has_waited = |(stream, gain): &(&ObjectName, &Gain)| {
        let stream = snapshot.get::<Stream>(stream);
        // A broken stream has a finding of its own.
        let is_sound = stream.is_some_and(|it| !it.is_stopped() && it.invalid_reason.is_none());
        is_sound && runs.last_scheduled < Some(gain.after) && gain.after >= known_from
    };
    let mut filled: Vec<_> = waiting.iter().filter(has_waited).collect();
    filled.sort_by_key(|(_, gain)| gain.seen_at);
    let (stream, gain) = match condition_needs(task.code.condition.as_deref()?)? {
        Needs::AnyStream => filled.first()?,
        Needs::AllStreams => filled
            .last()
            .filter(|_| filled.len() == task.code.waits_for.len())?,
    };
    let mut graph = member_runs(context.lineage, task.name(), snapshot.part::<Log<Runs>>());
    graph.push(runs);
    if graph.iter().any(|runs| !runs.unfinished.is_empty()) || snapshot.is_in_replica(task.name()) {
        return None;
    }
    let resumed = snapshot.part::<Resumes>().tasks.get(task.name()).copied();
    let starts = [
        task.header.created_on,
        task.last_committed_on,
        resumed,
        earliest_next_run(runs),
    ];
    let ends = graph.iter().map(|runs| runs.recent.last()?.ended());
    let since = starts
        .into_iter()
        .chain(ends)
        .flatten()
        .fold(gain.seen_at, Time::max);
    let now = cursor.read_to;
    (now - since >= PATIENCE).then(|| Observation {
        since,
        ..Observation::new(TASK_NOT_TRIGGERED, Severity::Critical, task.name(), now)
            .failed_at(Some(since))
            .fix(restart(task))
            .message(message![
                format!("Its stream {stream} had new rows at "),
                gain.seen_at,
                ", and no run has begun since"
            ])
    })
}

/// `USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS` can hold runs apart. It is no longer than they have been.
fn earliest_next_run(runs: &Runs) -> Option<Time> {
    let gaps = runs
        .recent
        .windows(2)
        .map(|two| two[1].scheduled - two[0].scheduled);
    Some(runs.recent.last()?.scheduled + gaps.min().filter(|_| runs.recent.len() > 2)?)
}
