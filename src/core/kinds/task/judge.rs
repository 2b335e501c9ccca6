//! Tasks that are suspended or failing. Those that run at the wrong time are in `judge_timing`.

use super::dependents::alone_feeds;
use super::judge_timing;
use super::model::{FailureLimits, Task};
use super::runs::{RunState, Runs};
use super::signals::{TASK_FAILING, TASK_SUSPENDED};
use super::triggers;
use crate::base::{Span, Time, counted, how_it_ended, how_long_ago};
use crate::findings::{Context, Finding, Severity, holding};
use crate::kinds::stream::model::Stream;
use crate::model::{Expect, Failure, Log, Object, Settings, Streak};
use crate::watch::Suspension;

pub fn judge(context: &Context<'_>, task: &Task, settings: &Settings) -> Vec<Finding> {
    if task.is_itself_suspended() {
        return holding([suspended(context, task, settings)]);
    }
    let log = context.snapshot.part::<Log<Runs>>();
    let (Some(runs), Some(cursor)) = (log.get(task.name()), &log.cursor) else {
        return Vec::new();
    };
    holding([
        failing(context, task, runs, cursor.read_to, settings),
        judge_timing::stuck(task, runs, cursor),
        judge_timing::overdue(context, task, runs, cursor),
        judge_timing::missed_runs(context, task, runs, cursor),
        judge_timing::queue_drift(task, runs, cursor, settings),
        triggers::not_triggered(context, task, runs, cursor),
    ])
}

fn suspended(context: &Context<'_>, task: &Task, settings: &Settings) -> Option<Finding> {
    let now = task.header.seen_at;
    let since = task.last_suspended_on.or(task.header.created_on);
    let ago = how_long_ago(since, now);
    let reason = task
        .reason_code
        .as_deref()
        .filter(|reason| *reason != "USER_SUSPENDED");
    let is_deliberate = task.runs_by_hand()
        || since.is_some_and(|since| now - since < settings.limits.suspend_grace);
    if settings.expect == Some(Expect::Suspended) || (reason.is_none() && is_deliberate) {
        return None;
    }
    // Replication brings tasks over suspended.
    if settings.expect != Some(Expect::Running) && context.snapshot.is_in_replica(task.name()) {
        return None;
    }
    let severity =
        Severity::critical_if(reason.is_some() || settings.expect == Some(Expect::Running));
    let finding = Finding::new(TASK_SUSPENDED, severity, task.name(), now).began(since);
    let (finding, advice) = match reason {
        Some("SUSPENDED_DUE_TO_ERRORS") => (
            gave_up(context, task, &ago, finding),
            "Mend the error first.",
        ),
        Some(reason) => (
            finding.with_message(format!("Snowflake suspended it {ago}: {reason}")),
            advice(reason),
        ),
        None if task.last_suspended_on.is_none() => (
            finding.with_message(format!("Created {ago} and never resumed")),
            "",
        ),
        None => (
            finding.with_message(format!("A person suspended it {ago}")),
            "",
        ),
    };
    let advice = if advice.is_empty() {
        String::new()
    } else {
        format!("-- {advice}\n")
    };
    let finding = finding.fix(advice + &resume(context, task));
    let suspended_itself = reason.is_some_and(|reason| reason.starts_with("SUSPENDED_DUE_TO_"));
    if suspended_itself
        && context.looks_abandoned(task, settings, since)
        && let Some(reader) = alone_feeds(context.snapshot, context.lineage, task)
    {
        let mut finding = finding;
        finding.add_sentence(&format!(
            "It alone feeds the {} {}, which still runs.",
            reader.kind.in_words(),
            reader.name
        ));
        return Some(finding);
    }
    Some(context.unless_abandoned(task, settings, since, finding))
}

/// A root is suspended for the failures of any task in its graph.
pub fn gave_up(context: &Context<'_>, task: &Task, ago: &str, finding: Finding) -> Finding {
    let log = context.snapshot.part::<Log<Runs>>();
    let graph = std::iter::once(task.name()).chain(context.lineage.members(task.name()));
    let failures = graph.filter_map(|name| {
        let runs = log.get(name)?;
        Some((name, &runs.streak, runs.last_failure.as_deref()?))
    });
    let last: Option<(_, &Streak, &Failure)> = failures
        .filter(|(_, streak, _)| streak.length_after(None) > 0)
        .max_by_key(|found| found.2.at);
    let mut finding = Finding {
        may_be_symptom: true,
        needs_history: true,
        ..finding
    };
    let Some((name, streak, failure)) = last else {
        return finding.with_message(format!("Suspended itself {ago} after repeated failures"));
    };
    finding.evidence.failed_task = Some(name.clone());
    let of = if name == task.name() {
        String::new()
    } else {
        format!(" of {name}")
    };
    finding
        .with_message(format!(
            "Suspended itself {ago} after {}{of}",
            counted(streak.length_after(None), "failure")
        ))
        .failure(Some(failure))
        .began(streak.began())
}

