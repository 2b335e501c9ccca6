//! The values of the Snowflake tags that the configuration takes labels from.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::kind::Kind;
use super::part::part;
use crate::base::{ObjectName, Time, keywords};

keywords! {
    /// What `SYSTEM$GET_TAG` calls the things that can have a tag.
    pub enum Domain {
        Database = "database",
        Schema = "schema",
        Table = "table",
        Stream = "stream",
        Task = "task",
        Pipe = "pipe",
        Alert = "alert",
        Warehouse = "warehouse",
    }
}

/// Something that can have a tag. The parts of its name that it lacks are empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tagged(pub ObjectName, pub Domain);

impl Tagged {
    /// An object, its schema and its database, as far as they take tags. The nearest value wins.
    pub fn nearest_first(kind: Kind, name: &ObjectName) -> impl Iterator<Item = Self> + use<> {
        let own = kind
            .as_str()
            .parse()
            .ok()
            .or(kind.is_read_by_sql().then_some(Domain::Table));
        let own = own.map(|domain| Self(name.clone(), domain));
        let schema = (!name.is_in_account()).then(|| Self(name.schema_only(), Domain::Schema));
        own.into_iter()
            .chain(std::iter::successors(schema, Self::parent))
    }

    pub fn parent(&self) -> Option<Self> {
        match self.1 {
            Domain::Database | Domain::Warehouse => None,
            Domain::Schema => Some(Self(
                ObjectName::new(self.0.database(), "", ""),
                Domain::Database,
            )),
            _ => Some(Self(self.0.schema_only(), Domain::Schema)),
        }
    }
}

/// By tag. A value that is the same as the one above it is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    from = "Vec<(ObjectName, Tagged, String)>",
    into = "Vec<(ObjectName, Tagged, String)>"
)]
pub struct TagValues(pub Arc<BTreeMap<ObjectName, BTreeMap<Tagged, String>>>);

part!(TagValues);

impl TagValues {
    pub fn first_among(
        &self,
        tag: &ObjectName,
        mut places: impl Iterator<Item = Tagged>,
    ) -> Option<&str> {
        let values = self.0.get(tag)?;
        places
            .find_map(|place| values.get(&place))
            .map(String::as_str)
    }
}

impl From<Vec<(ObjectName, Tagged, String)>> for TagValues {
    fn from(entries: Vec<(ObjectName, Tagged, String)>) -> Self {
        let mut by_tag = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (tag, place, value) in entries {
            by_tag.entry(tag).or_default().insert(place, value);
        }
        Self(Arc::new(by_tag))
    }
}

impl From<TagValues> for Vec<(ObjectName, Tagged, String)> {
    fn from(values: TagValues) -> Self {
        let of_tag = |(tag, values): (&ObjectName, &BTreeMap<Tagged, String>)| {
            Self::from_iter(
                values
                    .iter()
                    .map(|(place, value)| (tag.clone(), place.clone(), value.clone())),
            )
        };
        values.0.iter().flat_map(of_tag).collect()
    }
}

/// How far the reading of tags has got since the start.
#[derive(Clone, Debug, Default)]
pub struct TagReads {
    pub read_at: HashMap<Tagged, Time>,
    /// The tags that the role may not read, with when that was last tried, and Snowflake's error.
    pub refused: BTreeMap<ObjectName, (Time, String)>,
}

part!(TagReads);

impl TagReads {
    pub fn covers(&self, kind: Kind, name: &ObjectName) -> bool {
        Tagged::nearest_first(kind, name).all(|place| self.read_at.contains_key(&place))
    }
}
