//! What is learned of every kind by comparing one poll with the one before.

use std::collections::BTreeMap;

use super::absences::Absences;
use super::kind::Kind;
use super::listing::Listing;
use super::object::Object;
use super::part::part;
use crate::base::{ObjectName, Time};

/// Its maps go by the names of kinds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sightings {
    /// The time of the last poll that listed everything, to the hour.
    pub watched_until: Option<Time>,
    /// For each object that is stopped or stale now, a time when it was first known.
    pub first_seen: BTreeMap<String, BTreeMap<ObjectName, Time>>,
    pub counts: BTreeMap<String, usize>,
    /// The schemas from which something vanished that had long been running, and when.
    pub emptied_schemas: BTreeMap<ObjectName, Time>,
}

part!(Sightings);

impl Sightings {
    pub fn first_seen(&self, kind: Kind, name: &ObjectName) -> Option<Time> {
        self.first_seen.get(kind.as_str())?.get(name).copied()
    }

    /// Whether an object that is stopped now was seen before it stopped.
    pub fn was_seen_running(&self, kind: Kind, name: &ObjectName) -> bool {
        self.first_seen(kind, name) == Some(Time::default())
    }

    /// Whether the kind had objects when it was last listed whole.
    pub fn has_seen_any(&self, kind: Kind) -> bool {
        self.counts
            .get(kind.as_str())
            .is_some_and(|count| *count > 0)
    }

    pub fn learn<T: Object>(&mut self, before: &Listing<T>, now: &Listing<T>, absences: &Absences) {
        // A kind that an upgrade brought was not being watched, so what was abandoned long ago is not news.
        let watched_until = self
            .watched_until
            .filter(|_| self.counts.contains_key(T::KIND.as_str()));
        let seen = self.first_seen.entry(T::KIND.to_string()).or_default();
        seen.retain(|name, _| now.get(name).map_or(!now.covers(name), T::is_stopped));
        for object in now.iter().filter(|object| object.is_stopped()) {
            seen.entry(object.name().clone())
                .or_insert_with(|| match before.get(object.name()) {
                    // It was seen in good health, so it is never taken to be abandoned.
                    Some(_) => Time::default(),
                    None if absences
                        .get(&object.id())
                        .is_some_and(|it| it.past.was_running) =>
                    {
                        Time::default()
                    }
                    None if before.covers(object.name()) => object.header().seen_at,
                    None => watched_until.unwrap_or(object.header().seen_at),
                });
        }
        if now.is_whole() {
            self.counts.insert(T::KIND.to_string(), now.len());
        }
    }

    /// For a kind that is no longer watched.
    pub fn forget(&mut self, kind: Kind) {
        self.counts.remove(kind.as_str());
    }
}
