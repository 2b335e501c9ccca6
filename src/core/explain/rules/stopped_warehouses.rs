//! Resource monitors and warehouses that keep objects from running.

use std::collections::BTreeMap;

use crate::base::{ObjectName, Span, Time, some_of};
use crate::explain::cause::{Cause, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::faults::Fault;
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::resource_monitor::signals::RESOURCE_MONITOR_EXHAUSTED;
use crate::kinds::warehouse::model::Warehouse;
use crate::kinds::warehouse::signals::WAREHOUSE_UNUSABLE;
use crate::model::{Object, ObjectId, RunError};
use crate::signals::{Fix, sql};

pub const WHY: &str = "Its warehouse is stopped.";

/// A block that was there at the first poll is taken to be at most this old, unless the warehouse says more.
const OLDEST_UNSEEN_BLOCK: Span = Span::DAY;
/// A monitor's credits, and Frostwatch's own errors, show a block a little after it begins.
const SEEN_LATE_BY: Span = Span::minutes(5);
/// A monitor that shows more of its limit as used may be spent already.
const CLEARLY_UNSPENT: f64 = 0.9;
const MAX_NAMED: usize = 5;

/// What keeps a warehouse from running, and since when.
#[derive(Clone)]
struct Block {
    by: ObjectId,
    since: Time,
}

struct Search<'a, 'poll> {
    faults: &'a Inquiry<'poll>,
    /// The monitors and warehouses that SHOW reports as stopped. Monitors come first.
    stopped: BTreeMap<&'a ObjectId, &'a Fault>,
    /// By warehouse, as far as they have been looked for.
    blocks: BTreeMap<&'a str, Option<Block>>,
}

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let all = faults.indexes().map(|index| faults.get(index));
    let stopped =
        all.filter(|it| [RESOURCE_MONITOR_EXHAUSTED, WAREHOUSE_UNUSABLE].contains(&it.signal()));
    let mut search = Search {
        faults,
        stopped: stopped.map(|fault| (fault.object(), fault)).collect(),
        blocks: BTreeMap::new(),
    };
    search.add_blocks_in_errors();
    let mut by_cause = BTreeMap::<ObjectId, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        if let Some(by) = search.what_stops(root) {
            by_cause.entry(by).or_default().push(root);
        }
    }
    for (by, roots) in by_cause {
        let shared = match (search.stopped.get(&by), by.kind) {
            (Some(own), kind) => SharedCause::new(
                Cause::of(own),
                format!(
                    "The {} {} {}",
                    kind.in_words(),
                    by.name,
                    own.signal().summary
                ),
                own.latest.fix.clone(),
            ),
            (None, ResourceMonitor::KIND) => spent_quota(faults, &by.name, &roots),
            (None, _) => unusable(faults, &by.name, &roots),
        };
        links.share(roots, shared);
    }
}

fn in_account<T: Object>(name: &str) -> ObjectId {
    ObjectId::new(T::KIND, &ObjectName::in_account(name))
}

