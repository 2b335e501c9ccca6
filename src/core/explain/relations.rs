//! Which table, view or stream an error means, and whether it is there.

use super::inquiry::{FaultIndex, Inquiry};
use crate::base::{ObjectName, Span, ident};
use crate::kinds::table::columns::{Columns, tables_around};
use crate::model::{Changed, Databases, Definitions, Kind, Named, ObjectId};
use crate::registry;
use crate::signals::{Fix, Identifier, Statement, grantee, sql};

pub fn is_relation(kind: &str) -> bool {
    ["object", "stream"].contains(&kind) || kind.ends_with("table") || kind.ends_with("view")
}

/// The full name where Snowflake gives it. Otherwise the object's lineage knows which is meant.
pub fn resolve_named(faults: &Inquiry<'_>, fault: FaultIndex, named: &Named) -> Option<ObjectName> {
    match named.needs.as_ref().map(|needs| needs.name.as_slice()) {
        Some([database, schema, name]) => Some(ObjectName::new(database, schema, name)),
        _ => resolve(faults, fault, &named.name),
    }
}

pub fn resolve(faults: &Inquiry<'_>, fault: FaultIndex, text: &str) -> Option<ObjectName> {
    let (parts, context, failed) = (ident::split(text)?, faults.context, faults.failed(fault));
    if let [bare] = parts.as_slice() {
        // Only what it writes can be refused for too weak a privilege while it is seen, so that comes first.
        let mut around = tables_around(context.snapshot, context.lineage, &failed);
        around.reverse();
        let mut known = around.into_iter().chain(context.lineage.inputs(&failed));
        if let Some(known) = known.find(|id| id.name.name() == bare) {
            return Some(known.name.clone());
        }
    }
    failed.name.resolve(&parts)
}

/// Whether Frostwatch has seen the table since the failures began, and has not seen it vanish.
pub fn exists(faults: &Inquiry<'_>, table: &ObjectName, failing: FaultIndex) -> bool {
    let (snapshot, began) = (faults.context.snapshot, faults[failing].started_at());
    let header = registry::header(
        snapshot,
        &ObjectId::new(snapshot.kind_of_relation(table), table),
    );
    let columns = snapshot.part::<Columns>().tables.get(table);
    let columns = columns.filter(|columns| columns.read_at >= began);
    let is_listed = header.is_some_and(|header| header.seen_at >= began);
    let is_back = header.is_some_and(|header| header.created_on > Some(began + Span::MINUTE));
    let mut changes = faults.changes(table).iter();
    let vanished = changes.any(|it| it.what == Changed::Dropped && it.at >= began - Span::HOUR);
    (is_listed || columns.is_some_and(|columns| !columns.list.is_empty())) && !is_back && !vanished
}

pub fn is_view(faults: &Inquiry<'_>, name: &ObjectName) -> bool {
    let definitions = faults.context.snapshot.part::<Definitions>();
    definitions.views.contains_key(name)
}

/// What it is, or was until it vanished.
pub fn kind_of(faults: &Inquiry<'_>, name: &ObjectName) -> Kind {
    let snapshot = faults.context.snapshot;
    let absent = snapshot.part::<crate::model::Absences>().named(name).iter();
    let mut kinds = absent.map(|it| it.id.kind);
    let former = kinds.find(|kind| kind.is_read_by_sql() && *kind != Kind::TABLE);
    former.unwrap_or_else(|| snapshot.kind_of_relation(name))
}

/// `DYNAMIC TABLE D.S.T`. Snowflake's errors call all of these tables, and its statements do not.
pub fn in_sql(faults: &Inquiry<'_>, name: &ObjectName) -> Statement {
    match is_view(faults, name) {
        true => sql!("VIEW {}", name),
        false => sql!("{} {}", kind_of(faults, name), name),
    }
}

/// A shared database takes no single grant.
pub fn grant_on_share(faults: &Inquiry<'_>, database: &str, role: &str) -> Option<Fix> {
    let is_shared = faults
        .context
        .snapshot
        .part::<Databases>()
        .is_imported(database);
    is_shared.then(|| {
        Fix::advice(
            "It is a shared database, so this is the only grant. It opens all of the share.",
        )
        .run(sql!(
            "GRANT IMPORTED PRIVILEGES ON DATABASE {} TO ROLE {}",
            Identifier(database),
            Identifier(role)
        ))
    })
}

/// What follows `TO` in a grant to `role`, which a fault's error or owner names.
pub fn grantee_of(faults: &Inquiry<'_>, fault: FaultIndex, role: &str) -> Statement {
    let object = registry::header(faults.context.snapshot, faults[fault].object());
    grantee(role, object)
}
