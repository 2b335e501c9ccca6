//! Tasks whose runs fail, in a row or now and then.

use super::advice::{remedy, run_again};
use super::model::{FailureLimits, Task};
use super::runs::{Run, RunState, Runs};
use super::signals::TASK_FAILING;
use crate::base::{Span, Time, counted, how_it_ended};
use crate::kinds::stream::model::Stream;
use crate::kinds::table::listing::Tables;
use crate::model::{ChangeLog, Changed, Expect, Log, Object, ObjectId, Settings};
use crate::signals::{Context, Excuse, Observation, Severity, message};

/// One failure may pass if the next run is this close, and for as long as [`MAX_WAIT_FOR_A_GOOD_RUN`].
const SOON: Span = Span::minutes(15);
const MAX_WAIT_FOR_A_GOOD_RUN: Span = Span::minutes(30);
/// Three failures within this time, or within [`SCATTERED_OVER_RUNS`], are one lasting fault.
const SCATTERED_OVER: Span = Span::hours(2);
const SCATTERED_OVER_RUNS: usize = 8;

pub fn failing(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    now: Time,
    settings: &Settings,
) -> Option<Observation> {
    let failure = runs.last_failure.as_deref()?;
    let root = task.root(context.snapshot, context.lineage);
    let start = fresh_start(context, task, root);
    let scattered = scattered_failures(runs, start, now);
    let observation = match runs.recent.last()? {
        last if last.state.is_failed_or_cancelled() => {
            let mut in_a_row = in_a_row(context, task, (runs, last), start, now, settings)?;
            in_a_row.excuse.take_if(|_| scattered.is_some());
            in_a_row
        }
        _ => {
            let [first, .., last] = scattered?;
            Observation::new(TASK_FAILING, Severity::Warning, task.name(), now).message(message![
                "Some of its runs keep failing: three did from ",
                first,
                " to ",
                last
            ])
        }
    };
    let began = scattered.map(|[first, ..]| first);
    let mut observation = observation
        .failure(Some(failure))
        .began(began.or(runs.streak.began_after(start)))
        .failed_at(Some(failure.at))
        .may_be_symptom(true);
    observation.facts.deployed_at = task.deployed_at(context.snapshot);
    if observation.severity == Severity::Critical && is_an_experiment(context, task, runs, settings)
    {
        observation.severity = Severity::Warning;
    }
    let remedy = remedy(task, root, observation.facts.error.as_ref());
    Some(observation.fix(remedy.unwrap_or_default().then(run_again(task, root))))
}

/// Failures before this are told by another signal, or belong to an earlier version of the task.
fn fresh_start(context: &Context<'_>, task: &Task, root: &Task) -> Option<Time> {
    let streams = context
        .lineage
        .inputs(&task.id())
        .filter_map(|input| context.snapshot.get::<Stream>(&input.name));
    let replaced = streams
        .map(|stream| stream.header.created_on)
        .fold(task.header.created_on, Option::max);
    let suspended = match task.is_itself_suspended() && !task.runs_by_hand() {
        true => task.last_suspended_on,
        false => root.gave_up_on().filter(|_| root.is_started()),
    };
    replaced.max(suspended)
}

