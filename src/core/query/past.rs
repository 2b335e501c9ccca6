//! Keeps what a replay needs from a first read of history: the failures that came to an end, and the runs that ended them.
//!
//! History comes newest first, and a replay needs it oldest first, so these rows cannot be folded as they arrive.
//! They are thinned out after each batch, and only live until the replay has run.

use foldhash::{HashMap, HashSet};
use futures_util::StreamExt;

use super::walk::{HistoryRow, TimeRange, Walk};
use crate::base::{ObjectName, Span, Time};
use crate::model::Failure;

/// No rule looks at more of the successes that follow a failure.
const SUCCESSES_KEPT: usize = 10;
/// In the stretch where only failures were read, each object that failed takes a statement of its own.
const MAX_LOOKUPS: usize = 40;
const LOOKUPS_AT_ONCE: usize = 4;

pub trait Replayable: HistoryRow {
    /// A run or a refresh.
    type Attempt;

    /// `None` unless it has succeeded, failed or been cancelled.
    fn past_row(&self) -> Option<PastRow<Self::Attempt>>;
    /// The arguments that narrow a call to one object, each after a comma.
    fn only(name: &ObjectName) -> String;
}

#[derive(Clone, Debug)]
pub struct PastRow<T> {
    pub ended: Time,
    pub attempt: T,
    /// `None` for a success.
    pub failure: Option<Box<Failure>>,
}

#[derive(Clone, Debug)]
pub struct Past<T> {
    /// Each object's rows, in the order in which they ended.
    pub rows: HashMap<ObjectName, Vec<PastRow<T>>>,
    /// How many objects have failures that are not among the rows, as their successes could not be read.
    pub left_out: usize,
    /// The objects whose latest rows are failures.
    failing: HashSet<ObjectName>,
    /// In the stretch where only failures were read: how many each object has, and the time of its first.
    early_failures: HashMap<ObjectName, (usize, Time)>,
}

impl<T> Default for Past<T> {
    fn default() -> Self {
        Self {
            rows: HashMap::default(),
            left_out: 0,
            failing: HashSet::default(),
            early_failures: HashMap::default(),
        }
    }
}

impl<T> Past<T> {
    /// Takes a batch that is older than all before it.
    pub(super) fn add<R: Replayable<Attempt = T>>(&mut self, batch: &[R]) {
        let mut by_object = HashMap::<&ObjectName, Vec<_>>::default();
        for row in batch {
            by_object
                .entry(row.name())
                .or_default()
                .extend(row.past_row());
        }
        for (name, rows) in by_object {
            self.add_earlier(name, rows);
        }
    }

    pub(crate) fn add_earlier(&mut self, name: &ObjectName, mut rows: Vec<PastRow<T>>) {
        rows.extend(self.rows.remove(name).into_iter().flatten());
        rows.sort_by_key(|row| row.ended);
        // Failures with no success after them are not past: the poll itself reports those.
        while rows.pop_if(|row| row.failure.is_some()).is_some() {
            self.failing.insert(name.clone());
        }
        // The first successes stay too, as an earlier batch may bring the failure that they follow.
        let mut successes = 0;
        rows.retain(|row| {
            successes = if row.failure.is_some() {
                0
            } else {
                successes + 1
            };
            successes <= SUCCESSES_KEPT
        });
        if !rows.is_empty() {
            rows.shrink_to_fit();
            self.rows.insert(name.clone(), rows);
        }
    }

    /// Takes failures from the stretch whose other rows were not read.
    pub(super) fn add_early_failures<R: HistoryRow>(&mut self, batch: &[R]) {
        for row in batch {
            let entry = self.early_failures.entry(row.name().clone());
            let (count, first) = entry.or_insert((0, row.at()));
            (*count, *first) = (*count + 1, row.at().min(*first));
        }
    }

    /// Reads how the early failures ended, and forgets the objects that never failed.
    pub(super) async fn finish<R: Replayable<Attempt = T>>(
        &mut self,
        walk: &Walk<'_>,
        whole_from: Time,
    ) {
        let mut wanted = Vec::from_iter(std::mem::take(&mut self.early_failures));
        let failing = std::mem::take(&mut self.failing);
        wanted.retain(|(name, _)| {
            let may_have_recovered = self.rows.contains_key(name) || !failing.contains(name);
            may_have_recovered && walk.names.binary_search(name).is_ok()
        });
        // Those that failed most come first.
        wanted.sort_by(|(a, (of_a, _)), (b, (of_b, _))| (of_b, a).cmp(&(of_a, b)));
        self.left_out = wanted.len();
        wanted.truncate(MAX_LOOKUPS);
        let mut lookups = futures_util::stream::iter(wanted)
            .map(|(name, (_, first))| {
                look_up::<R>(walk, name, TimeRange(first, whole_from - Span(1)))
            })
            .buffer_unordered(LOOKUPS_AT_ONCE);
        while let Some(found) = lookups.next().await {
            if let Some((name, rows)) = found {
                self.left_out -= 1;
                self.add_earlier(&name, rows);
            }
        }
        self.rows
            .retain(|_, rows| rows.iter().any(|row| row.failure.is_some()));
        self.rows.shrink_to_fit();
    }
}

/// A replay is an extra, so a failure here fails no collector.
async fn look_up<R: Replayable>(
    walk: &Walk<'_>,
    name: ObjectName,
    range: TimeRange,
) -> Option<(ObjectName, Vec<PastRow<R::Attempt>>)> {
    let (arguments, mut rows) = (R::only(&name), Vec::new());
    let one_object = Walk {
        arguments: &arguments,
        names: &[],
        ..*walk
    };
    let keep = |batch: Vec<R>| {
        let own = batch.iter().filter(|row| *row.name() == name);
        rows.extend(own.filter_map(R::past_row));
    };
    match one_object.run(range, usize::MAX, keep).await {
        Ok(_) => Some((name, rows)),
        Err(error) => {
            tracing::warn!(object = ?name.to_string(), %error, "its earlier failures are left out of the replay");
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_past_failures_and_the_first_successes_after_them_are_kept() {
        let name = ObjectName::new("D", "S", "T");
        let mut past = Past::default();
        for batch in (0..10).rev() {
            let row = |at: i64| PastRow {
                ended: Time(at),
                attempt: (),
                failure: (at == 4999 || at >= 8500).then(Box::default),
            };
            past.add_earlier(
                &name,
                (batch * 1000..batch * 1000 + 1000).map(row).collect(),
            );
        }
        let kept = past.rows[&name].iter().map(|row| row.ended.0);
        assert_eq!(
            Vec::from_iter(kept),
            Vec::from_iter((0..10).chain(4999..5010))
        );
    }
}
