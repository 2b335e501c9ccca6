//! Tasks whose runs come late, last too long or do not come at all.

use super::advice::{graph_in_sql, restart};
use super::judge_slower::is_still_slower;
use super::model::{Resumes, Task};
use super::runs::{Run, RunState, Runs, member_runs};
use super::signals::{TASK_MISSED_RUNS, TASK_OVERDUE, TASK_QUEUE_DRIFT, TASK_SLOWER, TASK_STUCK};
use crate::base::{Schedule, Span, Time, counted, median};
use crate::kinds::warehouse::advice::more_capacity;
use crate::model::{Cursor, Log, Object, Settings};
use crate::signals::{
    Baseline, Context, Fix, Literal, Observation, Review, Severity, message, sql,
};

/// Where slots are over an hour apart, one missed slot is news after this long.
const SLACK_FOR_ONE_SLOT: Span = Span::minutes(15);

pub fn stuck(task: &Task, runs: &Runs, cursor: &Cursor) -> Option<Observation> {
    let run = runs.unfinished.last()?;
    let now = cursor.read_to;
    let going = now - run.started().unwrap_or(run.scheduled);
    let usual = runs.usual_duration().filter(|_| run.started().is_some());
    if going <= usual.map_or(Span::HOUR, |usual| (usual * 3).max(Span::minutes(15))) {
        return None;
    }
    let began = now - going;
    let message = match usual {
        Some(usual) => message![
            "It has been running since ",
            began,
            format!(", and usually takes {usual}")
        ],
        None if run.state == RunState::Scheduled => {
            message!["A run has been waiting to start since ", began]
        }
        None => message!["It has been running since ", began],
    };
    let mut stuck = Observation::new(TASK_STUCK, Severity::Warning, task.name(), now)
        .message(message)
        .began(Some(began))
        .failed_at(Some(began));
    if let Some((_, id)) = &runs.running_query {
        stuck.facts.query_id = Some(id.clone());
        stuck.fix = Fix::advice("Cancelling rolls back the run's open work.")
            .run(sql!("SELECT SYSTEM$CANCEL_QUERY({})", Literal(id)));
    }
    Some(stuck)
}

pub fn overdue(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
) -> Option<Observation> {
    const SLACK: Span = Span::minutes(5);
    let schedule = task
        .schedule
        .as_ref()
        .filter(|_| task.is_started() && task.parents().next().is_none())?;
    let now = cursor.read_to;
    if runs
        .last_scheduled
        .is_some_and(|last| now - last < SLACK + schedule.shortest_gap())
    {
        return None;
    }
    let snapshot = context.snapshot;
    let mut graph = member_runs(context.lineage, task.name(), snapshot.part::<Log<Runs>>());
    graph.push(runs);
    if graph.iter().any(|runs| !runs.unfinished.is_empty()) {
        return None;
    }
    let resumed = snapshot.part::<Resumes>().tasks.get(task.name()).copied();
    let starts = [
        task.header.created_on,
        task.last_committed_on,
        task.last_suspended_on,
        resumed,
        runs.last_scheduled,
    ];
    let anchor = starts
        .into_iter()
        .flatten()
        .fold(cursor.whole_from.max(runs.known_from), Time::max);
    // No run starts while the one before is going.
    let idle_since = graph
        .iter()
        .filter_map(|runs| runs.recent.last()?.ended())
        .fold(anchor, Time::max);
    let mut slots = schedule.slots(anchor, idle_since);
    let (first, second) = (slots.next()?, slots.next()?);
    let is_overdue =
        now > second + SLACK || (second - first > Span::HOUR && now > first + SLACK_FOR_ONE_SLOT);
    if snapshot.is_in_replica(task.name()) {
        return None;
    } else if !is_overdue {
        return swallowed_slot(task, schedule, runs.last_scheduled?, anchor, now);
    }
    let message = message![
        format!(
            "It is started on the schedule '{}', yet it has not run since ",
            schedule.text()
        ),
        runs.last_scheduled.is_none().then_some("at least "),
        runs.last_scheduled.unwrap_or(anchor)
    ];
    let fix =
        Fix::advice("Check that its owner still has EXECUTE TASK, then restart its schedule:");
    Some(
        Observation::new(TASK_OVERDUE, Severity::Critical, task.name(), now)
            .began(Some(first))
            .failed_at(Some(first))
            .message(message)
            .fix(fix.then(restart(task))),
    )
}

