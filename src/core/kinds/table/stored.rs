//! How tables and freshness readings are written to disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::columns::{Columns, TableColumns};
use super::last_change::{LastChange, LastChanges};
use super::learning::Learner;
use super::listing::{Gain, Table, Tables};
use super::model::{Newest, Reading, Readings};
use crate::base::{ObjectName, Time, stored_as};
use crate::model::ChangeLog;
use crate::model::{Header, Listing};
use crate::watch::{Kept, StoredPart};
use std::sync::Arc;

pub const PARTS: &[StoredPart] = &[
    StoredPart::of::<Readings>("freshness", Kept::WithHistory),
    StoredPart::of::<LastChanges>("last_changes", Kept::OnlyInRecordings),
];

stored_as! {
    struct StoredTables for Tables {
        "listed" => listed: Listing<Table>,
        "read_at" => read_at: Option<Time>,
        "vanished" => vanished: BTreeMap<ObjectName, Table>,
        "is_backfilled" => is_backfilled: bool,
    }
}

stored_as! {
    struct StoredTable for Table {
        "header" => header: Header,
        "dynamic" => is_dynamic: bool,
        "learned" => learner: Box<Learner>,
        "gain" => last_gain: Option<Gain>,
    }
}

stored_as! {
    struct StoredGain for Gain {
        "after" => after: Time,
        "seen_at" => seen_at: Time,
    }
}

stored_as! {
    struct StoredLastChange for LastChange {
        "read_at" => read_at: Time,
        "at" => at: Option<Time>,
        "first_seen" => first_seen: Option<Time>,
        "token_asked_at" => token_asked_at: Option<Time>,
        "has_token" => has_token: bool,
    }
}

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

stored_as! {
    struct StoredColumns for Columns {
        "tables" => tables: BTreeMap<ObjectName, Arc<TableColumns>>,
        "changes" => changes: ChangeLog,
        ..Columns::default()
    }
}

stored_as! {
    struct StoredTableColumns for TableColumns {
        "read_at" => read_at: Time,
        "list" => list: String,
    }
}
