//! Tasks whose runs come late, last too long or do not come at all.

use super::model::{Resumes, Task};
use super::runs::{Run, RunState, Runs, member_runs};
use super::signals::{TASK_MISSED_RUNS, TASK_OVERDUE, TASK_QUEUE_DRIFT, TASK_STUCK};
use crate::base::ident::{literal, quote_if_needed};
use crate::base::{Schedule, Span, Time, counted, median};
use crate::findings::{Context, Finding, Severity};
use crate::model::{Cursor, Log, Object, Settings};

/// Where slots are over an hour apart, one missed slot is news after this long.
const SLACK_FOR_ONE_SLOT: Span = Span::minutes(15);

pub fn stuck(task: &Task, runs: &Runs, cursor: &Cursor) -> Option<Finding> {
    let run = runs.unfinished.last()?;
    let now = cursor.read_to;
    let going = now - run.started().unwrap_or(run.scheduled);
    let usual = runs.usual_duration().filter(|_| run.started().is_some());
    if going <= usual.map_or(Span::HOUR, |usual| (usual * 3).max(Span::minutes(15))) {
        return None;
    }
    let message = match usual {
        Some(usual) => format!("Running for {going}, and it usually takes {usual}"),
        None if run.state == RunState::Scheduled => {
            format!("A run has been waiting to start for {going}")
        }
        None => format!("Running for {going}"),
    };
    let finding = Finding::new(TASK_STUCK, Severity::Warning, task.name(), now)
        .with_message(message)
        .began(Some(now - going));
    let query_id = runs.running_query.as_ref().map(|(_, id)| id.clone());
    let Some(id) = &query_id else {
        return Some(finding);
    };
    let fix = format!(
        "-- Cancelling rolls back the run's open work.\nSELECT SYSTEM$CANCEL_QUERY({});",
        literal(id)
    );
    Some(Finding {
        query_id,
        ..finding.fix(fix)
    })
}

pub fn overdue(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
) -> Option<Finding> {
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
    let last = runs
        .last_scheduled
        .map_or(format!("at least {}", now - anchor), |last| {
            (now - last).to_string()
        });
    let finding = Finding::new(TASK_OVERDUE, Severity::Critical, task.name(), now)
        .began(schedule.slots(anchor, idle_since).next());
    let fix = format!(
        "-- Check that its owner still has EXECUTE TASK, then restart its schedule:\nALTER {0} SUSPEND; ALTER {0} RESUME;",
        task.graph_in_sql()
    );
    Some(
        finding
            .with_message(format!(
                "Started on the schedule '{}', yet it has not run for {last}",
                schedule.text()
            ))
            .fix(fix),
    )
}

/// A deployment suspends a task or creates it anew, and Snowflake does not make up for a slot that falls meanwhile.
fn swallowed_slot(
    task: &Task,
    schedule: &Schedule,
    last_run: Time,
    resumed: Time,
    now: Time,
) -> Option<Finding> {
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
        Finding::new(TASK_OVERDUE, Severity::Critical, task.name(), now)
            .began(Some(slot))
            .with_message(format!(
                "It was deployed at {resumed}, and so missed its run of {slot}. Its next on '{}' is at {next}",
                schedule.text()
            ))
            .fix(format!("-- Make up for the run:\nEXECUTE TASK {};", task.name()))
    })
}

pub fn missed_runs(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
) -> Option<Finding> {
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
        Finding::new(TASK_MISSED_RUNS, Severity::Warning, task.name(), now).with_message(message())
    })
}

pub fn queue_drift(
    task: &Task,
    runs: &Runs,
    cursor: &Cursor,
    settings: &Settings,
) -> Option<Finding> {
    const LATEST: usize = 3;
    let limit = settings.limits.queue;
    let floor = Span::MINUTE;
    // The median of three is over a limit only if two are, and one slow start is nothing.
    if runs
        .waits()
        .take(LATEST)
        .filter(|wait| *wait > limit.min(floor))
        .count()
        < 2
    {
        return None;
    }
    let latest: Vec<&Run> = runs.started().take(LATEST).collect();
    let wait =
        median(latest.iter().filter_map(|run| run.wait())).filter(|_| latest.len() == LATEST)?;
    let before: Vec<Span> = runs.waits().skip(LATEST).collect();
    let usual = median(before.iter().copied()).filter(|_| before.len() >= 10);
    // The recent runs soon outnumber the earlier hours, and the drift would pass for usual while it lasts.
    let usual = usual.map(|usual| {
        runs.wait_of_earlier_hours()
            .map_or(usual, |earlier| usual.min(earlier))
    });
    let (comparison, bar) = match usual {
        Some(usual) if wait > floor && wait > usual * 3 => (
            format!("and it usually waits {usual}"),
            floor.max(usual * 3),
        ),
        _ if wait > limit => (format!("over the limit of {limit}"), limit),
        _ => return None,
    };
    let message = format!(
        "Its last {} waited a median of {wait} to start, {comparison}",
        counted(LATEST, "run")
    );
    // The hold is timed by the state poll. It counts from the second slow start, so it need not wait for more history.
    let finding = Finding::new(
        TASK_QUEUE_DRIFT,
        Severity::Warning,
        task.name(),
        task.header.seen_at,
    );
    let slow_starts = latest.iter().rev().filter(|run| run.wait() > Some(bar));
    let since = slow_starts
        .filter_map(|run| run.started())
        .nth(1)
        .unwrap_or(cursor.read_to);
    let finding = Finding {
        since: since
            .max(cursor.previous.unwrap_or(cursor.read_to))
            .min(finding.as_of),
        ..finding.with_message(message)
    };
    let Some(warehouse) = task.warehouse.as_deref().map(quote_if_needed) else {
        return Some(finding.fix(
            "It is serverless: shorten its TARGET_COMPLETION_INTERVAL, or give it a warehouse.",
        ));
    };
    Some(finding.fix(format!(
        "-- Move the task to a quieter warehouse, or let this one add clusters (Enterprise Edition):\n\
         ALTER WAREHOUSE {warehouse} SET MAX_CLUSTER_COUNT = <more than now>;"
    )))
}
