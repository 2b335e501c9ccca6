//! A request's query string.

use std::collections::BTreeSet;
use std::str::FromStr;

use frostwatch_core::base::ObjectName;
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::model::{Kind, Object, ObjectId};

use serde::Deserialize;

use super::kept::KeptFilters;
use super::response::Problem;
use crate::export::{Published, View};

/// Each value of a filter costs a comparison with every object.
const MAX_REPEATS: usize = 32;

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// The last, if it is given more than once.
    pub fn get(&self, key: &str) -> Option<&String> {
        self.0
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Each value that is not empty, once.
    pub fn all(&self, key: &str) -> Vec<&str> {
        let values = self
            .0
            .iter()
            .filter(|(name, _)| name == key)
            .map(|(_, value)| value.trim());
        let values = BTreeSet::from_iter(values.filter(|value| !value.is_empty()));
        values.into_iter().take(MAX_REPEATS).collect()
    }

    pub fn own_filters(&self) -> KeptFilters {
        KeptFilters::read(true, |key| self.all_owned(key))
    }

    pub fn carried_filters(&self) -> KeptFilters {
        KeptFilters::read(false, |key| self.all_owned(key))
    }

    pub fn all_owned(&self, key: &str) -> Vec<String> {
        self.all(key).into_iter().map(str::to_owned).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }
}

/// A form sends its empty fields too.
pub fn given<'a>(parameters: &'a Parameters, key: &str) -> Option<&'a str> {
    parameters
        .get(key)
        .map(|value| value.trim())
        .filter(|value| !value.is_empty())
}

pub fn choice<T: FromStr<Err = String>>(
    parameters: &Parameters,
    key: &str,
) -> Result<Option<T>, Problem> {
    given(parameters, key)
        .map(str::parse)
        .transpose()
        .map_err(|error| Problem::bad_request(format!("{key}: {error}.")))
}

pub fn named_view<'a>(published: &'a Published, parameters: &Parameters) -> Option<&'a View> {
    let label = parameters.get("account")?;
    let mut views = published.views.iter().map(|view| &**view);
    views.find(|view| view.account.label == *label)
}

pub fn named_object(kind: Kind, parameters: &Parameters) -> ObjectId {
    let part = |key: &str| parameters.get(key).map_or("", String::as_str);
    let name = match part("pipe") {
        pipe if kind == Channel::KIND && !pipe.is_empty() => {
            ObjectName::channel(part("database"), part("schema"), part("name"), pipe)
        }
        _ => ObjectName::new(part("database"), part("schema"), part("name")),
    };
    ObjectId { kind, name }
}
