//! What history says of failures, in the same terms for tasks and for dynamic tables.

use std::sync::Arc;

use foldhash::HashSet;

use crate::base::{ObjectName, Time};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::refreshes::{RefreshState, Refreshes};
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::model::{Failure, Log, Object, ObjectId, Snapshot, Streak};

/// A failed run or refresh that a read of history has brought.
#[derive(Clone, Debug, PartialEq)]
pub struct NewFailure {
    pub name: ObjectName,
    pub ended: Time,
    /// The object was not failing before.
    pub is_first: bool,
}

/// What one read of history has brought.
#[derive(Default)]
pub struct News {
    pub failures: Vec<NewFailure>,
    pub has_recovery: bool,
}

trait Outcomes {
    fn streak(&self) -> &Streak;

    /// When each of the latest failures ended, oldest first. A refresh that an input held up is no failure of its own.
    fn failures(&self) -> Vec<Time>;
}

impl Outcomes for Runs {
    fn streak(&self) -> &Streak {
        &self.streak
    }

    fn failures(&self) -> Vec<Time> {
        let failed = self.recent.iter().filter(|run| run.state.is_failure());
        failed
            .map(|run| run.ended().unwrap_or(run.scheduled))
            .collect()
    }
}

impl Outcomes for Refreshes {
    fn streak(&self) -> &Streak {
        &self.streak
    }

    fn failures(&self) -> Vec<Time> {
        let failed = (self.recent.iter())
            .filter(|refresh| refresh.state == RefreshState::Failed && !is_held_up(self));
        failed.map(|refresh| refresh.ended).collect()
    }
}

fn is_held_up(refreshes: &Refreshes) -> bool {
    let last_failure = refreshes.last_failure.as_deref();
    last_failure.is_some_and(Failure::is_from_upstream)
        || (refreshes.recent.last()).is_some_and(|last| last.state == RefreshState::UpstreamFailed)
}

impl News {
    pub fn between(before: &Snapshot, now: &Snapshot) -> Self {
        let mut news = Self::default();
        news.add::<Runs>(before.part(), now.part());
        news.add::<Refreshes>(before.part(), now.part());
        news
    }

    fn add<T: Outcomes>(&mut self, before: &Log<T>, now: &Log<T>) {
        // A first read, or one of more databases, brings a past that no sign could have told of.
        let Some(cursor) = before.cursor.as_ref() else {
            return;
        };
        for (name, summary) in &now.summaries {
            let old = before.summaries.get(name);
            let is_past = old.is_none() && cursor.read_only_for.is_some();
            if is_past || old.is_some_and(|old| Arc::ptr_eq(old, summary)) {
                continue;
            }
            let was_failing = old.is_some_and(|old| old.streak().began().is_some());
            self.has_recovery |= was_failing && summary.streak().began().is_none();
            let known = old.map(|old| old.failures()).unwrap_or_default();
            let new = summary.failures().into_iter();
            let new = new.filter(|ended| !known.contains(ended)).enumerate();
            self.failures.extend(new.map(|(place, ended)| NewFailure {
                name: name.clone(),
                ended,
                is_first: place == 0 && !was_failing,
            }));
        }
    }
}

/// What history says of an object, and of the tasks that must succeed before it runs.
#[derive(Default)]
pub struct Standing {
    /// The time of the latest failure or cancellation among them.
    pub last_failure: Option<Time>,
    /// The most failures in a row among them.
    pub streak: usize,
}

impl Standing {
    pub fn of(snapshot: &Snapshot, id: &ObjectId) -> Self {
        let mut standing = Self::default();
        if id.kind == DynamicTable::KIND {
            if let Some(refreshes) = snapshot.part::<Log<Refreshes>>().get(&id.name) {
                standing.add(refreshes.last_failure.as_deref(), &refreshes.streak);
            }
            return standing;
        }
        let (mut pending, mut visited) = (vec![&id.name], HashSet::default());
        while let Some(name) = pending.pop() {
            if let Some(runs) = snapshot.part::<Log<Runs>>().get(name) {
                standing.add(runs.last_failure.as_deref(), &runs.streak);
            }
            let parents = snapshot.get::<Task>(name).into_iter();
            let parents = parents.flat_map(|task| &task.predecessors);
            pending.extend(parents.filter(|parent| visited.insert(*parent)));
        }
        standing
    }

    fn add(&mut self, last_failure: Option<&Failure>, streak: &Streak) {
        self.last_failure = self.last_failure.max(last_failure.map(|it| it.at));
        self.streak = self.streak.max(streak.length_after(None));
    }
}

/// When the object's own latest failure ended, if it has not succeeded since.
pub fn unrecovered_failure(snapshot: &Snapshot, id: &ObjectId) -> Option<Time> {
    fn latest(summary: &impl Outcomes) -> Option<Time> {
        summary.streak().began()?;
        summary.failures().pop()
    }
    match id.kind == DynamicTable::KIND {
        true => latest(snapshot.part::<Log<Refreshes>>().get(&id.name)?),
        false => latest(snapshot.part::<Log<Runs>>().get(&id.name)?),
    }
}

/// The time up to which the history of the object's kind has been read.
pub fn read_to(snapshot: &Snapshot, id: &ObjectId) -> Option<Time> {
    match id.kind == DynamicTable::KIND {
        true => snapshot.part::<Log<Refreshes>>().as_of(),
        false => snapshot.part::<Log<Runs>>().as_of(),
    }
}
