//! How dynamic tables and their refreshes are written to disk.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::model::{DynamicTable, GraphEntry, Query, RefreshGraph, RefreshMode, TargetLag};
use super::refreshes::{Refresh, RefreshAction, RefreshState, Refreshes};
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::model::{Failure, Header, Log, Streak, Text};
use crate::sql::Input;
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[
    StoredPart::listing::<DynamicTable>("dynamic_tables"),
    StoredPart::of::<Log<Refreshes>>("refreshes", Kept::WithHistory),
    StoredPart::of::<RefreshGraph>("graph", Kept::WithHistory),
];

stored_as! {
    struct StoredDynamicTable for DynamicTable {
        "header" => header: Header,
        "warehouse" => warehouse: Option<Text>,
        "suspended" => suspended: Option<bool>,
        "last_suspended_on" => last_suspended_on: Option<Time>,
        "target_lag" => target_lag: TargetLag,
        "data_time" => data_time: Option<Time>,
        "has_refreshed" => has_refreshed: bool,
        "mode" => mode: RefreshMode,
        "configured_mode" => configured_mode: RefreshMode,
        "mode_reason" => mode_reason: Option<String>,
        "is_replica" => is_replica: bool,
        #[serde(default)] "is_clone" => is_clone: bool,
        "query" => query: Arc<Query>,
    }
}

stored_as! {
    struct StoredQuery for Query {
        "checksum" => checksum: u32,
        "inputs" => inputs: Option<Vec<Input>>,
        "declared_mode" => declared_mode: RefreshMode,
    }
}

stored_as! {
    struct StoredRefreshes for Refreshes {
        "recent" => recent: Vec<Refresh>,
        "executing" => executing: Option<Time>,
        "last_failure" => last_failure: Option<Box<Failure>>,
        "last_rebuild" => last_rebuild: Option<Box<Failure>>,
        #[serde(default)] "rebuilds" => rebuilds: Vec<Time>,
        "streak" => streak: Streak,
        "counts" => counts: Vec<(RefreshState, RefreshAction, u64)>,
        "time_spent" => time_spent: Span,
    }
}

stored_as! {
    struct StoredRefresh for Refresh {
        "data_time" => data_time: Time,
        "ended" => ended: Time,
        "duration" => duration: Option<Span>,
        "state" => state: RefreshState,
        "action" => action: RefreshAction,
        "is_scheduled" => is_scheduled: bool,
    }
}

stored_as! {
    struct StoredRefreshGraph for RefreshGraph {
        "as_of" => as_of: Time,
        "tables" => tables: HashMap<ObjectName, GraphEntry>,
    }
}

stored_as! {
    struct StoredGraphEntry for GraphEntry {
        "inputs" => inputs: Option<Vec<Input>>,
        "reason_code" => reason_code: Option<String>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TargetLag", rename_all = "snake_case")]
enum StoredTargetLag {
    Fixed(Span),
    Downstream,
    None,
}

impl Serialize for TargetLag {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        StoredTargetLag::serialize(self, output)
    }
}

impl<'de> Deserialize<'de> for TargetLag {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        StoredTargetLag::deserialize(input)
    }
}
