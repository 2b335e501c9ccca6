//! All the objects of one kind, and how much of the account they cover.

use std::fmt;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::{Channel, DynamicTable, Header, Kind, ObjectId, ObjectName, Pipe, Stream, Task};
use crate::snowflake::ident::quote_if_needed;

pub trait Object: Clone {
    const KIND: Kind;

    fn header(&self) -> &Header;

    fn name(&self) -> &ObjectName {
        &self.header().name
    }

    fn id(&self) -> ObjectId {
        ObjectId::new(Self::KIND, self.name())
    }
}

macro_rules! objects {
    ($($kind:ident),*) => {$(
        impl Object for $kind {
            const KIND: Kind = Kind::$kind;

            fn header(&self) -> &Header {
                &self.header
            }
        }
    )*};
}
objects!(Stream, Task, DynamicTable, Pipe, Channel);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Account,
    Database(String),
    Schema(String, String),
}

impl Scope {
    pub fn contains(&self, name: &ObjectName) -> bool {
        match self {
            Self::Account => true,
            Self::Database(database) => name.database() == database,
            Self::Schema(database, schema) => {
                name.database() == database && name.schema() == schema
            }
        }
    }

    /// The scope one level down that holds `name`.
    pub fn narrowed_to(&self, name: &ObjectName) -> Option<Self> {
        match self {
            _ if !self.contains(name) => None,
            Self::Account => Some(Self::Database(name.database().to_owned())),
            Self::Database(database) => {
                Some(Self::Schema(database.clone(), name.schema().to_owned()))
            }
            Self::Schema(..) => None,
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account => out.write_str("the account"),
            Self::Database(database) => write!(out, "database {}", quote_if_needed(database)),
            Self::Schema(database, schema) => {
                write!(
                    out,
                    "schema {}.{}",
                    quote_if_needed(database),
                    quote_if_needed(schema)
                )
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    from = "Unsorted<T>",
    bound(deserialize = "T: Object + Deserialize<'de>")
)]
pub struct Listing<T> {
    items: Vec<T>,
    /// Where the last poll could not look. The objects there are those of an earlier poll, if any.
    unread: Vec<Scope>,
    /// Positions in `items`, by name.
    #[serde(skip)]
    index: HashTable<u32>,
}

#[derive(Deserialize)]
struct Unsorted<T> {
    items: Vec<T>,
    unread: Vec<Scope>,
}

impl<T: Object> From<Unsorted<T>> for Listing<T> {
    fn from(unsorted: Unsorted<T>) -> Self {
        Self::new(unsorted.items, unsorted.unread)
    }
}

/// Nothing has been read yet.
impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            unread: vec![Scope::Account],
            index: HashTable::new(),
        }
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
        (0..items.len() as u32)
            .for_each(|position| _ = index.insert_unique(hash_at(&position), position, hash_at));
        Self {
            items,
            unread,
            index,
        }
    }

    pub fn get(&self, name: &ObjectName) -> Option<&T> {
        let item = |position: &u32| &self.items[*position as usize];
        self.index
            .find(hash(name), |position| item(position).name() == name)
            .map(item)
    }

    pub fn first_in(&self, database: &str) -> Option<&T> {
        let first = self.items.get(
            self.items
                .partition_point(|item| item.name().database() < database),
        );
        first.filter(|item| item.name().database() == database)
    }

    pub fn in_scope(&self, scope: &Scope) -> &[T] {
        let first = match scope {
            Scope::Account => return &self.items,
            Scope::Database(database) => ObjectName::new(database, "", ""),
            Scope::Schema(database, schema) => ObjectName::new(database, schema, ""),
        };
        let rest = &self.items[self.items.partition_point(|item| *item.name() < first)..];
        &rest[..rest.partition_point(|item| scope.contains(item.name()))]
    }

    /// In the order of their names.
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.unread.is_empty()
    }

    /// Whether the last poll could look where the object is.
    pub fn is_current(&self, name: &ObjectName) -> bool {
        !self.unread.iter().any(|scope| scope.contains(name))
    }

    /// Whether the object is listed, or known not to exist.
    pub fn covers(&self, name: &ObjectName) -> bool {
        self.is_current(name) || self.get(name).is_some()
    }

    /// Whether the object is listed, or could exist unseen.
    pub fn may_hold(&self, name: &ObjectName) -> bool {
        !self.is_current(name) || self.get(name).is_some()
    }

    /// Names must not be changed through this.
    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }
}

fn hash(name: &ObjectName) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}
