//! The objects that SHOW listed once, and no longer does. A drop and a lost grant look the same.

use std::collections::BTreeMap;

use super::listing::Listing;
use super::object::{Header, Object, ObjectId};
use super::part::part;
use crate::base::{ObjectName, Span, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Absences {
    /// By name first, since SQL and freshness checks know no kinds. A task and a table can share a name.
    pub by_name: BTreeMap<ObjectName, Vec<Absence>>,
}

part!(Absences);

#[derive(Clone, Debug, PartialEq)]
pub struct Absence {
    pub id: ObjectId,
    /// As it was last listed.
    pub header: Header,
    /// The first listing that lacked it.
    pub since: Time,
    /// The latest.
    pub checked_at: Time,
    pub past: Past,
    /// When it vanished with many others. It stays hidden although so many have returned that few are left.
    pub hidden_at: Option<Time>,
}

/// What an object was doing when it vanished.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Past {
    /// It was started, or for a table: it was being loaded.
    pub was_running: bool,
    /// It had been there for over a day, unlike a work table or a pull request's objects.
    pub was_established: bool,
    /// It was a table whose pattern of loads was known.
    pub was_watched: bool,
    /// The tables that it wrote, so that lineage still leads from it.
    pub writes: Vec<ObjectName>,
}

impl Past {
    pub const ESTABLISHED: Span = Span::DAY;

    pub fn is_established(header: &Header) -> bool {
        header
            .created_on
            .is_none_or(|at| header.seen_at - at > Self::ESTABLISHED)
    }
}

impl Absence {
    /// A deployment can drop an object and make it again, and a listing can be wrong once.
    pub const BRIEF: Span = Span::HOUR;

    pub fn is_brief(&self) -> bool {
        self.checked_at - self.since < Self::BRIEF
    }
}

impl Absences {
    pub fn get(&self, id: &ObjectId) -> Option<&Absence> {
        self.named(&id.name).iter().find(|it| it.id.kind == id.kind)
    }

    pub fn named(&self, name: &ObjectName) -> &[Absence] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Absence> {
        self.by_name.values().flatten()
    }

    pub fn add(&mut self, id: ObjectId, header: &Header, past: Past, now: Time) {
        if self.get(&id).is_none() {
            let of_name = self.by_name.entry(id.name.clone()).or_default();
            of_name.push(Absence {
                id,
                header: header.clone(),
                since: now,
                checked_at: now,
                past,
                hidden_at: None,
            });
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut Absence) -> bool) {
        self.by_name.retain(|_, of_name| {
            of_name.retain_mut(&mut keep);
            !of_name.is_empty()
        });
    }

    /// What these become when a kind's listing changes from `before`. `None` if that is no news.
    /// `past` gives `None` for an object that is another kind's to tell of.
    pub fn learned<T: Object>(
        &self,
        before: &Listing<T>,
        now: &Listing<T>,
        as_of: Time,
        past: impl Fn(&T) -> Option<Past>,
    ) -> Option<Self> {
        if std::ptr::eq(before, now) {
            return None;
        }
        let mut remaining = now.iter().peekable();
        let mut is_gone = |old: &&T| {
            while remaining.next_if(|new| new.name() < old.name()).is_some() {}
            remaining.next_if(|new| new.name() == old.name()).is_none()
                && now.is_current(old.name())
        };
        let gone: Vec<&T> = before.iter().filter(&mut is_gone).collect();
        if gone.is_empty() && self.iter().all(|it| it.id.kind != T::KIND) {
            return None;
        }
        let mut absences = self.clone();
        absences.retain(|absence| {
            if absence.id.kind != T::KIND {
                return true;
            }
            if now.is_current(&absence.id.name) {
                absence.checked_at = as_of;
            }
            now.get(&absence.id.name).is_none()
        });
        for object in gone {
            if let Some(past) = past(object) {
                absences.add(object.id(), object.header(), past, as_of);
            }
        }
        Some(absences)
    }
}
