//! Reads the names of kinds, signals and collectors. A later release may have stored some that this one lacks.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{CollectorHealth, Health, Kind};
use crate::registry;
use crate::signals::Signal;

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?
            .parse()
            .map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Signal {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        registry::signals()
            .find(|signal| signal.as_str() == name)
            .ok_or_else(|| D::Error::custom(format!("the signal {name:?} is unknown")))
    }
}

impl Serialize for Health {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Health {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut by_name = BTreeMap::<String, CollectorHealth>::deserialize(input)?;
        Ok(registry::collectors()
            .filter_map(|collector| Some((collector, by_name.remove(collector.as_str())?)))
            .collect())
    }
}