fn advice(reason: &str) -> &'static str {
    match reason {
        "GRANT_OWNERSHIP" | "MATCHING_OWNER_NOT_FOUND" | "REPLICATED_WITHOUT_GRANT" => {
            "First check that its owner is the right role, and has EXECUTE TASK."
        }
        "CHILD_BECAME_ROOT" | "FINALIZER_BECAME_ROOT" => {
            "It lost its graph. First give it a predecessor or a schedule."
        }
        _ => "",
    }
}

pub fn suspension(context: &Context<'_>, task: &Task) -> Option<Suspension> {
    let is_by_a_person = task
        .reason_code
        .as_deref()
        .is_none_or(|reason| reason == "USER_SUSPENDED");
    (task.is_itself_suspended() && !task.runs_by_hand()).then(|| Suspension {
        is_by_a_person,
        at: task.last_suspended_on.or(task.header.created_on),
        resume: resume(context, task),
        goes_last: task.parents().next().is_none(),
    })
}

/// A task in a graph can only be resumed while the root is suspended.
fn resume(context: &Context<'_>, task: &Task) -> String {
    let (name, root) = (task.name(), task.root(context.snapshot, context.lineage));
    if let Some(graph) = root.graph_object() {
        format!("ALTER TASK {name} RESUME;\nALTER TASK GRAPH {graph} COMMIT;")
    } else if root.name() != name && root.is_started() {
        let root = root.name();
        format!("ALTER TASK {root} SUSPEND;\nALTER TASK {name} RESUME;\nALTER TASK {root} RESUME;")
    } else {
        format!("ALTER TASK {name} RESUME;")
    }
}

fn failing(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    now: Time,
    settings: &Settings,
) -> Option<Finding> {
    let last = runs
        .recent
        .last()
        .filter(|run| run.state.is_failed_or_cancelled())?;
    let root = task.root(context.snapshot, context.lineage);
    // Whoever replaced it or its stream, or resumed it after it gave up, has dealt with the failures before that.
    let streams = context
        .lineage
        .inputs(&task.id())
        .filter_map(|input| context.snapshot.get::<Stream>(&input.name));
    let replaced = streams
        .map(|stream| stream.header.created_on)
        .fold(task.header.created_on, Option::max);
    let fresh_start = replaced.max(root.gave_up_on().filter(|_| root.is_started()));
    let failures = runs.streak.length_after(fresh_start);
    let cancellations = runs.streak.cancellations_after(fresh_start);
    let streak = (failures + cancellations).max(1);
    // People cancel a run now and then.
    if streak == 1 && failures == 0 && last.state == RunState::Cancelled {
        return None;
    }
    let is_being_retried = streak == 1 && runs.unfinished.iter().any(|run| run.is_retry);
    if Some(last.scheduled) <= fresh_start || is_being_retried {
        return None;
    }
    let limit = context
        .snapshot
        .part::<FailureLimits>()
        .roots
        .get(root.name())
        .and_then(|limit| limit.value);
    let is_last_chance = root.is_started()
        && last.state.is_failure()
        && limit.is_some_and(|limit| limit > 0 && failures.max(1) + 1 >= limit as usize);
    let anchor = context
        .snapshot
        .part::<Log<Runs>>()
        .get(root.name())
        .and_then(|runs| runs.last_scheduled);
    let next = root
        .schedule
        .as_ref()
        .and_then(|schedule| schedule.next(anchor.unwrap_or(last.scheduled), now));
    let long_wait = next
        .map(|next| next - now)
        .filter(|wait| *wait > Span::HOUR);

    let mut message = format!(
        "{} {} in a row, last at {}",
        how_it_ended(failures, cancellations),
        counted(streak, "time"),
        last.scheduled
    );
    if is_last_chance {
        message += ", and the next failure suspends it";
    } else if let Some(wait) = long_wait {
        message += &format!(", and its next run is {wait} away");
    }
    let is_critical =
        streak >= settings.limits.failures as usize || is_last_chance || long_wait.is_some();
    let (retry, caveat) = match root.name() == task.name() || root.graph_object().is_some() {
        true => ("", ""),
        false => (
            " RETRY LAST",
            " If you changed the graph, leave out RETRY LAST.",
        ),
    };
    let finding = Finding::new(
        TASK_FAILING,
        Severity::critical_if(is_critical),
        task.name(),
        now,
    )
    .with_message(message)
    .failure(runs.last_failure.as_deref())
    .began(runs.streak.began_after(fresh_start))
    .fix(format!(
        "-- Mend the error, then run it again.{caveat}\nEXECUTE {}{retry};",
        root.graph_in_sql()
    ));
    Some(Finding {
        may_be_symptom: true,
        ..finding
    })
}
