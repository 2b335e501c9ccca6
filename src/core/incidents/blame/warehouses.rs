//! Resource monitors and warehouses that stop objects, or make them wait.

use std::collections::BTreeMap;

use super::verdicts::{Blame, FEWEST_ALIKE, Verdicts};
use crate::base::{ObjectName, Span, Time};
use crate::findings::Finding;
use crate::incidents::cause::Cause;
use crate::incidents::scene::Scene;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::resource_monitor::signals::RESOURCE_MONITOR_EXHAUSTED;
use crate::kinds::task::signals::TASK_QUEUE_DRIFT;
use crate::kinds::warehouse::model::Warehouse;
use crate::kinds::warehouse::signals::WAREHOUSE_UNUSABLE;
use crate::model::{Object, ObjectId, RunError};
use crate::registry;

/// A block that was there at the first poll is taken to be at most this old, unless the warehouse says more.
const OLDEST_UNSEEN_BLOCK: Span = Span::DAY;
/// A monitor's credits, and Frostwatch's own errors, show a block a little after it begins.
const SEEN_LATE_BY: Span = Span::minutes(5);

/// What keeps a warehouse from running, and since when.
#[derive(Clone)]
struct Stoppage {
    by: ObjectId,
    since: Time,
}

pub fn blame_blocks(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let own_finding: BTreeMap<&ObjectId, &Finding> = scene
        .findings
        .iter()
        .filter(|finding| {
            [RESOURCE_MONITOR_EXHAUSTED, WAREHOUSE_UNUSABLE].contains(&finding.signal)
        })
        .map(|finding| (&finding.id, finding))
        .collect();
    let mut blocks = blocks_in_errors(scene);
    let mut stopped = BTreeMap::<ObjectId, Vec<usize>>::new();
    for root in scene.roots() {
        let (finding, warehouse) = (&scene.findings[root], scene.warehouse(root));
        let mut block = || {
            let known = blocks.entry(warehouse?).or_default();
            if known.is_none() {
                *known = block_in_listings(scene, &own_finding, warehouse?);
            }
            known.clone()
        };
        let by = match &scene.errors[root] {
            _ if own_finding.contains_key(&finding.id) => Some(finding.id.clone()),
            Some(RunError::QuotaSpent { monitor, .. }) => monitor
                .as_deref()
                .map(in_account::<ResourceMonitor>)
                .or_else(|| block().map(|block| block.by)),
            Some(RunError::WarehouseSuspended(name) | RunError::WarehouseMissing(name)) => {
                name.as_deref().or(warehouse).map(in_account::<Warehouse>)
            }
            // The error of a task whose warehouse was dropped is not documented.
            Some(RunError::Other(words))
                if words.contains("warehouse") && !words.contains("timeout") =>
            {
                block().map(|block| block.by)
            }
            Some(_) => None,
            None => block()
                .filter(|block| stopped_after(scene, finding, block.since))
                .map(|block| block.by),
        };
        if let Some(by) = by {
            stopped.entry(by).or_default().push(root);
        }
    }
    for (by, roots) in stopped {
        let blame = match (own_finding.get(&by), by.kind) {
            (Some(finding), kind) => Blame::new(
                Cause::of(finding),
                format!(
                    "The {} {} {}",
                    kind.in_words(),
                    by.name,
                    finding.signal.summary
                ),
                finding.fix.clone(),
            ),
            (None, ResourceMonitor::KIND) => spent_quota(scene, &by.name),
            (None, _) => unusable(
                &by.name,
                roots.iter().any(|root| {
                    matches!(scene.errors[*root], Some(RunError::WarehouseSuspended(_)))
                }),
            ),
        };
        verdicts.give(roots, blame);
    }
}

fn in_account<T: Object>(name: &str) -> ObjectId {
    ObjectId::new(T::KIND, &ObjectName::in_account(name))
}

/// Few roles can see a monitor, and a spent one can stop Frostwatch from reading any other object's error.
fn blocks_in_errors<'a>(scene: &'a Scene<'_>) -> BTreeMap<&'a str, Option<Stoppage>> {
    let mut blocks = BTreeMap::<&str, Option<Stoppage>>::new();
    for (finding, error) in scene.findings.iter().zip(&scene.errors) {
        let Some(RunError::QuotaSpent {
            monitor: Some(monitor),
            warehouse: Some(warehouse),
        }) = error
        else {
            continue;
        };
        let by = in_account::<ResourceMonitor>(monitor);
        // A task that gave up keeps its last error after the quota is raised.
        let is_over = scene
            .context
            .snapshot
            .get::<ResourceMonitor>(&by.name)
            .is_some_and(|monitor| !monitor.is_stopped());
        if !is_over && !finding.signal.is_suspension() {
            let block = blocks
                .entry(warehouse)
                .or_default()
                .get_or_insert(Stoppage {
                    by,
                    since: finding.started_at(),
                });
            block.since = block.since.min(finding.started_at());
        }
    }
    blocks
}

