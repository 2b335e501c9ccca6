//! Tells an orchestrator whether the data at an object can be relied on now.

use foldhash::{HashMap, HashSet};

use super::incident::Incident;
use crate::base::ObjectName;
use crate::faults::{Fault, FaultId, Faults};
use crate::kinds::account::signals::BUDGET_EXHAUSTED;
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::table::listing::Tables;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Absences, Disclosure, Kind, Object, ObjectId, Status};
use crate::registry;
use crate::signals::Context;

pub enum Verdict<'a> {
    Open,
    /// Data is stopped or late there or upstream.
    Closed(Vec<&'a Incident>),
    /// With what Frostwatch cannot see.
    Unseen(String),
    NoSuchObject,
}

/// The name is as Snowflake stores it. A task and a table can share one, and then both count.
pub fn judge<'a>(
    name: &ObjectName,
    context: &Context<'_>,
    faults: &Faults,
    open: &'a [Incident],
) -> Verdict<'a> {
    let ids = registry::kinds().map(|kind| ObjectId::new(kind, name));
    let named: Vec<ObjectId> = ids.filter(|id| is_known(context, id)).collect();
    if named.is_empty() {
        return blindness(context, faults, &HashSet::default())
            .map_or(Verdict::NoSuchObject, Verdict::Unseen);
    }
    let needed = all_that_feeds(context, named);
    let stops_data =
        |fault: &&Fault| fault.alerts() && fault.stops_data() && needed.contains(fault.object());
    let stoppers: Vec<FaultId> = faults.iter().filter(stops_data).map(Fault::id).collect();
    if stoppers.is_empty() {
        return blindness(context, faults, &needed).map_or(Verdict::Open, Verdict::Unseen);
    }
    let holders: HashMap<&FaultId, usize> = open
        .iter()
        .enumerate()
        .flat_map(|(index, incident)| incident.current_members().map(move |(id, _)| (id, index)))
        .collect();
    let holding: std::collections::BTreeSet<usize> = stoppers
        .iter()
        .filter_map(|id| holders.get(id).copied())
        .collect();
    Verdict::Closed(holding.into_iter().map(|index| &open[index]).collect())
}

/// A table that SQL names may be a typing mistake, or gone, so it takes more than that to be known.
fn is_known(context: &Context<'_>, id: &ObjectId) -> bool {
    let is_fed = || {
        context
            .lineage
            .node(id)
            .is_some_and(|node| !context.lineage.upstream(node).is_empty())
    };
    let is_checked = || context.checks.iter().any(|check| check.table == id.name);
    registry::header(context.snapshot, id).is_some()
        || context.snapshot.part::<Absences>().get(id).is_some()
        || (id.kind == Kind::TABLE && (is_fed() || is_checked()))
}

/// The objects, all upstream of them, their warehouses and the monitors of those.
fn all_that_feeds(context: &Context<'_>, mut pending: Vec<ObjectId>) -> HashSet<ObjectId> {
    let (snapshot, mut needed) = (context.snapshot, HashSet::default());
    while let Some(id) = pending.pop() {
        if !needed.insert(id.clone()) {
            continue;
        }
        pending.extend(context.lineage.inputs(&id).cloned());
        // A freshness check on a dynamic table is a finding of the kind `table`.
        pending.extend(
            id.kind
                .is_read_by_sql()
                .then(|| ObjectId::new(Kind::TABLE, &id.name)),
        );
        pending.extend(
            snapshot
                .warehouse_of(&id)
                .map(|name| ObjectId::new(Warehouse::KIND, &ObjectName::in_account(name))),
        );
        if id.kind == Warehouse::KIND {
            let monitors = snapshot.objects::<ResourceMonitor>().iter();
            pending.extend(
                monitors
                    .filter(|monitor| monitor.governs(snapshot, id.name.name()))
                    .map(Object::id),
            );
        }
    }
    needed
}

fn blindness(context: &Context<'_>, faults: &Faults, needed: &HashSet<ObjectId>) -> Option<String> {
    let concerns_it = |fault: &&Fault| {
        let is_about_all = fault.signal() == BUDGET_EXHAUSTED;
        fault.signal().is_blindness && (is_about_all || needed.contains(fault.object()))
    };
    if let Some(fault) = faults.iter().find(concerns_it) {
        return Some(fault.latest.message.shown(Disclosure::Masked));
    }
    let absences = context.snapshot.part::<Absences>();
    if let Some(absent) = needed
        .iter()
        .find(|id| !absences.named(&id.name).is_empty())
    {
        return Some(format!("{} is no longer listed", absent.name));
    }
    let kinds: HashSet<Kind> = needed.iter().map(|id| id.kind).collect();
    let tables = &context.snapshot.part::<Tables>().listed;
    let is_unread = |id: &&ObjectId| {
        id.kind == Kind::TABLE && tables.get(&id.name).is_some() && !tables.is_current(&id.name)
    };
    if let Some(table) = needed.iter().find(is_unread) {
        return Some(format!("{} could not be listed", table.name));
    }
    // Any kind that can write a table may be upstream unseen, so the main listings always count.
    let of_needed_kinds: Vec<_> = kinds
        .into_iter()
        .filter(|kind| *kind != Kind::TABLE)
        .filter_map(registry::watched)
        .flat_map(|watched| {
            watched
                .history()
                .iter()
                .map(|reader| reader.collector)
                .chain(watched.collector())
        })
        .collect();
    let (collector, health) = context.health.iter().find(|(collector, health)| {
        health.status == Status::Failed
            && (collector.is_main_listing() || of_needed_kinds.contains(collector))
    })?;
    Some(format!(
        "The collector {collector} fails: {}",
        health.error.as_deref().unwrap_or_default()
    ))
}