fn in_a_row(
    context: &Context<'_>,
    task: &Task,
    (runs, last): (&Runs, &Run),
    start: Option<Time>,
    now: Time,
    settings: &Settings,
) -> Option<Observation> {
    let (snapshot, root) = (
        context.snapshot,
        task.root(context.snapshot, context.lineage),
    );
    let failures = runs.streak.length_after(start);
    let cancellations = runs.streak.cancellations_after(start);
    let streak = (failures + cancellations).max(1);
    // People cancel a run now and then.
    let is_one_cancellation = streak == 1 && failures == 0 && last.state == RunState::Cancelled;
    let is_being_retried = streak == 1 && runs.unfinished.iter().any(|run| run.is_retry);
    if Some(last.scheduled) <= start || is_one_cancellation || is_being_retried {
        return None;
    }
    let limits = snapshot.part::<FailureLimits>();
    let limit = limits.roots.get(root.name()).and_then(|limit| limit.value);
    let is_last_chance = root.is_started()
        && last.state.is_failure()
        && limit.is_some_and(|limit| limit > 0 && failures.max(1) + 1 >= limit as usize);
    let of_root = snapshot.part::<Log<Runs>>().get(root.name());
    let anchor = of_root.and_then(|runs| runs.last_scheduled);
    let schedule = root.schedule.as_ref().filter(|_| root.is_started());
    let next = schedule.and_then(|it| it.next(anchor.unwrap_or(last.scheduled), now));
    let distant_run = next.filter(|next| *next - now > Span::HOUR);

    let outlook = match is_last_chance {
        true => Some(message![", and the next failure suspends it"]),
        false => distant_run.map(|next| message![", and its next run is not until ", next]),
    };
    let is_critical = streak >= settings.limits.failures as usize
        || (outlook.is_some() && !settings.limits.has_own_failures);
    let may_pass = streak == 1
        && !is_critical
        && !is_last_chance
        && next.is_some_and(|next| next - now <= SOON)
        && now - last.scheduled < MAX_WAIT_FOR_A_GOOD_RUN;
    let how = how_it_ended(failures, cancellations);
    Some(
        Observation::new(
            TASK_FAILING,
            Severity::critical_if(is_critical),
            task.name(),
            now,
        )
        .excused(may_pass.then_some(Excuse::MayPass))
        .message(message![
            format!("{how} {} in a row, last at ", counted(streak, "time")),
            last.scheduled,
            outlook
        ]),
    )
}

/// The last three failures, if they are close together with a success among them, and the next may still come.
fn scattered_failures(
    runs: &Runs,
    start: Option<Time>,
    now: Time,
) -> Option<[Time; Runs::FAILURES]> {
    let times @ [first, middle, last] = runs.failures.as_slice().try_into().ok()?;
    let scheduled_in = |from: Time, until: Time| {
        let all = runs.recent.iter();
        all.filter(move |run| (from..=until).contains(&run.scheduled))
    };
    let is_success = |run: &Run| run.state == RunState::Succeeded;
    let is_in_recent = runs.recent.first()?.scheduled <= first;
    let has_a_success = runs.success_before_failure > Some(first);
    let is_close = last - first <= SCATTERED_OVER
        || (is_in_recent && scheduled_in(first, last).count() <= SCATTERED_OVER_RUNS);
    let longest_gap = (middle - first).max(last - middle);
    let good_runs = scheduled_in(last, now)
        .filter(|run| is_success(run))
        .count();
    let has_stayed_away = now - last > longest_gap * 2 && good_runs >= Runs::FAILURES;
    (Some(first) > start && has_a_success && is_close && !has_stayed_away).then_some(times)
}

/// It is under a day old, replaced no other task, has never succeeded, and is known to feed nothing.
pub fn is_an_experiment(
    context: &Context<'_>,
    task: &Task,
    runs: &Runs,
    settings: &Settings,
) -> bool {
    let (snapshot, lineage, id) = (context.snapshot, context.lineage, task.id());
    let Some(created) = task.header.created_on else {
        return false;
    };
    let replaced_another = || {
        let mut changes = snapshot.part::<ChangeLog>().changes.iter();
        runs.recent.iter().any(|run| run.scheduled < created)
            || changes.any(|change| change.id == id && change.what != Changed::Property)
    };
    let is_needed = |output: &ObjectId| {
        let table = snapshot.part::<Tables>().listed.get(&output.name);
        !output.kind.is_read_by_sql()
            || lineage.consumers(output).any(|reader| *reader != id)
            || context
                .checks
                .iter()
                .any(|check| check.table == output.name)
            || table.is_some_and(|table| table.learner.last_load().is_some())
    };
    task.header.seen_at - created < Span::DAY
        && runs.last_success.is_none()
        && settings.expect != Some(Expect::Running)
        && task.parents().next().is_none()
        && !task.is_opaque(snapshot)
        && !lineage.consumers(&id).any(is_needed)
        && !replaced_another()
}