fn block_in_listings(
    scene: &Scene<'_>,
    own_finding: &BTreeMap<&ObjectId, &Finding>,
    warehouse: &str,
) -> Option<Stoppage> {
    let (snapshot, id) = (scene.context.snapshot, in_account::<Warehouse>(warehouse));
    let listed = snapshot.get::<Warehouse>(&id.name);
    let stops_it = |finding: &&&Finding| match snapshot.get::<ResourceMonitor>(&finding.id.name) {
        Some(monitor) if finding.id.kind == ResourceMonitor::KIND => {
            monitor.governs(snapshot, warehouse)
        }
        _ => finding.id == id,
    };
    let Some(finding) = own_finding.values().find(stops_it) else {
        let since = scene.was_dropped(&id).filter(|_| listed.is_none())?.after;
        return Some(Stoppage { by: id, since });
    };
    let since = finding
        .evidence
        .began
        .or(listed.and_then(Warehouse::idle_since));
    Some(Stoppage {
        by: finding.id.clone(),
        since: since.unwrap_or(finding.since - OLDEST_UNSEEN_BLOCK),
    })
}

/// With no error to go by, a block holds whatever stops by itself after it begins.
fn stopped_after(scene: &Scene<'_>, finding: &Finding, block: Time) -> bool {
    let suspension = registry::suspension(scene.context, &finding.id);
    (finding.signal.stops_data() || finding.signal.is_suspension())
        && finding.started_at() >= block - SEEN_LATE_BY
        && !suspension.is_some_and(|suspension| suspension.is_by_a_person)
}

fn spent_quota(scene: &Scene<'_>, name: &ObjectName) -> Blame {
    let cause = Cause::object(ResourceMonitor::KIND, name);
    if scene
        .context
        .snapshot
        .get::<ResourceMonitor>(name)
        .is_some_and(|monitor| !monitor.is_stopped())
    {
        return Blame::new(
            cause,
            format!("The resource monitor {name} stopped its warehouses, and has credits again"),
            String::new(),
        );
    }
    let advice = format!(
        "-- As ACCOUNTADMIN, raise the quota, unless it has been raised or has reset:\n\
         ALTER RESOURCE MONITOR {name} SET CREDIT_QUOTA = <more than now>;"
    );
    Blame::new(
        cause,
        format!(
            "The resource monitor {name} {}",
            RESOURCE_MONITOR_EXHAUSTED.summary
        ),
        advice,
    )
}

fn unusable(name: &ObjectName, is_suspended: bool) -> Blame {
    let (what, advice) = match is_suspended {
        true => (
            "is suspended, and does not resume by itself",
            format!("ALTER WAREHOUSE {name} SET AUTO_RESUME = TRUE;"),
        ),
        false => (
            "is gone, or cannot be used",
            format!(
                "-- If it exists, check that the owners of these objects have USAGE on it.\n\
                 -- If not, create it again with its grants, or give them another.\n\
                 SHOW GRANTS ON WAREHOUSE {name};"
            ),
        ),
    };
    Blame::new(
        Cause::object(Warehouse::KIND, name),
        format!("The warehouse {name} {what}"),
        advice,
    )
}

pub fn blame_queues(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let mut queueing = BTreeMap::<&str, Vec<usize>>::new();
    for root in verdicts.unexplained(scene) {
        let finding = &scene.findings[root];
        let Some(warehouse) = scene
            .warehouse(root)
            .filter(|_| scene.errors[root].is_none())
        else {
            continue;
        };
        let waits_to_start =
            finding.any_signal(|signal| signal == TASK_QUEUE_DRIFT) && !finding.signal.stops_data();
        // A refresh's wait is not known, so lag counts only while statements are seen to queue there.
        let has_a_queue = || {
            Warehouse::named(scene.context.snapshot, warehouse)
                .is_some_and(|listed| listed.queued > Some(0))
        };
        if waits_to_start || (finding.signal == DYNAMIC_TABLE_LAG && has_a_queue()) {
            queueing.entry(warehouse).or_default().push(root);
        }
    }
    for (warehouse, roots) in queueing
        .into_iter()
        .filter(|(_, roots)| roots.len() >= FEWEST_ALIKE)
    {
        let name = ObjectName::in_account(warehouse);
        let advice = format!(
            "-- Move work off it, or let it add clusters (Enterprise Edition):\n\
             ALTER WAREHOUSE {name} SET MAX_CLUSTER_COUNT = <more than now>;"
        );
        let cause = Cause {
            detail: "queue".to_owned(),
            ..Cause::object(Warehouse::KIND, &name)
        };
        verdicts.give(
            roots,
            Blame::new(
                cause,
                format!("Runs queue for the warehouse {name}"),
                advice,
            ),
        );
    }
}
