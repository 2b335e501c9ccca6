//! What a kind is given when it is polled, and what it gives back.

use futures_util::future::LocalBoxFuture;

use crate::model::{AccountSettings, Collector, Lineage, Snapshot};
use crate::query::{Error, Polled, Source};

#[derive(Clone, Copy)]
pub struct Poll<'a> {
    pub source: &'a Source,
    pub account: &'a AccountSettings,
    /// What was known when the poll began.
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
}

/// Asks Snowflake, and gives a snapshot that holds only what is new. After an `Err` the old values stay.
pub type Update<'a> = LocalBoxFuture<'a, Result<Polled<Snapshot>, Error>>;

/// One collector's share of a poll.
pub struct Collection<'a> {
    pub collector: Collector,
    pub update: Update<'a>,
}

/// A collector that needs a warehouse.
pub struct HistoryReader {
    pub collector: Collector,
    /// Gives `None` if the poll does not ask for what it reads.
    pub read: for<'a> fn(&'a Poll<'a>, &'a Reads) -> Option<Update<'a>>,
}

/// What one poll on a warehouse reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Reads {
    pub warehouse: String,
    /// Task runs, and the refreshes and graph of dynamic tables.
    pub runs: bool,
    pub loads: Option<PipeLoads>,
    pub freshness: FreshnessReads,
    /// The loads of all tables in the last weeks, unless they are known. Only the daemon has a use for them.
    pub past_loads: bool,
    /// If it is the first read of runs or refreshes, it keeps what a replay needs.
    pub replay: bool,
}

/// Whose failed loads to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PipeLoads {
    All,
    /// A few tables', and others' in the next turn, so that frequent polls stay short.
    Turn(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FreshnessReads {
    All,
    /// Only the tables that are stale unless they have changed.
    AtRisk,
}

impl Reads {
    pub fn everything(warehouse: &str) -> Self {
        Self {
            warehouse: warehouse.to_owned(),
            runs: true,
            loads: Some(PipeLoads::All),
            freshness: FreshnessReads::All,
            past_loads: false,
            replay: false,
        }
    }
}
