//! What is learned of every kind by comparing one poll with the one before.

use std::collections::BTreeMap;

use super::kind::Kind;
use super::listing::Listing;
use super::object::Object;
use super::part::part;
use crate::base::{ObjectName, Span, Time};

/// After this long, fewer objects are taken to be the new normal.
const LOSS_REMEMBERED: Span = Span::DAY;
const LEAST_LOSS: usize = 10;

/// Its maps go by the names of kinds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sightings {
    /// The time of the last poll that listed everything, to the hour.
    pub watched_until: Option<Time>,
    /// For each object that is stopped or stale now, a time when it was first known.
    pub first_seen: BTreeMap<String, BTreeMap<ObjectName, Time>>,
    pub counts: BTreeMap<String, usize>,
    pub losses: BTreeMap<String, Loss>,
}

part!(Sightings);

/// Over half of a kind's objects vanished at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    pub at: Time,
    pub before: usize,
    pub after: usize,
}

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

    pub fn learn<T: Object>(&mut self, before: &Listing<T>, now: &Listing<T>, as_of: Time) {
        // A kind that an upgrade brought was not being watched, so its old junk is not news.
        let watched_until = self
            .watched_until
            .filter(|_| self.counts.contains_key(T::KIND.as_str()));
        let seen = self.first_seen.entry(T::KIND.to_string()).or_default();
        seen.retain(|name, _| now.get(name).map_or(!now.covers(name), T::is_stopped));
        for object in now.iter().filter(|object| object.is_stopped()) {
            seen.entry(object.name().clone())
                .or_insert_with(|| match before.get(object.name()) {
                    // It was seen in good health, so it is never junk that was there all along.
                    Some(_) => Time::default(),
                    None if before.covers(object.name()) => object.header().seen_at,
                    None => watched_until.unwrap_or(object.header().seen_at),
                });
        }
        if now.is_whole() {
            self.count(T::KIND.as_str(), now.len(), as_of);
        }
    }

    fn count(&mut self, kind: &str, after: usize, at: Time) {
        let before = self
            .counts
            .insert(kind.to_owned(), after)
            .unwrap_or_default();
        let is_loss = |before: usize| after * 2 < before && before - after >= LEAST_LOSS;
        match self.losses.get_mut(kind) {
            Some(loss) if is_loss(loss.before) && at - loss.at < LOSS_REMEMBERED => {
                loss.after = after
            }
            _ if is_loss(before) => {
                _ = self
                    .losses
                    .insert(kind.to_owned(), Loss { at, before, after })
            }
            _ => _ = self.losses.remove(kind),
        }
    }

    /// A kind that is no longer watched has not been lost.
    pub fn forget(&mut self, kind: Kind) {
        self.counts.remove(kind.as_str());
        self.losses.remove(kind.as_str());
    }
}
