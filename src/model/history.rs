//! What only a warehouse can tell. It costs credits to read, so all of it is kept across restarts.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{ObjectName, Readings, Refreshes, Runs, Span, Time};
use crate::sql::Input;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    pub runs: Arc<Log<Runs>>,
    pub refreshes: Arc<Log<Refreshes>>,
    pub graph: Arc<Graph>,
    pub loads: Arc<Loads>,
    pub freshness: Arc<Readings>,
}

/// One summary an object, and where reading goes on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log<T> {
    /// `None` before the first read.
    pub cursor: Option<Cursor>,
    pub summaries: HashMap<ObjectName, Arc<T>>,
}

impl<T> Log<T> {
    pub fn get(&self, name: &ObjectName) -> Option<&T> {
        self.summaries.get(name).map(Arc::as_ref)
    }

    pub fn as_of(&self) -> Option<Time> {
        self.cursor.as_ref().map(|cursor| cursor.read_to)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub at: Time,
    pub error: String,
    pub query_id: Option<String>,
}

impl Failure {
    pub fn keep_later(kept: &mut Option<Box<Self>>, other: Option<Box<Self>>) {
        if other
            .as_ref()
            .is_some_and(|other| kept.as_ref().is_none_or(|kept| kept.at <= other.at))
        {
            *kept = other;
        }
    }
}

/// The failures since the last success. Outcomes can arrive in any order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Streak {
    last_success: Option<Time>,
    failures: Vec<Time>,
}

impl Streak {
    const LONGEST: usize = 1000;

    pub fn succeed(&mut self, at: Time) {
        self.last_success = self.last_success.max(Some(at));
        self.failures.retain(|failure| *failure > at);
        self.failures.shrink_to_fit();
    }

    pub fn fail(&mut self, at: Time) {
        if self.last_success < Some(at) {
            self.failures
                .insert(self.failures.partition_point(|failure| *failure < at), at);
            if self.failures.len() > Self::LONGEST {
                self.failures.remove(0);
            }
        }
    }

    pub fn length_after(&self, start: Option<Time>) -> usize {
        self.failures.len()
            - self
                .failures
                .partition_point(|failure| Some(*failure) <= start)
    }

    /// Its first failure, if that lies where successes were not read.
    pub fn unconfirmed_since(&self, whole_from: Time) -> Option<Time> {
        self.failures
            .first()
            .copied()
            .filter(|first| *first < whole_from)
    }
}

pub fn median(spans: impl IntoIterator<Item = Span>) -> Option<Span> {
    let mut spans: Vec<Span> = spans.into_iter().collect();
    spans.sort_unstable();
    let upper = *spans.get(spans.len() / 2)?;
    Some((spans[(spans.len() - 1) / 2] + upper) / 2)
}

/// Puts `item` in its place in a sorted list of the latest `capacity` items, and gives the one that falls out.
pub(super) fn keep_latest<T, K: Ord>(
    list: &mut Vec<T>,
    item: T,
    capacity: usize,
    key: impl Fn(&T) -> K,
) -> Option<T> {
    let place = list.partition_point(|kept| key(kept) <= key(&item));
    if list.len() < capacity {
        list.reserve_exact(1);
        list.insert(place, item);
        None
    } else if place == 0 {
        Some(item)
    } else {
        list[..place].rotate_left(1);
        Some(std::mem::replace(&mut list[place - 1], item))
    }
}

/// Snowflake's own description of the dynamic tables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    pub as_of: Time,
    pub tables: HashMap<ObjectName, GraphEntry>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GraphEntry {
    pub inputs: Option<Vec<Input>>,
    /// Why it is suspended, while it is.
    pub reason_code: Option<String>,
}

/// The pipes whose files failed to load lately.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loads {
    pub pipes: HashMap<ObjectName, LoadErrors>,
    /// By table: why its loads could not be read when it was last its turn, unless that was for want of a grant.
    pub problems: BTreeMap<ObjectName, String>,
    /// By table: the error, if it was.
    #[serde(default)]
    pub denied: BTreeMap<ObjectName, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoadErrors {
    pub read_at: Time,
    pub files: u64,
    pub last_at: Time,
    pub last_file: String,
    pub error: String,
}

#[cfg(test)]
mod tests {
    use super::*;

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
