//! A request's query string.

use std::collections::BTreeMap;
use std::str::FromStr;

use frostwatch_core::base::ObjectName;
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::model::{Kind, Object, ObjectId};

use super::response::Problem;
use crate::export::{Published, View};

pub type Parameters = BTreeMap<String, String>;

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
