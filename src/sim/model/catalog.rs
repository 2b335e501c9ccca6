//! The objects of one kind, by number and by name.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use crate::name::Name;
use crate::time::Ms;

pub type Id = u32;

pub struct Entry<T> {
    pub id: Id,
    pub name: Name,
    pub created: Ms,
    /// A dropped object keeps its number, because history refers to it.
    pub dropped: bool,
    state: T,
}

pub struct Catalog<T> {
    noun: &'static str,
    entries: Vec<Entry<T>>,
    ids: BTreeMap<Name, Id>,
}

impl<T> Catalog<T> {
    pub fn new(noun: &'static str) -> Self {
        Self {
            noun,
            entries: Vec::new(),
            ids: BTreeMap::new(),
        }
    }

    /// As CREATE OR REPLACE.
    pub fn insert(&mut self, name: Name, created: Ms, state: T) -> Id {
        let id = self.entries.len() as Id;
        if let Some(replaced) = self.ids.insert(name.clone(), id) {
            self[replaced].dropped = true;
        }
        self.entries.push(Entry {
            id,
            name,
            created,
            dropped: false,
            state,
        });
        id
    }

    pub fn find(&self, name: &Name) -> Option<&Entry<T>> {
        self.ids.get(name).map(|id| &self[*id])
    }

    pub fn id(&self, name: &Name) -> Id {
        self.find(name)
            .unwrap_or_else(|| panic!("there is no {} {name}", self.noun))
            .id
    }

    pub fn named(&self, text: &str) -> &Entry<T> {
        &self[self.id(&Name::object(text))]
    }

    pub fn named_mut(&mut self, text: &str) -> &mut Entry<T> {
        let id = self.named(text).id;
        &mut self[id]
    }

    /// In the order of their names.
    pub fn within<'a>(&'a self, scope: &Name) -> impl Iterator<Item = &'a Entry<T>> + use<'a, T> {
        let scope = scope.clone();
        self.ids
            .range(scope.clone()..)
            .take_while(move |(name, _)| name.is_in(&scope))
            .map(|(_, id)| &self[*id])
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry<T>> {
        self.ids.values().map(|id| &self[*id])
    }

    /// Returns how many there were.
    pub fn drop_within(&mut self, scope: &Name) -> usize {
        let doomed: Vec<Id> = self.within(scope).map(|entry| entry.id).collect();
        for id in &doomed {
            let entry = &mut self.entries[*id as usize];
            entry.dropped = true;
            self.ids.remove(&entry.name);
        }
        doomed.len()
    }
}

impl<T> Index<Id> for Catalog<T> {
    type Output = Entry<T>;

    fn index(&self, id: Id) -> &Entry<T> {
        &self.entries[id as usize]
    }
}

impl<T> IndexMut<Id> for Catalog<T> {
    fn index_mut(&mut self, id: Id) -> &mut Entry<T> {
        &mut self.entries[id as usize]
    }
}

impl<T> Deref for Entry<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Entry<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}
