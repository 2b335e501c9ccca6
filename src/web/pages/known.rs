//! The objects that have a page, and their findings.

use std::collections::BTreeSet;

use frostwatch_core::base::ObjectName;
use frostwatch_core::faults::Finding;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Header, Kind, ObjectId};
use frostwatch_core::registry;

use crate::export::View;

#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub kind: Kind,
    pub name: &'a ObjectName,
    pub owner: Option<&'a str>,
}

impl<'a> Known<'a> {
    fn of((kind, header): (Kind, &'a Header)) -> Self {
        Self {
            kind,
            name: &header.name,
            owner: header.owner.as_deref(),
        }
    }
}

/// Each once: a dynamic table, say, is not also a table for having a freshness check.
pub fn objects(view: &View) -> impl Iterator<Item = Known<'_>> {
    let (snapshot, tables) = (&view.snapshot, view.snapshot.part::<Tables>());
    let checked = view.checks().iter().map(|check| &check.table);
    let only_checked: BTreeSet<_> = checked
        .filter(|name| tables.get_plain(name).is_none())
        .collect();
    let plain = tables
        .plain()
        .map(|table| Known::of((Kind::TABLE, &table.header)));
    let other_kinds: Vec<Kind> = registry::kinds()
        .filter(|kind| kind.is_read_by_sql())
        .collect();
    let has_no_other_kind = move |table: &Known<'_>| {
        let was = |kind: &Kind| {
            view.unlisted
                .get(&ObjectId::new(*kind, table.name))
                .is_some()
        };
        snapshot.kind_of_relation(table.name) == Kind::TABLE
            && (view.unlisted.iter().len() == 0 || !other_kinds.iter().any(was))
    };
    let tables = plain
        .chain(only_checked.into_iter().map(|name| Known {
            kind: Kind::TABLE,
            name,
            owner: None,
        }))
        .filter(has_no_other_kind);
    snapshot
        .headers()
        .chain(view.unlisted.iter())
        .map(Known::of)
        .chain(tables)
}

/// From the latest listing that had it, even one from before a restart.
pub fn header<'a>(view: &'a View, id: &ObjectId) -> Option<&'a Header> {
    registry::header(&view.snapshot, id).or_else(|| view.unlisted.get(id))
}

pub fn is_checked(view: &View, id: &ObjectId) -> bool {
    id.kind.is_read_by_sql() && view.checks().iter().any(|check| check.table == id.name)
}

pub fn has_page(view: &View, id: &ObjectId) -> bool {
    findings_of(view, id).next().is_some()
        || header(view, id).is_some()
        || id.kind == Kind::TABLE && is_checked(view, id)
        || view.lineage.node(id).is_some()
}

/// Where its finding is among the view's.
pub fn finding_index(view: &View, id: &ObjectId) -> Option<usize> {
    view.findings
        .binary_search_by(|finding| finding.id.cmp(id))
        .ok()
}

/// A dynamic table with a freshness check is one object with up to two findings. The one asked for comes first.
pub fn findings_of<'a>(
    view: &'a View,
    id: &ObjectId,
) -> impl Iterator<Item = &'a Finding> + use<'a> {
    let twin = match id.kind {
        Kind::TABLE => {
            Some(view.snapshot.kind_of_relation(&id.name)).filter(|kind| *kind != Kind::TABLE)
        }
        kind => kind.is_read_by_sql().then_some(Kind::TABLE),
    };
    let twin = twin.and_then(|kind| finding_index(view, &ObjectId::new(kind, &id.name)));
    finding_index(view, id)
        .into_iter()
        .chain(twin)
        .map(|index| &view.findings[index])
}
