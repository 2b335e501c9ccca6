//! How far the latest run of a graph of tasks has got, and when each of its tasks will end.

use std::cell::RefCell;

use foldhash::HashMap;

use super::arrival::{Arrival, Delay, Trouble};
use super::speed::Speed;
use crate::base::{ObjectName, Span, Time, median};
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::{Run, RunState, Runs};
use crate::model::{Expect, Log, Object};
use crate::signals::Context;

/// A child gets its row when its last parent ends. One that has none after this long is not going to run.
const TIME_TO_START_A_CHILD: Span = Span::minutes(5);

pub enum Progress {
    /// Its part of this run is over, so its next data comes with the next run.
    Done,
    Pending(Arrival),
}

pub struct GraphRun<'a> {
    context: &'a Context<'a>,
    speed: Speed,
    pub root: &'a Task,
    /// When the run was scheduled.
    pub slot: Time,
    /// How far history is known.
    read_at: Time,
    ends: RefCell<HashMap<&'a ObjectName, End<'a>>>,
}

/// When a task of this run has ended, or will.
#[derive(Clone, Copy)]
struct End<'a> {
    /// `None` if it cannot, until a person acts.
    at: Option<Time>,
    is_past: bool,
    /// When it would have, had the whole graph gone as usual.
    on_time: Time,
    /// The task on the way to it that has lost the most time, and how much.
    worst: Option<(Span, &'a Task, Trouble)>,
}

impl<'a> GraphRun<'a> {
    /// `None` if the graph is not meant to run by itself, or has not been seen to.
    pub fn latest(context: &'a Context<'a>, task: &'a Task, speed: Speed) -> Option<Self> {
        let (snapshot, now) = (context.snapshot, context.snapshot.as_of);
        let (root, log) = (
            task.root(snapshot, context.lineage),
            snapshot.part::<Log<Runs>>(),
        );
        let (runs, read_at) = (log.get(root.name())?, log.as_of()?);
        let last_slot = runs.last_slot(read_at)?;
        let is_rested = |task: &Task| {
            let (settings, since) = (context.policy.of(task), task.last_suspended_on);
            let is_being_deployed = task.gave_up_on().is_none()
                && since.or(task.header.created_on) > Some(now - settings.limits.suspend_grace);
            task.is_suspended() && (is_being_deployed || settings.expect == Some(Expect::Suspended))
        };
        let is_run_by_hand = root.is_suspended() && Some(last_slot) > root.last_suspended_on;
        if is_rested(root) || is_rested(task) || is_run_by_hand {
            return None;
        }
        let mut run = Self {
            context,
            speed,
            root,
            slot: last_slot,
            read_at,
            ends: RefCell::default(),
        };
        // A slot that has passed since history was read has presumably started a run.
        let after = if root.is_suspended() {
            last_slot
        } else {
            read_at
        };
        let next_slot = root
            .schedule
            .as_ref()
            .and_then(|it| it.next(last_slot, after));
        if let Some(slot) = next_slot.filter(|slot| *slot <= now || root.is_suspended()) {
            let end = run.end(task);
            if end.is_past || end.at.is_none() && root.is_started() {
                run.slot = slot;
                run.ends.take();
            }
        }
        Some(run)
    }

    pub fn progress(&self, task: &'a Task) -> Progress {
        let (end, now) = (self.end(task), self.context.snapshot.as_of);
        let was_presumed = self.slot > self.read_at;
        if end.is_past || was_presumed && end.at.is_some_and(|at| at < now) {
            return Progress::Done;
        }
        Progress::Pending(Arrival {
            at: end.at.map(|at| at.max(now)),
            delay: end.worst.map(|(_, step, trouble)| Delay {
                step: step.id(),
                trouble,
                on_time: end.on_time,
            }),
        })
    }

    /// From the graph's slot to the task's end.
    pub fn usual_path(&self, task: &'a Task) -> Span {
        self.end(task).on_time - self.slot
    }

