//! What changed in the day before an incident, on its objects, their inputs and their warehouses.

use foldhash::HashSet;

use super::incident::Incident;
use crate::base::{ObjectName, Span};
use crate::explain::{CauseKind, FaultIndex, Inquiry};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::table::columns::tables_around;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Change, Changed, Kind, Object, ObjectId};
use crate::registry;

const MAX_KEPT: usize = 50;
/// A run that meets a change was scheduled a little before it failed.
const SCHEDULED_EARLIER_BY: Span = Span::MINUTE;
/// An incident starts at the first step of a deployment, and the others are its cause too.
const ONE_DEPLOYMENT: Span = Span::minutes(30);

pub fn add_to(
    incident: &mut Incident,
    members: impl Iterator<Item = FaultIndex>,
    faults: &Inquiry<'_>,
) {
    let (start, is_a_change) = (
        incident.started_at,
        incident.cause.kind == CauseKind::Change,
    );
    let counts = |change: &Change| {
        let later_by = match change.what {
            Changed::Dropped | Changed::Replaced if is_a_change => ONE_DEPLOYMENT,
            _ => SCHEDULED_EARLIER_BY,
        };
        change.after <= start + later_by && start - change.at <= Span::DAY
    };
    let suspension = |index: FaultIndex| {
        let suspension = faults[index].facts().suspension.as_ref();
        let at = suspension.filter(|it| it.is_by_a_person)?.at?;
        let header = registry::header(faults.context.snapshot, faults[index].object());
        // One that was never resumed has its creation for a date, which is listed below.
        (header.and_then(|it| it.created_on) != Some(at)).then(|| Change {
            id: faults[index].object().clone(),
            what: Changed::Property,
            text: "A person suspended it".to_owned(),
            after: at,
            at,
        })
    };
    let is_its_cause = |change: &Change| change.at <= start + ONE_DEPLOYMENT;
    let mut found: Vec<Change> = members
        .filter_map(suspension)
        .filter(is_its_cause)
        .collect();
    for id in surroundings(incident, faults) {
        let is_about_it = |change: &&&Change| {
            change.id.kind == id.kind
                || (change.id.kind.is_read_by_sql() && id.kind.is_read_by_sql())
        };
        let logged = faults.changes(&id.name).iter().filter(is_about_it);
        found.extend(
            logged
                .clone()
                .filter(|change| counts(change))
                .map(|change| (*change).clone()),
        );
        // A replacement shows in its date even if Frostwatch was not running then.
        let created =
            registry::header(faults.context.snapshot, &id).and_then(|header| header.created_on);
        let is_logged = logged
            .into_iter()
            .any(|change| change.what == Changed::Replaced);
        let creation = created.filter(|_| !is_logged).map(|at| Change {
            id,
            what: Changed::Replaced,
            text: "It was created or replaced".to_owned(),
            after: at,
            at,
        });
        found.extend(creation.filter(counts));
    }
    found.append(&mut incident.changes);
    found.sort_by(|a, b| (b.at, &a.id, &a.text).cmp(&(a.at, &b.id, &b.text)));
    found.dedup();
    found.truncate(MAX_KEPT);
    incident.changes = found;
}

fn surroundings(incident: &Incident, faults: &Inquiry<'_>) -> HashSet<ObjectId> {
    let (snapshot, lineage) = (faults.context.snapshot, faults.context.lineage);
    let mut ids: HashSet<ObjectId> = incident.cause.id().into_iter().collect();
    let mut warehouses = HashSet::default();
    for id in incident
        .current_members()
        .map(|(id, _)| &id.object)
        .filter(|id| id.kind != Kind::ACCOUNT)
    {
        ids.extend(
            lineage
                .inputs(id)
                .chain(tables_around(snapshot, lineage, id))
                .chain([id])
                .cloned(),
        );
        warehouses.extend(snapshot.warehouse_of(id));
    }
    for name in warehouses {
        let monitor = Warehouse::named(snapshot, name)
            .and_then(|warehouse| warehouse.resource_monitor.as_ref());
        ids.extend(monitor.map(|monitor| ObjectId::new(ResourceMonitor::KIND, monitor)));
        ids.insert(ObjectId::new(
            Warehouse::KIND,
            &ObjectName::in_account(name),
        ));
    }
    ids
}
