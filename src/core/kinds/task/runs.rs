//! A task's runs, folded into a summary of fixed size.

use std::num::NonZeroU32;

use super::days::Days;
use crate::base::{ObjectName, Schedule, Span, Time, keep_latest, keywords, median};
use crate::model::{Failure, Lineage, Log, Streak, part};

keywords! {
    pub enum RunState {
        Succeeded = "succeeded",
        Failed = "failed",
        FailedAndAutoSuspended = "failed_and_auto_suspended",
        Cancelled = "cancelled",
        Skipped = "skipped",
        Scheduled = "scheduled",
        Executing = "executing",
        Unknown = "unknown",
    }
}

impl RunState {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::FailedAndAutoSuspended)
    }

    pub fn is_failed_or_cancelled(self) -> bool {
        self.is_failure() || self == Self::Cancelled
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub scheduled: Time,
    pub state: RunState,
    pub is_retry: bool,
    started: Option<Offset>,
    ended: Option<Offset>,
}

/// Milliseconds after the scheduled time, plus one. Each task keeps many runs, so they are kept small.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Offset(NonZeroU32);

impl From<u32> for Offset {
    fn from(millis: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(millis))
    }
}

impl From<Offset> for u32 {
    fn from(offset: Offset) -> Self {
        offset.0.get() - 1
    }
}

impl Run {
    pub fn new(
        scheduled: Time,
        state: RunState,
        started: Option<Time>,
        ended: Option<Time>,
    ) -> Self {
        let offset =
            |time: Time| Offset::from((time - scheduled).0.clamp(0, u32::MAX.into()) as u32);
        Self {
            scheduled,
            state,
            is_retry: false,
            started: started.map(offset),
            ended: ended.map(offset),
        }
    }

    pub fn wait(&self) -> Option<Span> {
        self.started.map(|offset| Span(u32::from(offset).into()))
    }

    pub fn started(&self) -> Option<Time> {
        Some(self.scheduled + self.wait()?)
    }

    pub fn ended(&self) -> Option<Time> {
        self.ended
            .map(|offset| self.scheduled + Span(u32::from(offset).into()))
    }

    pub fn duration(&self) -> Option<Span> {
        Some((self.ended()? - self.started()?).max(Span::ZERO))
    }

    pub fn has_ended(&self) -> bool {
        match self.state {
            RunState::Scheduled | RunState::Executing => false,
            RunState::Unknown => self.ended().is_some(),
            _ => true,
        }
    }

    /// Its place among the task's runs. A retry can share its first attempt's scheduled time.
    pub fn rank(&self) -> Time {
        if self.is_retry {
            self.ended().unwrap_or(self.scheduled)
        } else {
            self.scheduled
        }
    }
}

/// One run's wait, in 8 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct EarlierWait {
    hours_since_epoch: i32,
    millis: u32,
}

impl From<(Time, Span)> for EarlierWait {
    fn from((scheduled, wait): (Time, Span)) -> Self {
        let hours = scheduled
            .0
            .div_euclid(Span::HOUR.0)
            .clamp(i32::MIN.into(), i32::MAX.into());
        Self {
            hours_since_epoch: hours as i32,
            millis: wait.0.clamp(0, u32::MAX.into()) as u32,
        }
    }
}

impl From<EarlierWait> for (Time, Span) {
    fn from(earlier: EarlierWait) -> Self {
        (
            Time(0) + Span::HOUR * earlier.hours_since_epoch.into(),
            Span(earlier.millis.into()),
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// Runs before this may be missing, because the task was not visible then.
    pub known_from: Time,
    /// The latest ended runs, skips aside, oldest first.
    pub recent: Vec<Run>,
    /// Newest first.
    pub unfinished: Vec<Run>,
    /// The scheduled time and query id of the oldest unfinished run.
    pub running_query: Option<(Time, String)>,
    /// One wait from each of the hours before `recent`, so that a lasting drift does not soon become the norm.
    pub(super) earlier_waits: Vec<EarlierWait>,
    pub days: Days,
    /// The latest scheduled time of a run in any state.
    pub last_scheduled: Option<Time>,
    pub last_success: Option<Time>,
    /// The scheduled time of the latest run that its condition skipped.
    pub last_skipped: Option<Time>,
    pub last_failure: Option<Box<Failure>>,
    /// The scheduled times of the latest failures in its own SQL, oldest first, whatever came between them.
    pub failures: Vec<Time>,
    /// The scheduled time of the latest success before the last of those.
    pub success_before_failure: Option<Time>,
    pub streak: Streak,
    pub counts: Vec<(RunState, u64)>,
    pub missed: u64,
}

part!(Log<Runs>);

/// The summaries of a root's graph, without the root's own.
pub fn member_runs<'a>(lineage: &Lineage, root: &ObjectName, log: &'a Log<Runs>) -> Vec<&'a Runs> {
    lineage
        .members(root)
        .iter()
        .filter_map(|member| log.get(member))
        .collect()
}

