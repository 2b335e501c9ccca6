//! When the next run of a task, or refresh of a dynamic table, should have had its effect.

use crate::base::{Schedule, Span, Time, median};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::refreshes::{RefreshState, Refreshes};
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::{RunState, Runs};
use crate::model::{Log, Object};
use crate::signals::Context;

/// How far a run's scheduled time may be from its slot.
pub const JITTER: Span = Span::seconds(2);
/// For SHOW to catch up with a commit, and for runs that are a little slower than any before.
const MARGIN: Span = Span::seconds(20);
/// With this many runs to go by, the slowest is taken for an exception.
const RUNS_TO_DROP_THE_SLOWEST: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Due {
    /// When the run or its graph starts. A failure from then on explains a missing effect.
    pub slot: Time,
    /// A change that was seen by this time is not this run's.
    pub earliest: Time,
    /// A good run has had its effect by this time.
    pub latest: Time,
}

/// Whether the scheduler starts the task. A triggered task has no slots, so none of its runs is ever due.
pub fn is_scheduled(context: &Context<'_>, task: &Task) -> bool {
    let root = task.root(context.snapshot, context.lineage);
    task.is_started()
        && root.is_started()
        && root.schedule.is_some()
        && !context.snapshot.is_in_replica(task.name())
}

/// For the first slot of the task's graph that is later than `after`.
pub fn of_task(context: &Context<'_>, task: &Task, after: Time) -> Option<Due> {
    let root = task.root(context.snapshot, context.lineage);
    let log = context.snapshot.part::<Log<Runs>>();
    let (runs, root_runs) = (log.get(task.name())?, log.get(root.name())?);
    // A child is scheduled when its predecessors end, so its time counts from the root's run before it.
    let slot_of = |scheduled: Time| {
        let first_attempts = root_runs.recent.iter().filter(|run| !run.is_retry);
        let slots = first_attempts.map(|run| run.scheduled);
        slots.filter(|slot| *slot <= scheduled).max()
    };
    let ends: Vec<Span> = (runs.recent.iter())
        .filter(|run| run.state == RunState::Succeeded)
        .filter_map(|run| Some(run.ended()? - slot_of(run.scheduled)?))
        .collect();
    let (quickest, limit) = (*ends.iter().min()?, limit_of(ends)?);
    let schedule = root.schedule.as_ref()?;
    let anchor = anchor(schedule, root_runs).max(root.deployed_at(context.snapshot))?;
    let slot = schedule.next(anchor, after)?;
    // Polls and cron slots both fall on the minute, so a poll's answer often comes just after the slot. It cannot hold
    // the effect of a run, which takes a moment. It can hold that of a condition, which is tested at once.
    let earliest = match task.code.condition {
        Some(_) => slot - JITTER,
        None => slot + (quickest / 2).min(JITTER),
    };
    Some(Due {
        slot,
        earliest,
        latest: slot + limit,
    })
}

/// A slot from which an interval counts. A run that was started by hand is none: it lines up with no earlier run.
fn anchor(schedule: &Schedule, runs: &Runs) -> Option<Time> {
    if !schedule.is_interval() {
        return runs.last_scheduled;
    }
    let recent = runs.recent.iter().rev().take(4).map(|run| run.scheduled);
    let times = recent.chain(runs.last_scheduled).chain(runs.last_skipped);
    let lines_up = |later: &Time| {
        let mut earlier = times.clone().filter(|time| *later - *time > JITTER);
        earlier.any(|time| {
            let slot = schedule.next(time, *later - JITTER);
            slot.is_some_and(|slot| slot <= *later + JITTER)
        })
    };
    times.clone().filter(lines_up).max().or(runs.last_scheduled)
}

/// Snowflake publishes no schedule of refreshes, so the next is due as long after the data's time as the last ones were.
pub fn of_dynamic_table(context: &Context<'_>, table: &DynamicTable) -> Option<Due> {
    let log = context.snapshot.part::<Log<Refreshes>>();
    let pairs = log.get(table.name())?.recent.windows(2);
    let ends = pairs.filter_map(|pair| match pair {
        [before, next] if next.is_scheduled && next.state == RefreshState::Succeeded => {
            Some(next.ended - before.data_time)
        }
        _ => None,
    });
    let (limit, now) = (limit_of(ends.collect())?, table.header.seen_at);
    // Once a refresh has been missed, the data's time no longer says when the next one comes.
    let since = Some(table.data_time?).filter(|time| *time + limit > now);
    let slot = since.unwrap_or(now);
    Some(Due {
        slot,
        earliest: now,
        latest: slot + limit,
    })
}

/// A time that few runs will pass: half as far beyond the slowest as that is beyond the median.
fn limit_of(mut ends: Vec<Span>) -> Option<Span> {
    ends.sort_unstable();
    if ends.len() >= RUNS_TO_DROP_THE_SLOWEST {
        ends.pop();
    }
    let slowest = *ends.last()?;
    Some(slowest + (slowest - median(ends)?) / 2 + MARGIN)
}
