//! Freshness checks and what they last read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ObjectName, Span, Time};

/// By `FreshnessCheck::key`.
pub type Readings = BTreeMap<String, Reading>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FreshnessCheck {
    pub table: ObjectName,
    /// Tells apart the checks of one table.
    pub label: String,
    /// A quoted column, or dbt's expression.
    pub column: String,
    pub filter: Option<String>,
    /// The zone of a value that has none. It is known to exist.
    pub zone: Option<String>,
    pub warn_after: Option<Span>,
    pub error_after: Option<Span>,
    /// The same for checks that read the same thing. It holds no SQL, as it is stored.
    pub key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub read_at: Time,
    pub newest: Newest,
    /// The table's change token from just before the scan.
    pub change_token: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Newest {
    At(Time),
    Empty,
    Unreadable(String),
}

impl Reading {
    pub fn newest_row(&self) -> Option<Time> {
        if let Newest::At(time) = self.newest {
            Some(time)
        } else {
            None
        }
    }
}