impl Runs {
    const RECENT: usize = 16;
    pub const FAILURES: usize = 3;
    const EARLIER_HOURS: usize = 12;

    pub fn count(&mut self, state: RunState) {
        match self
            .counts
            .iter_mut()
            .find(|(counted, _)| *counted == state)
        {
            Some((_, count)) => *count = count.saturating_add(1),
            None => {
                self.counts.reserve_exact(1);
                self.counts.push((state, 1));
            }
        }
    }

    /// Takes each ended run once, in any order, and the unfinished ones anew on every read.
    pub fn add(&mut self, run: Run, failure: Option<Box<Failure>>) {
        self.last_scheduled = self.last_scheduled.max(Some(run.scheduled));
        if !run.has_ended() {
            keep_latest(&mut self.unfinished, run, Self::RECENT, |run| {
                std::cmp::Reverse(run.scheduled)
            });
            return;
        }
        match run.state {
            RunState::Skipped => {
                self.last_skipped = self.last_skipped.max(Some(run.scheduled));
                return;
            }
            RunState::Succeeded => {
                self.streak.succeed(run.rank());
                self.last_success = self.last_success.max(run.ended());
                if self.failures.last() > Some(&run.scheduled) {
                    self.success_before_failure =
                        self.success_before_failure.max(Some(run.scheduled));
                }
                if let Some(took) = run.duration() {
                    self.days.add(run.scheduled, took);
                }
            }
            // Snowflake counts a run and its retries as one failure.
            state if state.is_failure() && !run.is_retry => {
                self.streak.fail(run.rank());
                // Two outages of its warehouse or its role do not make a task flaky.
                if !failure.as_deref().is_some_and(Failure::blocked_the_run) {
                    self.add_own_failure(run.scheduled);
                }
            }
            RunState::Cancelled if !run.is_retry => self.streak.cancel(run.rank()),
            _ => {}
        }
        Failure::keep_later(&mut self.last_failure, failure);
        let Some(old) = keep_latest(&mut self.recent, run, Self::RECENT, Run::rank) else {
            return;
        };
        let Some(earlier) = old
            .wait()
            .map(|wait| EarlierWait::from((old.scheduled, wait)))
        else {
            return;
        };
        if self
            .earlier_waits
            .iter()
            .all(|kept| kept.hours_since_epoch != earlier.hours_since_epoch)
        {
            keep_latest(
                &mut self.earlier_waits,
                earlier,
                Self::EARLIER_HOURS,
                |kept| kept.hours_since_epoch,
            );
        }
    }

    /// Whether there are runs from before this time, which are then those of a task that it has replaced.
    pub fn began_before(&self, time: Option<Time>) -> bool {
        let first = self.recent.first().map(|run| run.scheduled);
        let mut times = first
            .into_iter()
            .chain(self.last_skipped)
            .chain(self.last_scheduled);
        times.any(|at| time.is_none_or(|time| at < time))
    }

    fn add_own_failure(&mut self, scheduled: Time) {
        keep_latest(&mut self.failures, scheduled, Self::FAILURES, |at| *at);
        let earlier = self.recent.iter().filter(|run| run.scheduled < scheduled);
        let successes = earlier.filter(|run| run.state == RunState::Succeeded);
        let success = successes.map(|run| run.scheduled).max();
        self.success_before_failure = self.success_before_failure.max(success);
    }

