//! The catalog: task parameters, procedures and views, read again only where they may have changed.
//!
//! A pass has two halves, [`Pass::definitions`] and [`Pass::parameters`], so that lineage need not wait for the
//! long one. Both change the catalog in place, and what they have read stays if they fail or are dropped.

pub mod changes;
mod procedures;
#[cfg(test)]
mod tests;
mod views;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, stream};

use super::{Source, parameters};
use crate::clock::Clock;
use crate::model::{
    Catalog, Changes, Kind, Object, ObjectName, Policy, Snapshot, Stamp, Task, TaskParameters,
    Time, schema_of,
};
use crate::snowflake::Error;

/// Procedures are read this many at a time.
const AT_ONCE: usize = 100;
/// Enough to keep up 100 statements a second while each takes one.
const MOST_AT_ONCE: usize = 100;

pub struct Pass<'a> {
    pub source: &'a Source,
    pub clock: &'a Clock,
    pub snapshot: &'a Snapshot,
    pub policy: &'a Policy,
    pub changes: &'a Changes,
    pub statements_a_second: u32,
}

/// The tasks of one schema.
struct Listed<'a> {
    tasks: Vec<&'a ObjectName>,
    fingerprint: u32,
}

impl Pass<'_> {
    /// Reads what lineage needs. `checked` are the tables that have a freshness check.
    pub async fn definitions(
        &self,
        catalog: &mut Catalog,
        checked: BTreeSet<ObjectName>,
    ) -> Result<(), String> {
        catalog.start_full_pass_if_due(self.now());
        let procedures = procedures::refresh(self, catalog)
            .await
            .map_err(|error| format!("procedures: {error}"));
        let views = views::refresh(self, catalog, checked)
            .await
            .map_err(|error| format!("views: {error}"));
        procedures.and(views)
    }

    /// Reads the parameters of every task in the schemas that are due.
    /// `progress` gets the catalog as it stands, how many tasks are done, and how many were due.
    pub async fn parameters(
        &self,
        catalog: &mut Catalog,
        mut progress: impl FnMut(&Catalog, usize, usize),
    ) -> Result<(), String> {
        let mut listed = self.schemas();
        let is_current = |schema: &ObjectName| self.snapshot.tasks.is_current(schema);
        catalog
            .schemas
            .retain(|schema, _| listed.contains_key(schema) || !is_current(schema));
        let holds = |catalog: &Catalog,
                     schema: &ObjectName,
                     known: &TaskParameters,
                     listed: &Listed<'_>| {
            catalog.still_holds(schema, known.stamp, listed.fingerprint, self.changes)
        };
        listed.retain(|schema, listed| {
            is_current(schema)
                && !catalog
                    .schemas
                    .get(schema)
                    .is_some_and(|known| holds(catalog, schema, known, listed))
        });
        catalog.draft = catalog.draft.take().filter(|(schema, draft)| {
            listed
                .get(schema)
                .is_some_and(|listed| holds(catalog, schema, draft, listed))
        });
        let resumed = catalog
            .draft
            .as_ref()
            .and_then(|(schema, _)| listed.remove_entry(schema));
        let due: Vec<_> = resumed.into_iter().chain(listed).collect();
        let total = due.iter().map(|(_, listed)| listed.tasks.len()).sum();
        let mut done = catalog
            .draft
            .as_ref()
            .map_or(0, |(_, draft)| draft.failure_limits.len());
        let read_at = self.now();
        let is_drafted = |task: &ObjectName| {
            catalog
                .draft
                .as_ref()
                .is_some_and(|(_, draft)| draft.failure_limits.contains_key(task))
        };
        let tasks: Vec<&ObjectName> = due
            .iter()
            .flat_map(|(_, listed)| &listed.tasks)
            .copied()
            .filter(|task| !is_drafted(task))
            .collect();
        // One stream for all schemas, so that small ones do not each wait for a round trip.
        let ask = async |task| (task, parameters::failure_limit(self.source, task).await);
        let mut limits = std::pin::pin!(self.at_rate(tasks.into_iter().map(ask)));
        for (schema, listed) in due {
            let stamp = Stamp {
                fingerprint: listed.fingerprint,
                read_at,
            };
            let blank = || {
                (
                    schema.clone(),
                    TaskParameters {
                        stamp,
                        failure_limits: BTreeMap::new(),
                    },
                )
            };
            let drafted = catalog
                .draft
                .get_or_insert_with(blank)
                .1
                .failure_limits
                .len();
            let mut of_schema = limits
                .as_mut()
                .take(listed.tasks.len().saturating_sub(drafted));
            while let Some((task, limit)) = of_schema.next().await {
                let limit = unless_refused(limit)
                    .map_err(|error| format!("parameters of {task}: {error}"))?;
                let (_, draft) = catalog.draft.get_or_insert_with(blank);
                draft.failure_limits.insert(task.clone(), limit.flatten());
                done += 1;
                progress(catalog, done, total);
            }
            catalog.schemas.extend(
                catalog
                    .draft
                    .take()
                    .map(|(schema, whole)| (schema, Arc::new(whole))),
            );
        }
        Ok(())
    }

    fn schemas(&self) -> BTreeMap<ObjectName, Listed<'_>> {
        let mut schemas = BTreeMap::<_, Listed<'_>>::new();
        for task in self
            .snapshot
            .tasks
            .iter()
            .filter(|task| !self.policy.ignores(Kind::Task, task.name()))
        {
            let listed = schemas.entry(schema_of(task.name())).or_insert(Listed {
                tasks: Vec::new(),
                fingerprint: 0,
            });
            listed.tasks.push(task.name());
            listed.fingerprint = fingerprint((listed.fingerprint, signs_of_change(task)));
        }
        schemas
    }

    /// Starts the statements at the pass's rate, without waiting for earlier ones. Their answers keep their order.
    fn at_rate<T>(
        &self,
        statements: impl Iterator<Item = impl Future<Output = T>>,
    ) -> impl Stream<Item = T> {
        let gap = Duration::from_secs(1) / self.statements_a_second;
        let paced = stream::iter(statements)
            .then(move |statement| self.clock.pause(gap).map(|()| statement));
        paced.buffered(MOST_AT_ONCE)
    }

    async fn paced<T>(&self, statements: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
        self.at_rate(statements).collect().await
    }

    /// By Snowflake's clock, and never ahead of it.
    fn now(&self) -> Time {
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
fn fingerprint(value: impl Hash) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    value.hash(&mut hasher);
    hasher.finalize()
}

/// What the role may not read is unknown, and no failure.
pub fn unless_refused<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(error) if error.is_refusal() => Ok(None),
        answer => answer.map(Some),
    }
}