    fn runs(&self, task: &Task) -> Option<&'a Runs> {
        self.context.snapshot.part::<Log<Runs>>().get(task.name())
    }

    fn end(&self, task: &'a Task) -> End<'a> {
        if let Some(known) = self.ends.borrow().get(task.name()) {
            return *known;
        }
        let start = End {
            at: Some(self.slot),
            is_past: self.slot <= self.read_at,
            on_time: self.slot,
            worst: None,
        };
        // Snowflake allows no circle of tasks, but its answer is not ours to trust.
        self.ends.borrow_mut().insert(task.name(), start);
        let parents = task
            .parents()
            .filter_map(|name| self.context.snapshot.get::<Task>(name));
        let ready = parents
            .map(|parent| self.end(parent))
            .fold(start, End::later);
        let end = self.end_after(task, ready);
        self.ends.borrow_mut().insert(task.name(), end);
        end
    }

    /// `ready` is when all that the task waits for has ended.
    fn end_after(&self, task: &'a Task, ready: End<'a>) -> End<'a> {
        let runs = self.runs(task);
        let durations = || runs.into_iter().flat_map(Runs::good_durations);
        let usually = median(durations()).unwrap_or_default();
        let takes = self.speed.duration(durations()).unwrap_or_default();
        let waits = self
            .speed
            .duration(runs.into_iter().flat_map(Runs::waits))
            .unwrap_or_default();
        let ending = |at: Option<Time>, is_past, trouble: Option<(Span, Trouble)>| {
            let own = trouble.filter(|(lost, _)| *lost > Span::ZERO);
            let own = own.map(|(lost, trouble)| (lost, task, trouble));
            End {
                at,
                is_past,
                on_time: ready.on_time + waits + takes,
                worst: End::worse(ready.worst, own),
            }
        };
        let blocked = |trouble| ending(None, false, Some((Span(i64::MAX), trouble)));
        let Some(run) = runs.and_then(|runs| self.run_in(runs)) else {
            let was_skipped = runs.is_some_and(|runs| runs.last_skipped >= Some(self.slot));
            return match ready.at {
                _ if task.is_itself_suspended() || self.root.is_suspended() && !ready.is_past => {
                    blocked(Trouble::Stopped)
                }
                Some(at)
                    if was_skipped
                        || ready.is_past && self.read_at - at > TIME_TO_START_A_CHILD =>
                {
                    ending(Some(at), true, None)
                }
                at => ending(at.map(|at| at + waits + takes), false, None),
            };
        };
        let lost_by = |end: Time| end - run.scheduled - waits - usually;
        match (run.started(), run.ended().filter(|_| run.has_ended())) {
            _ if run.state.is_failed_or_cancelled() && !self.was_repaired(task, run) => {
                blocked(Trouble::Failed)
            }
            (_, Some(ended)) => {
                let took = ended - run.scheduled;
                let trouble = Trouble::RanLong { took, usually };
                ending(Some(ended), true, Some((lost_by(ended), trouble)))
            }
            (Some(since), None) => {
                let end = (since + takes).max(self.read_at);
                let trouble = match since - run.scheduled - waits > end - since - usually {
                    true => Trouble::RanLong {
                        took: end - run.scheduled,
                        usually,
                    },
                    false => Trouble::Running { since, usually },
                };
                ending(Some(end), false, Some((lost_by(end), trouble)))
            }
            (None, None) => {
                let (since, end) = (run.scheduled, self.read_at + takes);
                ending(
                    Some(end),
                    false,
                    Some((lost_by(end), Trouble::Waiting { since })),
                )
            }
        }
    }

    /// Its latest attempt in this run of the graph.
    fn run_in(&self, runs: &'a Runs) -> Option<&'a Run> {
        let attempts = runs.unfinished.iter().chain(runs.recent.iter().rev());
        { attempts }.find(|run| (self.slot..=self.read_at).contains(&run.scheduled))
    }

    /// Someone has changed or resumed it since, so its next run may well work.
    fn was_repaired(&self, task: &Task, failed: &Run) -> bool {
        let deployed_at = task.deployed_at(self.context.snapshot);
        failed.state != RunState::Cancelled
            && deployed_at > failed.ended().max(Some(failed.scheduled))
    }
}

impl<'a> End<'a> {
    fn later(self, other: Self) -> Self {
        let last = std::cmp::max_by_key(self, other, |end| (end.at.is_none(), end.at));
        Self {
            is_past: self.is_past && other.is_past,
            on_time: self.on_time.max(other.on_time),
            ..last
        }
    }

    fn worse(
        one: Option<(Span, &'a Task, Trouble)>,
        other: Option<(Span, &'a Task, Trouble)>,
    ) -> Option<(Span, &'a Task, Trouble)> {
        std::cmp::max_by_key(other, one, |step| step.map(|(lost, ..)| lost))
    }
}
