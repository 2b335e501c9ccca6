//! What changed in the day before an incident, on its objects, their inputs and their warehouses.

use foldhash::HashSet;

use super::incident::Incident;
use super::scene::Scene;
use crate::base::{ObjectName, Span};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::table::columns::tables_around;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Change, Changed, Kind, Object, ObjectId};
use crate::registry;

const MOST_KEPT: usize = 50;
/// A run that meets a change was scheduled a little before it failed.
const SCHEDULED_EARLIER_BY: Span = Span::MINUTE;

pub fn add_to(incident: &mut Incident, scene: &Scene<'_>) {
    let start = incident.started_at;
    let counts = |change: &Change| {
        change.after <= start + SCHEDULED_EARLIER_BY && start - change.at <= Span::DAY
    };
    let mut found: Vec<Change> = Vec::new();
    for id in surroundings(incident, scene) {
        let is_about_it = |change: &&&Change| {
            change.id.kind == id.kind
                || (change.id.kind.is_read_by_sql() && id.kind.is_read_by_sql())
        };
        let logged = scene.changes(&id.name).iter().filter(is_about_it);
        found.extend(
            logged
                .clone()
                .filter(|change| counts(change))
                .map(|change| (*change).clone()),
        );
        // A replacement shows in its date even if Frostwatch was not running then.
        let created =
            registry::header(scene.context.snapshot, &id).and_then(|header| header.created_on);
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
    found.truncate(MOST_KEPT);
    incident.changes = found;
}

fn surroundings(incident: &Incident, scene: &Scene<'_>) -> HashSet<ObjectId> {
    let (snapshot, lineage) = (scene.context.snapshot, scene.context.lineage);
    let mut ids: HashSet<ObjectId> = incident.cause.id().into_iter().collect();
    let mut warehouses = HashSet::default();
    for id in incident
        .current_members()
        .map(|(id, _)| &id.0)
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
