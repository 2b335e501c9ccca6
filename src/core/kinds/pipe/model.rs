//! A pipe as SHOW and its status describe it, and its failed loads.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::base::{ObjectName, Time, ident};
use crate::model::Differences;
use crate::model::{Header, InSql, Kind, KindDeclaration, Object, part};

#[derive(Clone, Debug, Default)]
pub struct Pipe {
    pub header: Header,
    /// Of its definition.
    pub checksum: u32,
    pub target: Option<ObjectName>,
    /// The stage that it loads from.
    pub stage: Option<ObjectName>,
    pub is_streaming: bool,
    /// The streaming pipe that Snowflake makes for a table.
    pub is_default: bool,
    pub status: Option<PipeStatus>,
    /// The statement for its status failed, for whatever reason.
    pub status_refused: bool,
    /// It failed for want of a grant.
    pub status_denied: bool,
}

/// The stage of `COPY INTO t FROM @stage/path`.
pub fn stage_in(definition: &str, home: &ObjectName) -> Option<ObjectName> {
    let (_, place) = definition.split_once('@')?;
    let (parts, _) = ident::split_prefix(place.split('/').next()?)?;
    home.resolve(&parts)
}

impl Object for Pipe {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 30,
        name: "pipe",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        differences.code("definition", before.checksum, self.checksum);
    }

    fn is_stopped(&self) -> bool {
        self.status
            .as_ref()
            .is_some_and(|status| status.is_paused() || status.is_broken())
    }
}

#[derive(Clone, Debug, Default)]
pub struct PipeStatus {
    pub read_at: Time,
    pub state_code: String,
    pub pending_files: Option<u64>,
    pub oldest_file: Option<Time>,
    pub last_ingested: Option<Time>,
    pub error: Option<String>,
    pub queue_error: Option<Box<QueueError>>,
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

/// The last error in reading a pipe's queue of notifications. The pipe stays `RUNNING` through it.
#[derive(Clone, Debug, Default)]
pub struct QueueError {
    pub message: String,
    pub at: Option<Time>,
    /// When a notification last came from the queue.
    pub last_received: Option<Time>,
}

/// The pipes whose files failed to load lately.
#[derive(Clone, Debug, Default)]
pub struct Loads {
    pub pipes: HashMap<ObjectName, LoadErrors>,
    /// By table: why its loads could not be read when it was last its turn, unless that was for want of a grant.
    pub problems: BTreeMap<ObjectName, String>,
    /// By table: the error, if it was.
    pub denied: BTreeMap<ObjectName, String>,
}

part!(Loads);

#[derive(Clone, Debug, Default)]
pub struct LoadErrors {
    pub read_at: Time,
    pub files: u64,
    pub last_at: Time,
    pub last_file: String,
    pub error: String,
}
