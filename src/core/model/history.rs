//! What the histories of runs and of refreshes share.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::errors::RunError;
use crate::base::{ObjectName, Time};

/// One summary an object, and where reading goes on.
#[derive(Clone, Debug, Default)]
pub struct Log<T> {
    /// `None` before the first read.
    pub cursor: Option<Cursor>,
    pub summaries: HashMap<ObjectName, Arc<T>>,
}

impl<T> Log<T> {
    pub fn get(&self, name: &ObjectName) -> Option<&T> {
        self.summaries.get(name).map(Arc::as_ref)
    }

    /// Has the next read go back for the past of all other databases.
    pub fn was_read_only_for(&mut self, databases: &[String]) {
        if let Some(cursor) = &mut self.cursor {
            cursor
                .read_only_for
                .get_or_insert_with(|| databases.to_vec());
        }
    }

    pub fn as_of(&self) -> Option<Time> {
        self.cursor.as_ref().map(|cursor| cursor.read_to)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cursor {
    /// No row between this and `read_to` was missed.
    pub whole_from: Time,
    pub read_to: Time,
    /// The end of the read before, unless this was the first.
    pub previous: Option<Time>,
    /// The instants at which something was unfinished, in order. They are read again.
    pub open: Vec<Time>,
    /// The identities of the ended rows that the next read will meet again.
    pub counted: HashSet<u64>,
    /// Set when databases have been added since: the ones whose past has been read.
    pub read_only_for: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failure {
    pub at: Time,
    /// `ERROR_CODE` of a run, or `STATE_CODE` of a refresh.
    pub code: Option<String>,
    pub error: String,
    pub query_id: Option<String>,
}

impl Failure {
    /// A refresh whose input failed can have the state `FAILED`, and then only its error tells.
    pub fn is_from_upstream(&self) -> bool {
        RunError::of(self.code.as_deref(), &self.error) == RunError::Upstream
    }

    pub fn blocked_the_run(&self) -> bool {
        RunError::of(self.code.as_deref(), &self.error).blocks_the_run()
    }

    pub fn keep_later(kept: &mut Option<Box<Self>>, other: Option<Box<Self>>) {
        if other
            .as_ref()
            .is_some_and(|other| kept.as_ref().is_none_or(|kept| kept.at <= other.at))
        {
            *kept = other;
        }
    }
}

/// The failures and cancellations since the last success. Outcomes can arrive in any order.
#[derive(Clone, Debug, Default)]
pub struct Streak {
    pub(super) last_success: Option<Time>,
    pub(super) failures: Vec<Time>,
    pub(super) cancellations: Vec<Time>,
}

impl Streak {
    const LONGEST: usize = 1000;

    pub fn succeed(&mut self, at: Time) {
        self.last_success = self.last_success.max(Some(at));
        for times in [&mut self.failures, &mut self.cancellations] {
            times.retain(|time| *time > at);
            times.shrink_to_fit();
        }
    }

    pub fn fail(&mut self, at: Time) {
        if self.last_success < Some(at) {
            Self::insert(&mut self.failures, at);
        }
    }

    pub fn cancel(&mut self, at: Time) {
        if self.last_success < Some(at) {
            Self::insert(&mut self.cancellations, at);
        }
    }

    fn insert(times: &mut Vec<Time>, at: Time) {
        times.insert(times.partition_point(|time| *time < at), at);
        if times.len() > Self::LONGEST {
            // The first stays, as it tells when the trouble began.
            times.remove(1);
        }
    }

    /// The time of its first failure or cancellation.
    pub fn began(&self) -> Option<Time> {
        self.began_after(None)
    }

    pub fn began_after(&self, start: Option<Time>) -> Option<Time> {
        let first = |times: &[Time]| times.iter().copied().find(|time| Some(*time) > start);
        [first(&self.failures), first(&self.cancellations)]
            .into_iter()
            .flatten()
            .min()
    }

    /// Counts failures only, as Snowflake does when it decides to suspend.
    pub fn length_after(&self, start: Option<Time>) -> usize {
        Self::count_after(&self.failures, start)
    }

    pub fn cancellations_after(&self, start: Option<Time>) -> usize {
        Self::count_after(&self.cancellations, start)
    }

    fn count_after(times: &[Time], start: Option<Time>) -> usize {
        times.len() - times.partition_point(|time| Some(*time) <= start)
    }

    /// Its first failure, if that lies where successes were not read.
    pub fn unconfirmed_since(&self, whole_from: Time) -> Option<Time> {
        self.began().filter(|first| *first < whole_from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Span, keep_latest, median};

    #[test]
    fn streak_is_the_same_in_any_order() {
        for order in [[1, 2, 3, 4], [4, 3, 2, 1], [3, 1, 4, 2]] {
            let mut streak = Streak::default();
            for at in order {
                if at == 2 {
                    streak.succeed(Time(at))
                } else {
                    streak.fail(Time(at))
                }
            }
            assert_eq!(
                (
                    streak.length_after(None),
                    streak.length_after(Some(Time(3)))
                ),
                (2, 1)
            );
        }
    }

    #[test]
    fn long_streak_keeps_its_first_failure() {
        let mut streak = Streak::default();
        streak.succeed(Time(1));
        (3..3000).for_each(|at| streak.fail(Time(at)));
        assert_eq!(streak.began(), Some(Time(3)));
        streak.cancel(Time(2));
        assert_eq!(streak.began(), Some(Time(2)));
        streak.succeed(Time(3000));
        assert_eq!(streak.began(), None);
    }

    #[test]
    fn only_the_latest_are_kept() {
        let mut list = Vec::new();
        let dropped: Vec<_> = [5, 1, 9, 0, 7]
            .into_iter()
            .filter_map(|n| keep_latest(&mut list, n, 3, |n| *n))
            .collect();
        assert_eq!((list, dropped), (vec![5, 7, 9], vec![0, 1]));
    }

    #[test]
    fn median_of_an_even_count_is_between_the_middle_two() {
        assert_eq!(median([9, 1, 3, 5].map(Span)), Some(Span(4)));
        assert_eq!(median([]), None);
    }
}
