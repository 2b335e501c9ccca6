//! Tasks that are suspended, and which of those suspensions need nobody.

use super::advice::{remedy, resume};
use super::dependents::alone_feeds;
use super::judge_failing::is_an_experiment;
use super::model::Task;
use super::runs::Runs;
use super::signals::TASK_SUSPENDED;
use crate::base::{ObjectName, Span, Time, counted};
use crate::model::{Expect, Failure, Log, Object, Settings, Streak};
use crate::signals::{Context, Excuse, Fix, Observation, Severity, Suspension, message};

const FOR_ERRORS: &str = "SUSPENDED_DUE_TO_ERRORS";
const RUNS_OF_A_HABIT: usize = 3;
const WEEK: Span = Span::days(7);
const FIX_FIRST: &str = "Fix the error first.";

/// Why Snowflake suspended it. `None` if a person did.
pub fn snowflakes_reason(code: Option<&str>) -> Option<&str> {
    code.filter(|reason| *reason != "USER_SUSPENDED")
}

pub fn suspended(context: &Context<'_>, task: &Task, settings: &Settings) -> Option<Observation> {
    let (snapshot, now) = (context.snapshot, task.header.seen_at);
    let reason = snowflakes_reason(task.reason_code.as_deref());
    let must_run = settings.expect == Some(Expect::Running);
    // Replication brings tasks over suspended.
    if settings.expect == Some(Expect::Suspended)
        || (reason.is_none() && task.runs_by_hand())
        || (!must_run && snapshot.is_in_replica(task.name()))
    {
        return None;
    }
    let since = task.last_suspended_on.or(task.header.created_on);
    let root = task.root(snapshot, context.lineage);
    let resume = resume(task, root);
    let log = snapshot.part::<Log<Runs>>();
    let runs = log.get(task.name());
    let is_an_experiment = reason == Some(FOR_ERRORS)
        && runs.is_some_and(|runs| is_an_experiment(context, task, runs, settings));
    let severity = Severity::critical_if(reason.is_some() && !is_an_experiment || must_run);
    let observation = Observation::new(TASK_SUSPENDED, severity, task.name(), now)
        .period(task.period(snapshot, context.lineage))
        .suspension(Suspension {
            is_by_a_person: reason.is_none(),
            at: since,
            resume: resume.clone(),
            goes_last: task.parents().next().is_none(),
        });
    let times = (task.last_suspended_on, task.header.created_on);
    let observation = describe(context, observation, Some(task), reason, times, settings);
    let advice = match reason {
        Some(FOR_ERRORS) => {
            let failed = observation.facts.failed_task.as_ref();
            let failed = failed.and_then(|name| snapshot.get::<Task>(name));
            let error = observation.facts.error.as_ref();
            remedy(failed.unwrap_or(task), root, error).unwrap_or(Fix::advice(FIX_FIRST))
        }
        Some(reason) => Fix::advice(advice(reason)),
        None => Fix::default(),
    };
    let observation = observation.fix(advice.then(resume));
    if reason.is_none() {
        // Only history tells whether `EXECUTE TASK` runs it. If so, it stopped with its last run.
        let mut observation = observation.needs_history(log.as_of().is_none());
        let last_run = runs.and_then(|runs| runs.last_scheduled);
        if last_run > since {
            observation = observation.began(last_run);
        }
        let observation = excuse_if_meant(context, task, settings, observation);
        return Some(context.unless_abandoned(task, settings, since.max(last_run), observation));
    }
    let suspended_itself = reason.is_some_and(|reason| reason.starts_with("SUSPENDED_DUE_TO_"));
    if suspended_itself
        && context.looks_abandoned(task, settings, since)
        && let Some(reader) = alone_feeds(snapshot, context.lineage, task)
    {
        let (kind, name) = (reader.kind.in_words(), &reader.name);
        return Some(observation.sentence(format!(
            "It alone feeds the {kind} {name}, which still runs."
        )));
    }
    Some(context.unless_abandoned(task, settings, since, observation))
}

/// Says who suspended a task or a task graph, and when. `task` is the task itself, or the graph's root.
pub fn describe(
    context: &Context<'_>,
    observation: Observation,
    task: Option<&Task>,
    reason: Option<&str>,
    (suspended_on, created_on): (Option<Time>, Option<Time>),
    settings: &Settings,
) -> Observation {
    let since = suspended_on.or(created_on);
    let at = since.map(|since| message![" at ", since]);
    let in_grace = since.is_some_and(|at| observation.as_of - at < settings.limits.suspend_grace);
    let observation = observation.began(since);
    match reason {
        Some(FOR_ERRORS) => {
            let observation = observation
                .message(message!["It suspended itself", at])
                .failed_at(since)
                .may_be_symptom(true)
                .needs_history(true);
            with_last_failure(context, task, observation)
        }
        Some(reason) => observation
            .message(message!["Snowflake suspended it", at])
            .reason(Some(reason)),
        None => {
            let observation = observation
                .excused(in_grace.then_some(Excuse::Grace))
                .message(match suspended_on {
                    Some(_) => message!["A person suspended it", at],
                    None => message!["It was created", at, " and never resumed"],
                });
            let Some((name, streak, failure)) = last_failure(context, task) else {
                return observation;
            };
            let failures = Some((streak, Some(failure)));
            let mut observation = observation.after_failures(failures, created_on, suspended_on);
            if observation.facts.error.is_some() && Some(name) != task.map(Task::name) {
                observation.facts.failed_task = Some(name.clone());
            }
            observation
        }
    }
}

