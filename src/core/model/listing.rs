//! All the objects of one kind, and how much of the account they cover.

use std::any::Any;
use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::kind::Kind;
use super::object::{Header, Object};
use crate::base::{ObjectName, Scope, Time};

#[derive(Clone, Debug)]
pub struct Listing<T> {
    items: Vec<T>,
    /// Where the last poll could not look. The objects there are those of an earlier poll, if any.
    /// `None` before the first poll.
    unread: Option<Vec<Scope>>,
    /// Positions in `items`, by name.
    index: HashTable<u32>,
}

impl<T> Listing<T> {
    pub const NEVER_READ: Self = Self {
        items: Vec::new(),
        unread: None,
        index: HashTable::new(),
    };
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self::NEVER_READ
    }
}

impl<T: Object> Listing<T> {
    /// Of two items with one name, the first stays.
    pub fn new(mut items: Vec<T>, unread: Vec<Scope>) -> Self {
        if !items.is_sorted_by(|a, b| a.name() < b.name()) {
            items.sort_by(|a, b| a.name().cmp(b.name()));
            items.dedup_by(|later, first| later.name() == first.name());
        }
        items.shrink_to_fit();
        let mut index = HashTable::with_capacity(items.len());
        let hash_at = |position: &u32| hash(items[*position as usize].name());
        for position in 0..items.len() as u32 {
            index.insert_unique(hash_at(&position), position, hash_at);
        }
        Self {
            items,
            unread: Some(unread),
            index,
        }
    }

    /// A listing that is known to hold everything.
    pub fn whole(items: Vec<T>) -> Self {
        Self::new(items, Vec::new())
    }

    pub fn get(&self, name: &ObjectName) -> Option<&T> {
        if self.items.is_empty() {
            return None;
        }
        let item = |position: &u32| &self.items[*position as usize];
        self.index
            .find(hash(name), |position| item(position).name() == name)
            .map(item)
    }

    pub fn in_scope(&self, scope: &Scope) -> &[T] {
        let (database, schema) = match scope {
            Scope::Account => return &self.items,
            Scope::Database(database) => (database.as_str(), ""),
            Scope::Schema(database, schema) => (database.as_str(), schema.as_str()),
        };
        let is_before =
            |item: &T| (item.name().database(), item.name().schema()) < (database, schema);
        let rest = &self.items[self.items.partition_point(is_before)..];
        &rest[..rest.partition_point(|item| scope.contains(item.name()))]
    }

    /// In the order of their names.
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    /// Names must not be changed through this.
    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }

    /// The name must not be changed through this.
    pub fn get_mut(&mut self, name: &ObjectName) -> Option<&mut T> {
        let position = self
            .items
            .binary_search_by(|item| item.name().cmp(name))
            .ok()?;
        self.items.get_mut(position)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn unread(&self) -> &[Scope] {
        static EVERYTHING: [Scope; 1] = [Scope::Account];
        self.unread.as_deref().unwrap_or(&EVERYTHING)
    }

    pub fn mark_unread(&mut self) {
        self.unread = None;
    }

    pub fn is_whole(&self) -> bool {
        self.unread().is_empty()
    }

    /// Whether the last poll could look where the object is.
    pub fn is_current(&self, name: &ObjectName) -> bool {
        !self.unread().iter().any(|scope| scope.contains(name))
    }

    /// Whether the object is listed, or known not to exist.
    pub fn covers(&self, name: &ObjectName) -> bool {
        self.is_current(name) || self.get(name).is_some()
    }

    /// Whether the object is listed, or could exist unseen.
    pub fn may_hold(&self, name: &ObjectName) -> bool {
        !self.is_current(name) || self.get(name).is_some()
    }
}

fn hash(name: &ObjectName) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

/// A listing, for code that treats all kinds alike.
pub trait AnyListing: Any + Send + Sync {
    fn kind(&self) -> Kind;
    fn count(&self) -> usize;
    fn unread(&self) -> &[Scope];
    fn header(&self, name: &ObjectName) -> Option<&Header>;
    fn headers(&self) -> Box<dyn Iterator<Item = &Header> + '_>;
    fn is_replica(&self, database: &str) -> bool;
    fn warehouse_of(&self, name: &ObjectName) -> Option<&str>;
    fn warehouse_users(&self) -> Box<dyn Iterator<Item = WarehouseUser<'_>> + '_>;
}

pub struct WarehouseUser<'a> {
    pub kind: Kind,
    pub header: &'a Header,
    pub warehouse: &'a str,
    pub is_stopped: bool,
    pub gave_up_at: Option<Time>,
}

impl<T: Object> AnyListing for Listing<T> {
    fn kind(&self) -> Kind {
        T::KIND
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn unread(&self) -> &[Scope] {
        Self::unread(self)
    }

    fn header(&self, name: &ObjectName) -> Option<&Header> {
        self.get(name).map(T::header)
    }

    fn headers(&self) -> Box<dyn Iterator<Item = &Header> + '_> {
        Box::new(self.iter().map(T::header))
    }

    fn warehouse_of(&self, name: &ObjectName) -> Option<&str> {
        self.get(name)?.runs_on()
    }

    fn warehouse_users(&self) -> Box<dyn Iterator<Item = WarehouseUser<'_>> + '_> {
        Box::new(self.iter().filter_map(|object| {
            Some(WarehouseUser {
                kind: T::KIND,
                header: object.header(),
                warehouse: object.runs_on()?,
                is_stopped: object.is_stopped(),
                gave_up_at: object.gave_up_at(),
            })
        }))
    }

    fn is_replica(&self, database: &str) -> bool {
        let first = self
            .items
            .partition_point(|item| item.name().database() < database);
        self.items
            .get(first)
            .is_some_and(|item| item.name().database() == database && item.is_replica())
    }
}
