//! What changed from one poll to the next. An incident lists the changes that came just before it.

use super::differences::Differences;
use super::listing::Listing;
use super::object::{Object, ObjectId};
use super::part::part;
use super::snapshot::Snapshot;
use crate::base::{Span, Time, keywords};

/// An incident looks back for a day, and can be noticed some hours after its start.
const KEPT_FOR: Span = Span::hours(36);
const MAX_KEPT: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub id: ObjectId,
    pub what: Changed,
    pub text: String,
    /// It happened after this, and by `at`.
    pub after: Time,
    pub at: Time,
}

keywords! {
    pub enum Changed {
        Dropped = "dropped",
        Replaced = "replaced",
        Property = "property",
    }
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub struct ChangeLog {
    pub changes: Vec<Change>,
}

part!(ChangeLog);

impl ChangeLog {
    /// Notes how two listings of a kind differ.
    pub fn compare<T: Object>(before: &Listing<T>, now: &Listing<T>, as_of: Time) -> Vec<Change> {
        let mut changes = Vec::new();
        if std::ptr::eq(before, now) {
            return changes;
        }
        let mut remaining = now.iter().peekable();
        for old in before.iter() {
            while remaining.next_if(|new| new.name() < old.name()).is_some() {}
            let new = remaining.next_if(|new| new.name() == old.name());
            let mut add = |what, text, at: Time| {
                let after = old.header().seen_at.min(at);
                changes.push(Change {
                    id: old.id(),
                    what,
                    text,
                    after,
                    at,
                });
            };
            match new {
                Some(new) => describe(old, new, &mut add),
                None if now.is_current(old.name()) => {
                    add(
                        Changed::Dropped,
                        "It was dropped, or a grant now hides it".to_owned(),
                        as_of,
                    );
                }
                None => {}
            }
        }
        changes
    }

    pub fn add_to(snapshot: &mut Snapshot, changes: Vec<Change>) {
        let now = snapshot.as_of;
        if !changes.is_empty() {
            snapshot.change_part::<Self>(|log| log.add(changes, now));
        }
    }

    pub fn add(&mut self, changes: Vec<Change>, now: Time) {
        self.changes.retain(|change| now - change.at < KEPT_FOR);
        self.changes.extend(changes);
        self.changes
            .drain(..self.changes.len().saturating_sub(MAX_KEPT));
    }
}

fn describe<T: Object>(old: &T, new: &T, add: &mut impl FnMut(Changed, String, Time)) {
    let (before, now) = (old.header(), new.header());
    if let (Some(first), Some(again)) = (before.created_on, now.created_on)
        && first != again
    {
        add(
            Changed::Replaced,
            "It was replaced".to_owned(),
            again.max(before.seen_at),
        );
    }
    let mut differences = Differences(&mut |text| add(Changed::Property, text, now.seen_at));
    differences.value("owner", before.owner.as_deref(), now.owner.as_deref());
    differences.value("warehouse", old.runs_on(), new.runs_on());
    new.compare(old, &mut differences);
}
