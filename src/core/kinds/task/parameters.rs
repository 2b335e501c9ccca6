//! Looks up after how many failures a task suspends itself.

use super::model::{FailureLimits, Task};
use super::runs::Runs;
use crate::base::ObjectName;
use crate::model::{Log, Snapshot};
use crate::query::{Error, LookupLimits, Polled, Source, look_up_some, numeric_parameters};
use crate::watch::Poll;

/// A graph goes by its root's limit, and the limit only matters while something in it fails.
pub(super) async fn look_up(
    poll: &Poll<'_>,
    limits: LookupLimits,
) -> Result<Polled<Snapshot>, Error> {
    let snapshot = poll.snapshot;
    let failing = snapshot
        .part::<Log<Runs>>()
        .summaries
        .iter()
        .filter(|(_, runs)| runs.streak.length_after(None) > 0);
    let roots = failing.map(|(name, _)| poll.lineage.root(name));
    let mut roots: Vec<ObjectName> = roots
        .filter(|root| snapshot.get::<Task>(root).is_some_and(Task::is_started))
        .cloned()
        .collect();
    roots.sort_unstable();
    roots.dedup();
    let ask = async |task: &ObjectName| read_failure_limit(poll.source, task).await;
    let polled = look_up_some(
        poll.source,
        &snapshot.part::<FailureLimits>().roots,
        &roots,
        limits,
        ask,
    )
    .await;
    Ok(polled.map(|roots| Snapshot::default().with_part(FailureLimits { roots })))
}

pub async fn read_failure_limit(source: &Source, task: &ObjectName) -> Result<Option<u32>, Error> {
    let [limit] = numeric_parameters(
        source,
        &format!("TASK {}", task.sql()),
        ["SUSPEND_TASK_AFTER_NUM_FAILURES"],
    )
    .await?;
    Ok(limit.and_then(|limit| limit.try_into().ok()))
}
