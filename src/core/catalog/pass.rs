//! What both halves of a pass over the catalog share. They change the catalog in place, so what they have read
//! stays if they fail or are dropped.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, stream};

use super::model::ChangedSchemas;
use crate::base::{ObjectName, Time};
use crate::kinds::task::model::Task;
use crate::model::{Object, Policy, Snapshot};
use crate::query::Source;

/// Enough to keep up 100 statements a second while each takes one.
pub(super) const MAX_AT_ONCE: usize = 100;

pub struct Pass<'a> {
    pub source: &'a Source,

    pub snapshot: &'a Snapshot,
    pub policy: &'a Policy,
    pub changes: &'a ChangedSchemas,
    pub statements_a_second: u32,
}

/// The tasks of one schema.
pub(super) struct SchemaTasks<'a> {
    pub(super) tasks: Vec<&'a ObjectName>,
    pub(super) fingerprint: u32,
}

impl Pass<'_> {
    pub(super) fn schemas(&self) -> BTreeMap<ObjectName, SchemaTasks<'_>> {
        let mut schemas = BTreeMap::<_, SchemaTasks<'_>>::new();
        for task in self
            .snapshot
            .objects::<Task>()
            .iter()
            .filter(|task| !self.policy.of(*task).ignore)
        {
            let listed = schemas
                .entry(task.name().schema_only())
                .or_insert(SchemaTasks {
                    tasks: Vec::new(),
                    fingerprint: 0,
                });
            listed.tasks.push(task.name());
            listed.fingerprint = fingerprint((listed.fingerprint, signs_of_change(task)));
        }
        schemas
    }

    /// Starts the statements at the pass's rate, without waiting for earlier ones. Their answers keep their order.
    pub(super) fn at_rate<T>(
        &self,
        statements: impl Iterator<Item = impl Future<Output = T>>,
    ) -> impl Stream<Item = T> {
        let gap = Duration::from_secs(1) / self.statements_a_second;
        let paced = stream::iter(statements)
            .then(move |statement| self.source.api.pause(gap).map(|()| statement));
        paced.buffered(MAX_AT_ONCE)
    }

    pub(super) async fn paced<T>(
        &self,
        statements: impl Iterator<Item = impl Future<Output = T>>,
    ) -> Vec<T> {
        self.at_rate(statements).collect().await
    }

    /// By Snowflake's clock, and never ahead of it.
    pub(super) fn now(&self) -> Time {
        self.source.answered_at().unwrap_or(self.snapshot.as_of)
    }
}

/// A task is suspended to be altered, and gets a new version when it is resumed. A run moves none of these.
fn signs_of_change(task: &Task) -> impl Hash {
    let times = [
        task.header.created_on,
        task.last_committed_on,
        task.last_suspended_on,
    ];
    (
        task.name().key(),
        &task.header.owner,
        times.map(|time| time.map(|time| time.0)),
        &task.code.body,
    )
}

/// It is stored, so it must not depend on a seed.
pub(super) fn fingerprint(value: impl Hash) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    value.hash(&mut hasher);
    hasher.finalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fingerprint_is_the_one_that_earlier_releases_stored() {
        let mut task = Task::default();
        task.header.name = ObjectName::new("D", "S", "T");
        assert_eq!(fingerprint(signs_of_change(&task)), 416_193_738);
    }
}