    /// The runs that have started, newest first.
    pub fn started(&self) -> impl Iterator<Item = &Run> {
        self.unfinished
            .iter()
            .chain(self.recent.iter().rev())
            .filter(|run| run.wait().is_some())
    }

    /// Newest first.
    pub fn waits(&self) -> impl Iterator<Item = Span> {
        let earlier = self
            .earlier_waits
            .iter()
            .rev()
            .map(|earlier| Span(earlier.millis.into()));
        self.started().filter_map(Run::wait).chain(earlier)
    }

    pub fn wait_of_earlier_hours(&self) -> Option<Span> {
        const FEWEST_HOURS: usize = 3;
        let waits = self
            .earlier_waits
            .iter()
            .map(|earlier| Span(earlier.millis.into()));
        median(waits).filter(|_| self.earlier_waits.len() >= FEWEST_HOURS)
    }

    pub fn good_durations(&self) -> impl Iterator<Item = Span> {
        let good = self
            .recent
            .iter()
            .filter(|run| run.state == RunState::Succeeded);
        good.filter_map(Run::duration)
    }

    pub fn usual_duration(&self) -> Option<Span> {
        median(self.good_durations())
    }

    /// The latest time, up to `until`, for which a run was scheduled. History also lists the run that is to come.
    pub fn last_slot(&self, until: Time) -> Option<Time> {
        let runs = self
            .recent
            .iter()
            .chain(&self.unfinished)
            .filter(|run| !run.is_retry);
        let slots = runs.map(|run| run.scheduled).chain(self.last_skipped);
        slots.filter(|slot| *slot <= until).max()
    }

    /// The slots in `after..=until` that passed with no run while the graph's previous run was still going.
    /// `self` is the root's summary, and `others` are those of the rest of its graph.
    pub fn missed_slots(
        &self,
        others: &[&Self],
        schedule: &Schedule,
        after: Time,
        until: Time,
    ) -> usize {
        const TOLERANCE: Span = Span::seconds(2);
        const MOST: usize = 100_000;
        let own = || self.recent.iter().chain(self.unfinished.iter().rev());
        let end = |run: &Run| {
            if run.has_ended() {
                run.ended().unwrap_or(run.scheduled)
            } else {
                until
            }
        };
        let mut missed = 0;
        let mut runs = own().filter(|run| !run.is_retry).peekable();
        while let Some(run) = runs.next() {
            let next = runs
                .peek()
                .map_or(Time(i64::MAX), |next| next.scheduled - TOLERANCE);
            if next <= after {
                continue;
            }
            let graph = own().chain(
                others
                    .iter()
                    .flat_map(|runs| runs.recent.iter().chain(&runs.unfinished)),
            );
            let this_time = graph.filter(|other| (run.scheduled..next).contains(&other.scheduled));
            let last_missed = this_time
                .map(end)
                .max()
                .unwrap_or(run.scheduled)
                .min(next)
                .min(until);
            let first_missed = (run.scheduled + TOLERANCE).max(after);
            if last_missed > first_missed && last_missed - run.scheduled >= schedule.shortest_gap()
            {
                let slots = schedule.slots(run.scheduled, first_missed);
                missed += slots
                    .take_while(|slot| *slot <= last_missed)
                    .take(MOST)
                    .count();
            }
        }
        missed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_before_the_recent_runs_are_stored_one_an_hour() {
        let mut runs = Runs::default();
        for number in 0..Runs::RECENT as i64 + 4 {
            let scheduled = Time(0) + Span::hours(500_000) + Span::minutes(10 + 30 * number);
            let started = Some(scheduled + Span(1500 + number));
            runs.add(
                Run::new(scheduled, RunState::Succeeded, started, started),
                None,
            );
        }
        let stored = serde_json::to_value(&runs).unwrap();
        assert_eq!(
            stored["earlier_waits"].to_string(),
            "[[1800000000000,1500],[1800003600000,1502]]"
        );
        assert!(
            serde_json::from_value::<Runs>(stored)
                .unwrap()
                .waits()
                .eq(runs.waits())
        );
    }
}