/// A deployment suspends a task or creates it anew, and Snowflake does not make up for a slot that falls meanwhile.
fn swallowed_slot(
    task: &Task,
    schedule: &Schedule,
    last_run: Time,
    resumed: Time,
    now: Time,
) -> Option<Observation> {
    /// A longer suspension is meant to skip runs.
    const LONGEST_DEPLOYMENT: Span = Span::hours(2);
    /// A task that is created anew has forgotten when it was suspended.
    const SUSPENDED_BEFORE_CREATED: Span = Span::minutes(30);
    let created = task.header.created_on.filter(|created| *created > last_run);
    let suspended = task
        .last_suspended_on
        .filter(|suspended| *suspended > last_run);
    let stopped = created
        .map(|created| created - SUSPENDED_BEFORE_CREATED)
        .or(suspended)?;
    if resumed - stopped > LONGEST_DEPLOYMENT || task.gave_up_on() > Some(last_run) {
        return None;
    }
    let slot = match schedule.is_interval() {
        // An interval starts again at each resume, which puts off the run.
        true => schedule
            .next(last_run, last_run)
            .filter(|slot| resumed - last_run > (*slot - last_run) / 2)?,
        false => schedule
            .next(last_run, stopped.max(last_run))
            .filter(|slot| *slot <= resumed)?,
    };
    let next = schedule.next(resumed, resumed.max(slot))?;
    // A task that runs again within the hour makes up for it by itself.
    (next - resumed > Span::HOUR && now > slot + SLACK_FOR_ONE_SLOT).then(|| {
        Observation::new(TASK_OVERDUE, Severity::Info, task.name(), now)
            .began(Some(slot))
            .message(message![
                "It was deployed at ",
                resumed,
                ", and so missed its run of ",
                slot,
                format!(". Its next on '{}' is at ", schedule.text()),
                next
            ])
            .fix(Fix::advice("Make up for the run:").run(sql!("EXECUTE {}", graph_in_sql(task))))
    })
}

pub fn missed_runs(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
) -> Option<Observation> {
    const SLOTS: usize = 8;
    let schedule = task.schedule.as_ref().filter(|_| runs.missed >= 2)?;
    let now = cursor.read_to;
    let graph = member_runs(
        context.lineage,
        task.name(),
        context.snapshot.part::<Log<Runs>>(),
    );
    let missed = runs
        .missed_slots(&graph, schedule, schedule.before_last(SLOTS, now)?, now)
        .min(SLOTS);
    let message = || {
        format!(
            "{missed} of its last {SLOTS} slots on '{}' passed while a run was still going",
            schedule.text()
        )
    };
    (missed >= 2).then(|| {
        Observation::new(TASK_MISSED_RUNS, Severity::Warning, task.name(), now).message(message())
    })
}

const LATEST: usize = 3;
/// A shorter wait is never a drift.
const SHORTEST_DRIFT: Span = Span::MINUTE;

pub fn queue_drift(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
    settings: &Settings,
) -> Option<Observation> {
    let limit = settings.limits.queue;
    // The median of three is over a limit only if two are, and one slow start is nothing.
    let slow = runs.waits().take(LATEST);
    if slow
        .filter(|wait| *wait > limit.min(SHORTEST_DRIFT))
        .count()
        < 2
    {
        return None;
    }
    let wait = latest_wait(runs)?;
    let before: Vec<Span> = runs.waits().skip(LATEST).collect();
    let usual = median(before.iter().copied()).filter(|_| before.len() >= 10);
    // The recent runs soon outnumber the earlier hours.
    let usual = usual.map(|usual| {
        runs.wait_of_earlier_hours()
            .map_or(usual, |earlier| usual.min(earlier))
    });
    let usual = usual.filter(|usual| wait > drift_limit(*usual));
    let (comparison, bar) = match usual {
        Some(usual) => (format!("and it usually waits {usual}"), drift_limit(usual)),
        None if wait > limit => (format!("over the limit of {limit}"), limit),
        None => return None,
    };
    let mut slow_starts: Vec<Time> = runs
        .started()
        .take_while(|run| run.wait() > Some(bar))
        .filter_map(Run::started)
        .collect();
    slow_starts.reverse();
    // The hold is timed by the state poll. It counts from the second slow start, so it need not wait for more history.
    let now = task.header.seen_at;
    let second = slow_starts.get(1).copied().unwrap_or(cursor.read_to);
    let mut drift = Observation::new(TASK_QUEUE_DRIFT, Severity::Warning, task.name(), now)
        .began(slow_starts.first().copied())
        .message(format!(
            "Its last {} waited a median of {wait} to start, {comparison}",
            counted(LATEST, "run")
        ))
        .fix(match task.warehouse.as_deref() {
            Some(warehouse) => more_capacity(context.snapshot, warehouse),
            None => Fix::advice(
                "It is serverless: shorten its TARGET_COMPLETION_INTERVAL, or give it a warehouse.",
            ),
        });
    drift.since = second
        .max(cursor.previous.unwrap_or(cursor.read_to))
        .min(now);
    drift.facts.baseline = usual.map(Baseline::Duration);
    Some(drift)
}

fn drift_limit(usual: Span) -> Span {
    SHORTEST_DRIFT.max(usual * 3)
}

fn latest_wait(runs: &Runs) -> Option<Span> {
    let waits: Vec<Span> = runs.started().take(LATEST).filter_map(Run::wait).collect();
    median(waits.iter().copied()).filter(|_| waits.len() == LATEST)
}

/// A drift is judged against the wait from before it began, however long it lasts.
pub fn review(task: &Task, runs: &Runs, last: &Observation) -> Review {
    let still_drifts = match last.facts.baseline {
        Some(Baseline::Duration(usual)) if last.signal == TASK_SLOWER => {
            is_still_slower(runs, usual)
        }
        Some(Baseline::Duration(usual)) => latest_wait(runs) > Some(drift_limit(usual)),
        _ => false,
    };
    Review::of((still_drifts || task.is_suspended()).then(|| last.still(task.header.seen_at)))
}
