//! Every signal of a task, and what it takes to end a fault.

use super::advice::run_again;
use super::judge_failing::failing;
use super::judge_suspended::suspended;
use super::model::Task;
use super::runs::Runs;
use super::signals::{TASK_FAILING, TASK_NOT_TRIGGERED, TASK_OVERDUE, TASK_STUCK};
use super::{history, judge_slower, judge_timing, triggers};
use crate::base::Time;
use crate::model::{Expect, Log, Object, Settings};
use crate::signals::{Aspect, Context, Observation, Review, holding};

pub fn judge(context: &Context<'_>, task: &Task, settings: &Settings) -> Vec<Observation> {
    let log = context.snapshot.part::<Log<Runs>>();
    let history = log.get(task.name()).zip(log.cursor.as_ref());
    let failing =
        history.and_then(|(runs, cursor)| failing(context, task, runs, cursor.read_to, settings));
    if task.is_itself_suspended() {
        return holding([suspended(context, task, settings), failing]);
    }
    let Some((runs, cursor)) = history else {
        return Vec::new();
    };
    let mut found = holding([
        failing,
        judge_timing::stuck(task, runs, cursor),
        judge_timing::overdue(context, task, runs, cursor),
        judge_timing::missed_runs(context, task, runs, cursor),
        judge_timing::queue_drift(context, task, runs, cursor, settings),
        judge_slower::slower(context, task, runs, cursor.read_to),
        triggers::not_triggered(context, task, runs, cursor),
    ]);
    for observation in &mut found {
        observation.facts.period = task.period(context.snapshot, context.lineage);
    }
    found
}

pub fn review(
    context: &Context<'_>,
    task: &Task,
    settings: &Settings,
    last: &Observation,
) -> Review {
    // A run that EXECUTE TASK started since the suspension still has to succeed.
    let suspended_at = task.last_suspended_on.or(task.header.created_on);
    let is_at_rest = task.is_suspended() && last.facts.failed_at <= suspended_at;
    if is_at_rest && settings.expect == Some(Expect::Suspended) {
        return Review::Silenced;
    }
    if context.is_off(history::READER.collector) {
        return Review::Sound;
    }
    let log = context.snapshot.part::<Log<Runs>>();
    if last.signal.aspect == Aspect::Timing {
        return match log.get(task.name()) {
            Some(runs) => judge_timing::review(task, runs, last),
            None => Review::Unread,
        };
    }
    let failed_at = last.facts.failed_at;
    if failed_at.is_none_or(|at| has_worked_since(context, task, at)) {
        return Review::Sound;
    }
    let as_of = log.as_of().unwrap_or(last.as_of);
    if [TASK_STUCK, TASK_OVERDUE, TASK_NOT_TRIGGERED].contains(&last.signal) {
        return Review::of(Some(last.still(as_of)));
    }
    let unproven = last
        .unproven(TASK_FAILING, "run", as_of)
        .may_be_symptom(true)
        .fix(run_again(
            task,
            task.root(context.snapshot, context.lineage),
        ));
    Review::of(Some(unproven))
}

/// A run has succeeded, or the task has been skipped for want of work since it was last deployed.
pub fn has_worked_since(context: &Context<'_>, task: &Task, time: Time) -> bool {
    let log = context.snapshot.part::<Log<Runs>>();
    let (own, root) = (log.get(task.name()), context.lineage.root(task.name()));
    // When a root is skipped, the rest of its graph gets no row.
    let skips = [own, log.get(root)].map(|runs| runs?.last_skipped);
    let deployed_at = task.deployed_at(context.snapshot);
    own.is_some_and(|runs| runs.last_success > Some(time))
        || skips.into_iter().max().flatten() > deployed_at.max(Some(time))
}
