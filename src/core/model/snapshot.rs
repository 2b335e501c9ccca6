//! Everything that is known about one account: a listing for each kind, and the parts that kinds keep beside them.
//!
//! It is looked into by type, so it need not know the kinds. Its contents are shared, so a copy is cheap.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::absences::Absences;
use super::databases::Databases;
use super::kind::Kind;
use super::listing::{AnyListing, Listing};
use super::object::{Header, Object, ObjectId};
use super::part::Part;
use crate::base::{ObjectName, Time};

#[derive(Clone, Default)]
pub struct Snapshot {
    /// Snowflake's clock at its latest answer. It stands still while Snowflake is unreachable.
    pub as_of: Time,
    listings: Vec<(TypeId, Arc<dyn AnyListing>)>,
    parts: Vec<(TypeId, Arc<dyn Any + Send + Sync>)>,
}

/// How many objects a kind has.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub kind: Kind,
    pub objects: usize,
    /// Whether all of them could be read.
    pub is_whole: bool,
}

impl Snapshot {
    pub fn objects<T: Object>(&self) -> &Listing<T> {
        let listing = find::<Listing<T>, _>(&self.listings);
        listing
            .and_then(|listing| (&**listing as &dyn Any).downcast_ref())
            .unwrap_or(const { &Listing::NEVER_READ })
    }

    pub fn get<T: Object>(&self, name: &ObjectName) -> Option<&T> {
        self.objects::<T>().get(name)
    }

    /// Whether the object is listed, could exist unseen, or has vanished and may return.
    pub fn may_hold<T: Object>(&self, name: &ObjectName) -> bool {
        let mut absent = self.part::<Absences>().named(name).iter();
        self.objects::<T>().may_hold(name) || absent.any(|it| it.id.kind == T::KIND)
    }

    pub fn set_objects<T: Object>(&mut self, listing: Listing<T>) {
        put(
            &mut self.listings,
            (TypeId::of::<Listing<T>>(), Arc::new(listing)),
        );
    }

    pub fn with_objects<T: Object>(mut self, listing: Listing<T>) -> Self {
        self.set_objects(listing);
        self
    }

    pub fn part<T: Part>(&self) -> &T {
        find::<T, _>(&self.parts)
            .and_then(|part| part.downcast_ref())
            .unwrap_or_else(|| T::unread())
    }

    pub fn set_part<T: Part>(&mut self, part: T) {
        put(&mut self.parts, (TypeId::of::<T>(), Arc::new(part)));
    }

    pub fn with_part<T: Part>(mut self, part: T) -> Self {
        self.set_part(part);
        self
    }

    /// Changes a copy of a part, and keeps that.
    pub fn change_part<T: Part>(&mut self, change: impl FnOnce(&mut T)) {
        let mut part = self.part::<T>().clone();
        change(&mut part);
        self.set_part(part);
    }

    pub fn forget_part<T: Part>(&mut self) {
        self.parts.retain(|(key, _)| *key != TypeId::of::<T>());
    }

    /// Whether both hold the very same copy of a part.
    pub fn shares_part<T: Part>(&self, other: &Self) -> bool {
        std::ptr::eq(self.part::<T>(), other.part::<T>())
    }

    /// Takes over all that `newer` holds, and keeps the rest.
    pub fn merge(&mut self, newer: Self) {
        newer
            .listings
            .into_iter()
            .for_each(|listing| put(&mut self.listings, listing));
        newer
            .parts
            .into_iter()
            .for_each(|part| put(&mut self.parts, part));
    }

    /// A snapshot that shares one kind's listing with this one, and keeps nothing else alive.
    pub fn only<T: Object>(&self) -> Self {
        let listings = self
            .listings
            .iter()
            .filter(|(key, _)| *key == TypeId::of::<Listing<T>>());
        Self {
            as_of: self.as_of,
            listings: listings.cloned().collect(),
            parts: Vec::new(),
        }
    }

    /// A snapshot that shares one part with this one, and keeps nothing else alive.
    pub fn only_part<T: Part>(&self) -> Self {
        let parts = self
            .parts
            .iter()
            .filter(|(key, _)| *key == TypeId::of::<T>());
        Self {
            parts: parts.cloned().collect(),
            ..Self::default()
        }
    }

    pub fn listings(&self) -> impl Iterator<Item = &dyn AnyListing> {
        self.listings.iter().map(|(_, listing)| &**listing)
    }

    pub fn listing(&self, kind: Kind) -> Option<&dyn AnyListing> {
        self.listings().find(|listing| listing.kind() == kind)
    }

    /// `None` for an object that is not listed.
    pub fn header(&self, id: &ObjectId) -> Option<&Header> {
        self.listing(id.kind)?.header(&id.name)
    }

    /// Every listed object.
    pub fn headers(&self) -> impl Iterator<Item = (Kind, &Header)> {
        self.listings()
            .flat_map(|listing| listing.headers().map(|header| (listing.kind(), header)))
    }

    /// Whether the last poll could look where the object is.
    pub fn is_current(&self, id: &ObjectId) -> bool {
        self.listing(id.kind).is_some_and(|listing| {
            !listing
                .unread()
                .iter()
                .any(|scope| scope.contains(&id.name))
        })
    }

    pub fn counts(&self) -> impl Iterator<Item = Count> {
        self.listings().map(|listing| Count {
            kind: listing.kind(),
            objects: listing.count(),
            is_whole: listing.unread().is_empty(),
        })
    }

    /// Absence can only be judged from whole listings.
    pub fn is_whole(&self) -> bool {
        !self.listings.is_empty() && self.counts().all(|count| count.is_whole)
    }

    /// The kind of what SQL means by a name.
    pub fn kind_of_relation(&self, name: &ObjectName) -> Kind {
        let mut listings = self
            .listings()
            .filter(|listing| listing.kind().is_read_by_sql() && listing.kind() != Kind::TABLE);
        listings
            .find(|listing| listing.header(name).is_some())
            .map_or(Kind::TABLE, AnyListing::kind)
    }

    pub fn is_in_replica(&self, name: &ObjectName) -> bool {
        let database = name.database();
        self.part::<Databases>()
            .get(database)
            .is_some_and(|database| database.is_replica)
            || self.listings().any(|listing| listing.is_replica(database))
    }

    /// The warehouse that a listed object names.
    pub fn warehouse_of(&self, id: &ObjectId) -> Option<&str> {
        self.listing(id.kind)?.warehouse_of(&id.name)
    }
}

fn find<Key: Any, T>(slots: &[(TypeId, T)]) -> Option<&T> {
    slots
        .iter()
        .find(|(key, _)| *key == TypeId::of::<Key>())
        .map(|(_, value)| value)
}

fn put<T>(slots: &mut Vec<(TypeId, T)>, slot: (TypeId, T)) {
    match slots.iter_mut().find(|(key, _)| *key == slot.0) {
        Some(old) => *old = slot,
        None => slots.push(slot),
    }
}