/// Of the tasks in a graph that are failing, the one that failed last. A root is suspended for any of them.
fn last_failure<'a>(
    context: &Context<'a>,
    root: Option<&'a Task>,
) -> Option<(&'a ObjectName, &'a Streak, &'a Failure)> {
    let (log, root) = (context.snapshot.part::<Log<Runs>>(), root?.name());
    let graph = std::iter::once(root).chain(context.lineage.members(root));
    let failures = graph.filter_map(|name| {
        let runs = log.get(name)?;
        Some((name, &runs.streak, runs.last_failure.as_deref()?))
    });
    failures
        .filter(|(_, streak, _)| streak.length_after(None) > 0)
        .max_by_key(|(.., failure)| failure.at)
}

fn with_last_failure(
    context: &Context<'_>,
    root: Option<&Task>,
    mut observation: Observation,
) -> Observation {
    let Some((name, streak, failure)) = last_failure(context, root) else {
        observation.message = observation.message.and(" after repeated failures");
        return observation;
    };
    observation.facts.failed_task = Some(name.clone());
    observation.message = message![
        observation.message,
        format!(" after {}", counted(streak.length_after(None), "failure")),
        (Some(name) != root.map(Task::name)).then(|| format!(" of {name}"))
    ];
    observation.failure(Some(failure)).began(streak.began())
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

/// Resuming such a task would do harm: a clone would write beside its original, and the other would run twice.
fn excuse_if_meant(
    context: &Context<'_>,
    task: &Task,
    settings: &Settings,
    observation: Observation,
) -> Observation {
    let log = context.snapshot.part::<Log<Runs>>();
    let runs = log.get(task.name());
    // Someone may try a pull request's task once or twice.
    let has_run = runs.is_some_and(|runs| {
        runs.began_before(task.header.created_on) || runs.recent.len() >= RUNS_OF_A_HABIT
    });
    let (excuse, why) = if settings.expect == Some(Expect::Running) {
        return observation;
    } else if runs
        .zip(log.as_of())
        .is_some_and(|(runs, now)| is_still_run(task, runs, now))
    {
        (
            Excuse::RunByOrchestrator,
            "EXECUTE TASK goes on running it.",
        )
    } else if task.was_never_started() && !has_run && context.is_in_idle_copy(task, settings) {
        (
            Excuse::NeverStarted,
            "It is in a clone, or in a schema in which nothing has been started.",
        )
    } else {
        return observation;
    };
    observation
        .excused(Some(excuse))
        .sentence(why)
        .fix(Fix::advice("Nothing needs doing."))
}

/// Whether runs have come since the suspension, which only `EXECUTE TASK` can start, and are not overdue.
fn is_still_run(task: &Task, runs: &Runs, now: Time) -> bool {
    const SLACK: Span = Span::minutes(15);
    let since = task.last_suspended_on.or(task.header.created_on);
    let Some(last) = runs.last_scheduled.filter(|last| Some(*last) > since) else {
        return false;
    };
    let gaps = runs
        .recent
        .windows(2)
        .filter(|two| Some(two[0].scheduled) > since)
        .map(|two| two[1].scheduled - two[0].scheduled);
    let by_schedule = task.schedule.as_ref().and_then(|it| it.next(last, last));
    let is_long_suspended = since.is_some_and(|since| last - since > WEEK);
    let usual = match (gaps.max(), by_schedule) {
        // History holds a week, so it shows a weekly job once, and may show a weekday job with no weekend.
        (None, _) if is_long_suspended => WEEK,
        (gap, next) => gap.max(next.map(|next| next - last)).unwrap_or_default(),
    };
    let is_daily = usual > Span::hours(20);
    let allowed = (usual * 3 / 2).max(if is_daily && is_at_a_weekend(last, now) {
        Span::days(3)
    } else {
        Span::ZERO
    });
    task.parents().next().is_none() && now - last <= allowed + SLACK
}

/// Whether a Saturday lies between the two times, in UTC.
fn is_at_a_weekend(from: Time, until: Time) -> bool {
    /// 1970 began on a Thursday.
    const TO_SATURDAY: Span = Span::days(5);
    (from + TO_SATURDAY).floor(WEEK) != (until + TO_SATURDAY).floor(WEEK)
}
