//! What is known of one object by itself, before the news from upstream is added.

use super::status::{Doubt, Holder};
use crate::base::{ObjectName, Time};
use crate::faults::{Fault, Faults};
use crate::kinds::account::signals::BUDGET_EXHAUSTED;
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::table::signals::DEADLINE_AT_RISK;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Absences, Collector, Kind, Object, ObjectId, Status};
use crate::registry;
use crate::signals::{Aspect, Context, Message, message};
use crate::watch::{Evidence, Supply};

pub struct Own {
    pub supply: Supply,
    pub holders: Vec<Holder>,
    pub doubt: Option<Doubt>,
    /// What it reads or waits for, its warehouse, and for a warehouse its monitors.
    pub inputs: Vec<ObjectId>,
}

/// The objects of this name. A task and a table can share one.
pub fn ids_named(context: &Context<'_>, name: &ObjectName) -> Vec<ObjectId> {
    let ids = registry::kinds().map(|kind| ObjectId::new(kind, name));
    ids.filter(|id| is_known(context, id)).collect()
}

/// A table that SQL names may be a typing mistake, or gone, so it takes more than that to be known.
pub fn is_known(context: &Context<'_>, id: &ObjectId) -> bool {
    let is_fed = || context.lineage.inputs(id).next().is_some();
    let is_checked = || context.checks_of(&id.name).next().is_some();
    registry::header(context.snapshot, id).is_some()
        || context.snapshot.part::<Absences>().get(id).is_some()
        || (id.kind == Kind::TABLE && (is_fed() || is_checked()))
}

impl Own {
    pub fn of(context: &Context<'_>, faults: &Faults, id: &ObjectId) -> Self {
        // A freshness check on a dynamic table is judged as one on a table.
        let as_table = ObjectId::new(Kind::TABLE, &id.name);
        let as_table = (id.kind != Kind::TABLE && id.kind.is_read_by_sql()).then_some(&as_table);
        let supply_of = |id: &ObjectId| match registry::watched(id.kind) {
            Some(watched) if !registry::settings(context, id).ignore => {
                watched.supply(context, &id.name)
            }
            _ => Supply::default(),
        };
        let supply = as_table
            .into_iter()
            .map(supply_of)
            .fold(supply_of(id), Supply::and_as_table);
        let own_faults = || {
            as_table
                .into_iter()
                .chain([id])
                .flat_map(|id| faults.of_object(id))
        };
        let holder = |fault: &Fault| Holder {
            fault: fault.id(),
            stopped_writer_at: (!id.kind.is_read_by_sql())
                .then(|| stopped_at(fault))
                .flatten(),
        };
        let blind = own_faults().find(|fault| fault.signal().is_blindness);
        let blind =
            blind.map(|fault| message![format!("{}: ", id.name), fault.latest.message.clone()]);
        let doubt = match (blind.or_else(|| blindness(context, id)), &supply.evidence) {
            (Some(why), _) => Some((true, why)),
            (None, Evidence::Blind(why)) => Some((true, why.clone())),
            (None, Evidence::Awaited(why)) => Some((false, why.clone())),
            (None, Evidence::None | Evidence::Works(_)) => own_faults()
                .find(|fault| fault.signal() == DEADLINE_AT_RISK && !fault.is_intended())
                .map(|fault| {
                    (
                        false,
                        message![format!("{}: ", id.name), fault.latest.message.clone()],
                    )
                }),
        };
        Self {
            holders: own_faults()
                .filter(|it| holds_up_data(it, &supply))
                .map(holder)
                .collect(),
            doubt: doubt.map(|(is_blindness, why)| Doubt { is_blindness, why }),
            supply,
            inputs: inputs(context, id),
        }
    }
}

/// Graces and `info` delay alerts, but the data is missing all the same.
fn holds_up_data(fault: &Fault, supply: &Supply) -> bool {
    let facts = fault.facts();
    // Of a task that fails now and then, the last run tells.
    let has_worked_since = matches!(supply.evidence, Evidence::Works(at) if facts.failed_at.is_some_and(|failed| at > failed))
        && facts.suspension.is_none()
        && fault.signal().aspect == Aspect::Flow;
    (fault.stops_data() || fault.signal().aspect == Aspect::Contents)
        && !fault.is_intended()
        && fault.clear_since.is_none()
        && !has_worked_since
}

/// For a writer that does not even try to run. One that fails can load a part of its rows each time.
fn stopped_at(fault: &Fault) -> Option<Time> {
    let facts = fault.facts();
    match &facts.suspension {
        Some(suspension) => suspension
            .at
            .max(facts.failed_at)
            .or(Some(fault.started_at())),
        None => facts.failed_at.is_none().then(|| fault.started_at()),
    }
}

fn inputs(context: &Context<'_>, id: &ObjectId) -> Vec<ObjectId> {
    let snapshot = context.snapshot;
    let mut inputs: Vec<ObjectId> = context.lineage.inputs(id).cloned().collect();
    let warehouse = snapshot.warehouse_of(id).map(ObjectName::in_account);
    inputs.extend(warehouse.map(|name| ObjectId::new(Warehouse::KIND, &name)));
    if id.kind == Warehouse::KIND {
        let monitors = snapshot.objects::<ResourceMonitor>().iter();
        let governing = monitors.filter(|monitor| monitor.governs(snapshot, id.name.name()));
        inputs.extend(governing.map(Object::id));
    }
    inputs
}

fn blindness(context: &Context<'_>, id: &ObjectId) -> Option<Message> {
    let mut absent = context.snapshot.part::<Absences>().named(&id.name).iter();
    let is_it =
        |other: Kind| other == id.kind || other.is_read_by_sql() && id.kind.is_read_by_sql();
    if let Some(absence) = absent.find(|absence| is_it(absence.id.kind)) {
        return Some(message![
            format!("{} has not been listed since ", id.name),
            absence.since
        ]);
    }
    let watched = registry::watched(id.kind).filter(|_| id.kind != Kind::TABLE)?;
    let readers = watched.history().iter().map(|reader| reader.collector);
    let listing = watched
        .collector()
        .filter(|_| !context.snapshot.is_current(id));
    readers
        .chain(listing)
        .find_map(|collector| failure_of(context, collector))
}

/// What keeps Frostwatch from vouching for anything. Any kind that can write a table may be upstream unseen.
pub fn blindness_to_all(context: &Context<'_>, faults: &Faults) -> Option<Doubt> {
    let budget = faults
        .iter()
        .take_while(|it| it.object().kind == Kind::ACCOUNT);
    let budget = { budget }.find(|fault| fault.signal() == BUDGET_EXHAUSTED);
    let mut main_listings = registry::collectors().filter(|it| it.is_main_listing());
    let why = budget.map(|fault| fault.latest.message.clone());
    let why = why.or_else(|| main_listings.find_map(|collector| failure_of(context, collector)))?;
    Some(Doubt {
        is_blindness: true,
        why,
    })
}

fn failure_of(context: &Context<'_>, collector: Collector) -> Option<Message> {
    let health = context
        .health
        .get(collector)
        .filter(|it| it.status == Status::Failed)?;
    let error = health.error.as_deref().unwrap_or_default();
    Some(format!("The collector {collector} fails: {error}").into())
}
