//! How freshness readings are written to disk.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::{Newest, Reading, Readings};
use crate::base::{Time, stored_as};
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[StoredPart::of::<Readings>("freshness", Kept::WithHistory)];

stored_as! {
    struct StoredReading for Reading {
        "read_at" => read_at: Time,
        "newest" => newest: Newest,
        "change_token" => change_token: Option<String>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Newest", rename_all = "snake_case")]
enum StoredNewest {
    At(Time),
    Empty,
    Unreadable(String),
}

impl Serialize for Newest {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        StoredNewest::serialize(self, output)
    }
}

impl<'de> Deserialize<'de> for Newest {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        StoredNewest::deserialize(input)
    }
}
