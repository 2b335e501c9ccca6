//! What the freshness checks last read.

use std::collections::BTreeMap;

use crate::base::Time;
use crate::model::part;

/// By `FreshnessCheck::key`.
pub type Readings = BTreeMap<String, Reading>;

part!(Readings);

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
