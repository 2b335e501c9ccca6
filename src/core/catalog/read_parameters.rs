//! The second and long half of a pass: the parameters of every task.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::StreamExt;

use super::model::{Catalog, Stamp, TaskParameters};
use super::pass::{Pass, SchemaTasks};
use crate::base::ObjectName;
use crate::kinds::task::model::Task;
use crate::kinds::task::parameters::read_failure_limit;
use crate::query::unless_refused;

/// Reads the parameters of every task in the schemas that are due.
/// `progress` gets the catalog as it stands, how many tasks are done, and how many were due.
pub async fn read_task_parameters(
    pass: &Pass<'_>,
    catalog: &mut Catalog,
    mut progress: impl FnMut(&Catalog, usize, usize),
) -> Result<(), String> {
    let mut listed = pass.schemas();
    let is_current = |schema: &ObjectName| pass.snapshot.objects::<Task>().is_current(schema);
    catalog
        .schemas
        .retain(|schema, _| listed.contains_key(schema) || !is_current(schema));
    let holds = |catalog: &Catalog,
                 schema: &ObjectName,
                 known: &TaskParameters,
                 listed: &SchemaTasks<'_>| {
        catalog.still_holds(schema, known.stamp, listed.fingerprint, pass.changes)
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
    let read_at = pass.now();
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
    let ask = async |task| (task, read_failure_limit(pass.source, task).await);
    let mut limits = std::pin::pin!(pass.at_rate(tasks.into_iter().map(ask)));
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
            let limit =
                unless_refused(limit).map_err(|error| format!("parameters of {task}: {error}"))?;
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
