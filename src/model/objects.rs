//! The things in an account, as SHOW describes them.
//!
//! Each carries `seen_at`, the time of Snowflake's answer, and is judged as of that time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ObjectName, Schedule, Span, Time, spelled};
use crate::sql::{Input, References};

/// A short text that many objects share, such as a role or a warehouse.
pub type Text = Arc<str>;

/// For a list that every object keeps.
pub fn without_spare_room<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Box::from_iter(items).into_vec()
}

spelled! {
    pub enum Kind {
        Account = "account",
        Channel = "channel",
        Pipe = "pipe",
        Stream = "stream",
        Task = "task",
        DynamicTable = "dynamic_table",
        Table = "table",
    }
}

impl Kind {
    /// `dynamic table` for `dynamic_table`.
    pub fn in_words(self) -> String {
        self.as_str().replace('_', " ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId {
    pub kind: Kind,
    pub name: ObjectName,
}

impl ObjectId {
    pub fn new(kind: Kind, name: &ObjectName) -> Self {
        Self {
            kind,
            name: name.clone(),
        }
    }
}

/// What every listed object has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub name: ObjectName,
    pub owner: Option<Text>,
    pub created_on: Option<Time>,
    pub seen_at: Time,
}

spelled! {
    #[derive(Default)]
    pub enum StreamMode {
        #[default]
        Standard = "default",
        AppendOnly = "append_only",
        InsertOnly = "insert_only",
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stream {
    pub header: Header,
    /// The table or view that it is on, unless a missing grant hides it.
    pub source: Option<ObjectName>,
    pub source_type: Option<Text>,
    /// The tables under a view. Empty when the source is a table.
    pub base_tables: Vec<ObjectName>,
    pub mode: StreamMode,
    pub stale: Option<bool>,
    pub stale_after: Option<Time>,
    pub invalid_reason: Option<String>,
}

impl Stream {
    pub fn is_on_stage(&self) -> bool {
        self.is_on(&["stage", "directory table"])
    }

    /// Snowflake has append-only streams on neither stages nor dynamic tables.
    pub fn can_be_append_only(&self) -> bool {
        !self.is_on_stage() && !self.is_on(&["dynamic table"])
    }

    fn is_on(&self, source_types: &[&str]) -> bool {
        let own = self.source_type.as_deref().unwrap_or_default();
        source_types
            .iter()
            .any(|kind| own.eq_ignore_ascii_case(kind))
    }

    /// The tables whose retention decides when it goes stale.
    pub fn tables(&self) -> &[ObjectName] {
        if self.is_on_stage() {
            &[]
        } else if self.base_tables.is_empty() {
            self.source.as_slice()
        } else {
            &self.base_tables
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task {
    pub header: Header,
    pub warehouse: Option<Text>,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    pub schedule: Option<Arc<Schedule>>,
    pub predecessors: Vec<ObjectName>,
    /// The root whose finalizer this is.
    pub finalizes: Option<ObjectName>,
    pub code: Arc<TaskCode>,
    pub last_committed_on: Option<Time>,
    pub last_suspended_on: Option<Time>,
    /// It stays after a resume.
    pub reason_code: Option<Text>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TaskCode {
    pub body: String,
    pub condition: Option<String>,
    /// The streams that the condition tests.
    pub waits_for: Vec<ObjectName>,
    pub references: References,
}

impl Task {
    pub fn is_suspended(&self) -> bool {
        self.suspended == Some(true)
    }

    pub fn is_started(&self) -> bool {
        self.suspended == Some(false)
    }

    /// The tasks that must run before it.
    pub fn parents(&self) -> impl Iterator<Item = &ObjectName> {
        self.predecessors.iter().chain(&self.finalizes)
    }

    /// Nothing but `EXECUTE TASK` could start it.
    pub fn runs_by_hand(&self) -> bool {
        self.schedule.is_none() && self.code.condition.is_none() && self.parents().next().is_none()
    }

    /// When it was last suspended, if that was for its errors.
    pub fn gave_up_on(&self) -> Option<Time> {
        self.last_suspended_on
            .filter(|_| self.reason_code.as_deref() == Some("SUSPENDED_DUE_TO_ERRORS"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetLag {
    Fixed(Span),
    Downstream,
    /// The scheduler is disabled, or the cell is hidden.
    #[default]
    None,
}

spelled! {
    #[derive(Default)]
    pub enum RefreshMode {
        Incremental = "incremental",
        Full = "full",
        Auto = "auto",
        Adaptive = "adaptive",
        CustomIncremental = "custom_incremental",
        #[default]
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DynamicTable {
    pub header: Header,
    pub warehouse: Option<Text>,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    pub last_suspended_on: Option<Time>,
    pub target_lag: TargetLag,
    /// The time of its data, or of its creation before the first refresh. `None` if the cell cannot be read.
    pub data_time: Option<Time>,
    pub has_refreshed: bool,
    pub mode: RefreshMode,
    /// The mode that its author asked for.
    pub configured_mode: RefreshMode,
    pub mode_reason: Option<String>,
    pub is_replica: bool,
    pub query: Arc<Query>,
}

/// What a dynamic table's CREATE statement says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Query {
    pub checksum: u32,
    /// `None` if the text is hidden or cannot be parsed.
    pub inputs: Option<Vec<Input>>,
    pub declared_mode: RefreshMode,
}

impl DynamicTable {
    pub fn is_suspended(&self) -> bool {
        self.suspended == Some(true)
    }

    pub fn lag(&self) -> Option<Span> {
        self.data_time
            .map(|time| (self.header.seen_at - time).max(Span::ZERO))
    }

    pub fn fell_to_full(&self) -> bool {
        self.mode == RefreshMode::Full
            && match self.configured_mode {
                RefreshMode::Auto => true,
                RefreshMode::Full => false,
                _ => self.mode_reason.is_some(),
            }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pipe {
    pub header: Header,
    /// Of its definition.
    pub checksum: u32,
    pub target: Option<ObjectName>,
    pub is_streaming: bool,
    /// The streaming pipe that Snowflake makes for a table.
    pub is_default: bool,
    pub status: Option<PipeStatus>,
    /// The statement for its status failed, for whatever reason.
    pub status_refused: bool,
    /// It failed for want of a grant.
    #[serde(default)]
    pub status_denied: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PipeStatus {
    pub read_at: Time,
    pub state_code: String,
    pub pending_files: Option<u64>,
    pub oldest_file: Option<Time>,
    pub last_ingested: Option<Time>,
    pub error: Option<String>,
    #[serde(default)]
    pub queue_error: Option<Box<QueueError>>,
}

/// The last error in reading a pipe's queue of notifications. The pipe stays `RUNNING` through it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct QueueError {
    pub message: String,
    pub at: Option<Time>,
    /// When a notification last came from the queue.
    pub last_received: Option<Time>,
}

impl PipeStatus {
    pub fn is_paused(&self) -> bool {
        self.state_code == "PAUSED"
    }

    /// It belongs to a clone or a replica, and is not meant to load.
    pub fn is_on_standby(&self) -> bool {
        ["STOPPED_CLONED", "READ_ONLY", "FAILING_OVER"].contains(&self.state_code.as_str())
    }

    pub fn is_running(&self) -> bool {
        self.state_code == "RUNNING"
    }

    pub fn is_understood(&self) -> bool {
        self.is_running() || self.is_paused() || self.is_on_standby() || self.is_broken()
    }

    pub fn is_broken(&self) -> bool {
        let code = &self.state_code;
        (code.starts_with("STOPPED_") || code.starts_with("STALLED_")) && !self.is_on_standby()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Channel {
    pub header: Header,
    pub table: Option<ObjectName>,
    pub status: Option<ChannelStatus>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChannelStatus {
    pub read_at: Time,
    pub state_code: Option<String>,
    pub rows_inserted: Option<u64>,
    pub rows_parsed: Option<u64>,
    pub rows_rejected: Option<u64>,
    pub last_rejection: Option<Time>,
    pub error: Option<String>,
    pub latency: Option<Span>,
}

impl ChannelStatus {
    pub fn is_healthy(&self) -> Option<bool> {
        self.state_code
            .as_deref()
            .map(|code| matches!(code, "SUCCESS" | "ACTIVE"))
    }
}
