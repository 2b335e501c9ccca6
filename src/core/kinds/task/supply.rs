//! Whether a task is known to deliver its data.

use super::model::Task;
use super::runs::{RunState, Runs};
use crate::base::Time;
use crate::model::{Log, Object};
use crate::signals::{Context, message};
use crate::watch::{Evidence, PassesOn, Supply};

pub fn supply(context: &Context<'_>, task: &Task) -> Supply {
    let log = context.snapshot.part::<Log<Runs>>();
    let runs = log.get(task.name());
    let last_success = runs.and_then(|runs| runs.last_success);
    let root = task.root(context.snapshot, context.lineage);
    let has_run_since = |stopped: &Task| {
        let suspended_at = stopped.last_suspended_on.or(stopped.header.created_on);
        runs.and_then(|runs| runs.last_scheduled) > suspended_at
    };
    let is_at_rest = |task: &Task| task.is_suspended() && !has_run_since(task);
    if is_at_rest(task) || is_at_rest(root) {
        return Supply::default()
            .changed_at(last_success)
            .passes_on(PassesOn::Nothing);
    }
    let evidence = match runs.zip(log.as_of()) {
        None => Evidence::None,
        Some((_, read_at)) if context.is_out_of_date(read_at, context.poll.history) => {
            Evidence::Blind(message![
                format!("The runs of the task {} were last read at ", task.name()),
                read_at
            ])
        }
        Some((runs, read_at)) => match awaited_run(context, (task, root), read_at) {
            Some(due) => Evidence::Awaited(message![
                format!("The task {} was due at ", task.name()),
                due,
                ", and its result is not known yet"
            ]),
            None if was_replaced_after_failing(task, runs) => Evidence::Awaited(
                format!(
                    "The task {} failed, and has not run since it was replaced",
                    task.name()
                )
                .into(),
            ),
            None => last_good_run(runs).map_or(Evidence::None, Evidence::Works),
        },
    };
    Supply::of(evidence).changed_at(last_success)
}

/// A single failure that had yet to alert leaves no fault behind when its task is replaced.
fn was_replaced_after_failing(task: &Task, runs: &Runs) -> bool {
    let has_failed = runs.recent.last().is_some_and(|it| it.state.is_failure());
    has_failed && runs.last_scheduled < task.header.created_on
}

/// A task that is skipped for want of work has nothing to deliver, which is no fault.
fn last_good_run(runs: &Runs) -> Option<Time> {
    match runs.recent.last() {
        Some(last) if last.state == RunState::Succeeded => runs.last_success,
        Some(_) => None,
        None => runs.last_skipped,
    }
}

/// The slot of a run whose result history has yet to tell. A task that runs more often than history is read always
/// has one, so for that the last known result counts.
fn awaited_run(context: &Context<'_>, (task, root): (&Task, &Task), read_at: Time) -> Option<Time> {
    let (snapshot, lineage) = (context.snapshot, context.lineage);
    let schedule = root.schedule.as_ref().filter(|_| root.is_started())?;
    if task.period(snapshot, lineage)? <= context.poll.history {
        return None;
    }
    let log = snapshot.part::<Log<Runs>>();
    let of_root = log.get(root.name())?;
    let last_slot = of_root.last_slot(read_at)?;
    let next_slot = schedule.next(last_slot, read_at);
    if let Some(slot) = next_slot.filter(|slot| *slot <= snapshot.as_of) {
        return Some(slot);
    }
    let own = log.get(task.name())?;
    let has_ended = own
        .recent
        .last()
        .map(|run| run.scheduled)
        .max(own.last_skipped)
        >= Some(last_slot);
    let members = lineage.members(root.name()).iter();
    let mut graph = members.filter_map(|name| log.get(name)).chain([of_root]);
    let is_going = |runs: &Runs| runs.unfinished.iter().any(|run| run.scheduled <= read_at);
    (!has_ended && graph.any(is_going)).then_some(last_slot)
}
