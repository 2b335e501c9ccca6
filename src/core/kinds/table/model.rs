//! What the freshness checks last read.

use std::collections::BTreeMap;

use super::last_change::LastChanges;
use crate::base::Time;
use crate::model::{FreshnessCheck, Snapshot, part};

/// By `FreshnessCheck::key`.
pub type Readings = BTreeMap<String, Reading>;

part!(Readings);

/// What a check last read, from its column or from its table's changes.
pub fn reading_of(snapshot: &Snapshot, check: &FreshnessCheck) -> Option<Reading> {
    if check.column.is_some() {
        return snapshot.part::<Readings>().get(&check.key).cloned();
    }
    let change = snapshot.part::<LastChanges>().get(&check.table)?;
    let unknown = || {
        Newest::Unreadable(
            "SHOW TABLES counts no rows of it, and its change token is refused".to_owned(),
        )
    };
    Some(Reading {
        read_at: change.read_at,
        newest: change.time().map_or_else(unknown, Newest::At),
        change_token: None,
    })
}

/// The one reason for [`Newest::Unreadable`] that is not an error of Snowflake's, and so needs no masking.
pub const NOT_A_TIME: &str = "The check's column is not a timestamp or a date";

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub read_at: Time,
    pub newest: Newest,
    /// The table's change token from just before the scan.
    pub change_token: Option<String>,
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

#[derive(Clone, Debug, PartialEq)]
pub enum Newest {
    At(Time),
    Empty,
    Unreadable(String),
}
