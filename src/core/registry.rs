//! What follows from the list of kinds: every kind, signal and collector, and the lineage of them all.

use std::str::FromStr;
use std::sync::Arc;

use crate::kinds::KINDS;
use crate::model::{
    Absences, AnyListing, Collector, Definitions, Dependency, Kind, Lineage, ObjectId, Snapshot,
};
use crate::model::{Header, Settings};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{Description, Watched};

pub fn kinds() -> impl Iterator<Item = Kind> {
    KINDS.iter().map(|watched| watched.kind())
}

pub fn watched(kind: Kind) -> Option<&'static dyn Watched> {
    KINDS.iter().copied().find(|watched| watched.kind() == kind)
}

pub fn is_in_a_schema(kind: Kind) -> bool {
    watched(kind).is_some_and(|watched| watched.is_in_a_schema())
}

pub fn signals() -> impl Iterator<Item = Signal> {
    KINDS.iter().flat_map(|watched| watched.signals()).copied()
}

pub fn collectors() -> impl Iterator<Item = Collector> {
    let listings = KINDS.iter().filter_map(|watched| watched.collector());
    let history = KINDS
        .iter()
        .flat_map(|watched| watched.history())
        .map(|reader| reader.collector);
    listings
        .chain([Collector::PARAMETERS, Collector::CATALOG])
        .chain(history)
}

/// Takes any letter case.
impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        kinds()
            .find(|kind| kind.as_str().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| {
                let known: Vec<_> = kinds().map(Kind::as_str).collect();
                format!("{text:?} is not one of {}", known.join(", "))
            })
    }
}

impl Lineage {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self::build(snapshot, each_dependency)
    }

    pub fn updated(self: &Arc<Self>, snapshot: &Snapshot) -> Arc<Self> {
        self.rebuilt_if_changed(snapshot, each_dependency)
    }
}

fn each_dependency(snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
    for watched in KINDS {
        watched.dependencies(snapshot, add);
    }
    for absent in snapshot.part::<Absences>().iter() {
        let writer = (absent.id.kind, &absent.id.name);
        let tables = absent.past.writes.iter();
        tables.for_each(|table| add(Dependency::writes(writer, table)));
    }
    for (view, inputs) in &snapshot.part::<Definitions>().views {
        inputs
            .iter()
            .for_each(|input| add(Dependency::queries((Kind::TABLE, view), input)));
    }
}

/// The listings without which an account counts as unseen.
pub fn main_listings(snapshot: &Snapshot) -> impl Iterator<Item = &dyn AnyListing> {
    let main = KINDS
        .iter()
        .filter(|watched| watched.collector().is_some_and(Collector::is_main_listing));
    main.filter_map(|watched| snapshot.listing(watched.kind()))
}

/// `None` for an object that SHOW has not listed.
pub fn header<'a>(snapshot: &'a Snapshot, id: &ObjectId) -> Option<&'a Header> {
    watched(id.kind)?.header(snapshot, &id.name)
}

pub fn settings(context: &Context<'_>, id: &ObjectId) -> Settings {
    let owner = header(context.snapshot, id).and_then(|header| header.owner.as_deref());
    context.policy.settings(id.kind, &id.name, owner)
}

pub fn review(context: &Context<'_>, last: &Observation) -> Review {
    watched(last.id.kind).map_or(Review::Unread, |watched| watched.review(context, last))
}

/// All that the page of an object says of it. A dynamic table with a freshness check is described as both.
pub fn describe(context: &Context<'_>, id: &ObjectId) -> Description {
    let mut description = Description::default();
    let own = if id.kind == Kind::TABLE {
        context.snapshot.kind_of_relation(&id.name)
    } else {
        id.kind
    };
    let as_table = (own != Kind::TABLE && own.is_read_by_sql()).then_some(Kind::TABLE);
    for watched in [own].into_iter().chain(as_table).filter_map(watched) {
        watched.describe(context, &id.name, &mut description);
    }
    if let Some(header) = context.snapshot.header(id) {
        description.add("Owner", header.owner.as_ref());
        description.add("Created", header.created_on);
    }
    let settings = settings(context, id);
    let owner = header(context.snapshot, id).and_then(|header| header.owner.as_deref());
    for index in context.policy.matching(id.kind, &id.name, owner) {
        let rule = &context.policy.rules()[index];
        let until = rule.ends_at.map(|end| format!(", until {end}"));
        description.add(
            "Entry in [[objects]]",
            Some(format!("{rule}{}", until.unwrap_or_default())),
        );
    }
    description.add(
        "Muted",
        Some(settings.muted.join(", ")).filter(|it| !it.is_empty()),
    );
    description.add("Highest severity", settings.max_severity);
    description.add("Expected to be", settings.expect);
    for (key, value) in &settings.labels {
        description.add("Label", Some(format!("{key} = {value}")));
    }
    description
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_name_is_declared_twice() {
        fn assert_unique<'a>(names: impl Iterator<Item = &'a str>) {
            let mut seen = BTreeSet::new();
            names.for_each(|name| assert!(seen.insert(name), "{name}"));
        }
        assert_unique(kinds().map(Kind::as_str));
        assert_unique(signals().map(Signal::as_str));
        assert_unique(collectors().map(Collector::as_str));
        assert_unique(
            KINDS
                .iter()
                .flat_map(|watched| watched.stored())
                .map(|part| part.key),
        );
        assert_unique(
            KINDS
                .iter()
                .flat_map(|watched| watched.metrics())
                .map(|metric| metric.name),
        );
    }
}