impl<'a> Search<'a, '_> {
    fn what_stops(&mut self, root: FaultIndex) -> Option<ObjectId> {
        let (fault, warehouse) = (self.faults.get(root), self.faults.warehouse(root));
        if self.stopped.contains_key(fault.object()) {
            return Some(
                self.disabled_by(fault.object())
                    .unwrap_or(fault.object())
                    .clone(),
            );
        }
        match self.faults.error(root) {
            Some(RunError::QuotaSpent {
                monitor,
                warehouse: named,
            }) => self.monitor_of(monitor.as_deref(), named.as_deref().or(warehouse)),
            Some(RunError::WarehouseSuspended(name) | RunError::WarehouseMissing(name)) => {
                let id = in_account::<Warehouse>(name.as_deref().or(warehouse)?);
                Some(self.disabled_by(&id).unwrap_or(&id).clone())
            }
            // The error of a task whose warehouse was dropped is not documented.
            Some(RunError::Other(words)) if words.contains("warehouse") => {
                Some(self.block_of(warehouse?)?.by)
            }
            Some(_) => None,
            // With no error to go by, a block holds whatever stops by itself after it begins.
            None => {
                let stopped_itself = (fault.stops_data() || fault.facts().suspension.is_some())
                    && !fault.is_suspended_by_a_person();
                let block = self.block_of(warehouse.filter(|_| stopped_itself)?)?;
                (fault.started_at() >= block.since - SEEN_LATE_BY).then_some(block.by)
            }
        }
    }

    fn spent_monitor_over(&self, warehouse: &str) -> Option<&'a Fault> {
        let snapshot = self.faults.context.snapshot;
        let governs = |fault: &&Fault| {
            let monitor = snapshot.get::<ResourceMonitor>(&fault.object().name);
            fault.object().kind == ResourceMonitor::KIND
                && monitor.is_some_and(|it| it.governs(snapshot, warehouse))
        };
        self.stopped.values().copied().find(governs)
    }

    /// A spent monitor disables an adaptive warehouse, and enables it again by itself.
    fn disabled_by(&self, id: &ObjectId) -> Option<&'a ObjectId> {
        let warehouse = self.faults.context.snapshot.get::<Warehouse>(&id.name);
        let warehouse = warehouse.filter(|it| id.kind == Warehouse::KIND && it.is_disabled)?;
        Some(self.spent_monitor_over(warehouse.name().name())?.object())
    }

    /// The error can have a placeholder for the monitor. If SHOW names none either, the warehouse stands for it.
    fn monitor_of(&self, named: Option<&str>, warehouse: Option<&str>) -> Option<ObjectId> {
        if let Some(monitor) = named {
            return Some(in_account::<ResourceMonitor>(monitor));
        }
        let spent = self
            .spent_monitor_over(warehouse?)
            .map(|fault| fault.object().clone());
        let listed = Warehouse::named(self.faults.context.snapshot, warehouse?);
        let own = listed.and_then(|it| {
            Some(ObjectId::new(
                ResourceMonitor::KIND,
                it.resource_monitor.as_ref()?,
            ))
        });
        spent.or(own).or(warehouse.map(in_account::<Warehouse>))
    }

    /// Few roles can see a monitor, and a spent one can stop Frostwatch from reading any other object's error.
    fn add_blocks_in_errors(&mut self) {
        let faults = self.faults;
        for index in faults.indexes() {
            let fault = &faults[index];
            // A task that gave up keeps its last error after the quota is raised.
            let is_old = fault.facts().suspension.is_some()
                || fault.latest.is_unproven
                || fault.left_behind.is_some();
            if let Some(RunError::QuotaSpent {
                monitor,
                warehouse: Some(warehouse),
            }) = faults.error(index)
                && let Some(by) = self.monitor_of(monitor.as_deref(), Some(warehouse))
                && !is_old
                && !has_credits(faults, &by.name)
            {
                let since = fault.started_at();
                let block = self
                    .blocks
                    .entry(warehouse)
                    .or_default()
                    .get_or_insert(Block { by, since });
                block.since = block.since.min(since);
            }
        }
    }

    fn block_of(&mut self, warehouse: &'a str) -> Option<Block> {
        if !self.blocks.contains_key(warehouse) {
            let block = self.block_in_listings(warehouse);
            self.blocks.insert(warehouse, block);
        }
        self.blocks[warehouse].clone()
    }

    fn block_in_listings(&self, warehouse: &str) -> Option<Block> {
        let id = in_account::<Warehouse>(warehouse);
        let listed = self.faults.context.snapshot.get::<Warehouse>(&id.name);
        let Some(fault) = self
            .spent_monitor_over(warehouse)
            .or(self.stopped.get(&id).copied())
        else {
            let since = self
                .faults
                .was_dropped(&id)
                .filter(|_| listed.is_none())?
                .after;
            return Some(Block { by: id, since });
        };
        let since = fault
            .facts()
            .began
            .or(listed.and_then(Warehouse::idle_since));
        Some(Block {
            by: fault.object().clone(),
            since: since.unwrap_or(fault.latest.since - OLDEST_UNSEEN_BLOCK),
        })
    }
}

fn has_credits(faults: &Inquiry<'_>, monitor: &ObjectName) -> bool {
    let monitor = faults.context.snapshot.get::<ResourceMonitor>(monitor);
    monitor.is_some_and(|it| {
        let credits = it.used.zip(it.limit());
        !it.is_stopped() && credits.is_none_or(|(used, limit)| used < limit * CLEARLY_UNSPENT)
    })
}

fn spent_quota(faults: &Inquiry<'_>, name: &ObjectName, roots: &[FaultIndex]) -> SharedCause {
    let cause = Cause::object(ResourceMonitor::KIND, name);
    if has_credits(faults, name) {
        let summary =
            format!("The resource monitor {name} stopped its warehouses, and has credits again");
        return SharedCause::new(cause, summary, Fix::default()).repaired_when(Repair::Seen);
    }
    let warehouse = |root: &FaultIndex| match faults.error(*root) {
        Some(RunError::QuotaSpent {
            warehouse: Some(warehouse),
            ..
        }) => Some(warehouse.as_str()),
        _ => faults.warehouse(*root),
    };
    let warehouses = std::collections::BTreeSet::from_iter(roots.iter().filter_map(warehouse));
    let stops = match some_of(&Vec::from_iter(warehouses), MAX_NAMED) {
        names if names.is_empty() => "its warehouses".to_owned(),
        names => names,
    };
    let advice =
        Fix::advice("As ACCOUNTADMIN, raise the quota, unless it has been raised or has reset:")
            .run(sql!(
                "ALTER RESOURCE MONITOR {} SET CREDIT_QUOTA = <more than now>",
                name
            ));
    SharedCause::new(
        cause,
        format!("The resource monitor {name} has reached its quota, and stops {stops}"),
        advice,
    )
}

fn unusable(faults: &Inquiry<'_>, name: &ObjectName, roots: &[FaultIndex]) -> SharedCause {
    let (what, advice) = match roots.iter().find_map(|root| faults.error(*root)) {
        Some(RunError::WarehouseSuspended(_)) => (
            "is suspended, and does not resume by itself",
            Fix::statement(sql!("ALTER WAREHOUSE {} SET AUTO_RESUME = TRUE", name)),
        ),
        Some(RunError::QuotaSpent { .. }) => (
            "is stopped by a resource monitor that has reached its quota",
            Fix::advice("As ACCOUNTADMIN, find the monitor that is spent, and raise its quota:")
                .run(sql!("SHOW RESOURCE MONITORS")),
        ),
        _ => (
            "is gone, or cannot be used",
            Fix::advice("If it exists, check that the owners of these objects have USAGE on it.")
                .note("If not, create it again with its grants, or give them another.")
                .run(sql!("SHOW GRANTS ON WAREHOUSE {}", name)),
        ),
    };
    SharedCause::new(
        Cause::object(Warehouse::KIND, name),
        format!("The warehouse {name} {what}"),
        advice,
    )
}
