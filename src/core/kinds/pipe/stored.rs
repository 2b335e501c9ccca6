//! How pipes and their failed loads are written to disk.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::model::{LoadErrors, Loads, Pipe, PipeStatus, QueueError};
use crate::base::{ObjectName, Time, stored_as};
use crate::model::Header;
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[
    StoredPart::listing::<Pipe>("pipes"),
    StoredPart::of::<Loads>("loads", Kept::WithHistory),
];

stored_as! {
    struct StoredPipe for Pipe {
        "header" => header: Header,
        "checksum" => checksum: u32,
        "target" => target: Option<ObjectName>,
        #[serde(default)] "stage" => stage: Option<ObjectName>,
        "is_streaming" => is_streaming: bool,
        "is_default" => is_default: bool,
        "status" => status: Option<PipeStatus>,
        "status_refused" => status_refused: bool,
        #[serde(default)] "status_denied" => status_denied: bool,
    }
}

stored_as! {
    struct StoredPipeStatus for PipeStatus {
        "read_at" => read_at: Time,
        "state_code" => state_code: String,
        "pending_files" => pending_files: Option<u64>,
        "oldest_file" => oldest_file: Option<Time>,
        "last_ingested" => last_ingested: Option<Time>,
        "error" => error: Option<String>,
        #[serde(default)] "queue_error" => queue_error: Option<Box<QueueError>>,
    }
}

stored_as! {
    struct StoredQueueError for QueueError {
        "message" => message: String,
        "at" => at: Option<Time>,
        "last_received" => last_received: Option<Time>,
    }
}

stored_as! {
    struct StoredLoads for Loads {
        "pipes" => pipes: HashMap<ObjectName, LoadErrors>,
        "problems" => problems: BTreeMap<ObjectName, String>,
        #[serde(default)] "denied" => denied: BTreeMap<ObjectName, String>,
    }
}

stored_as! {
    struct StoredLoadErrors for LoadErrors {
        "read_at" => read_at: Time,
        "files" => files: u64,
        "last_at" => last_at: Time,
        "last_file" => last_file: String,
        "error" => error: String,
    }
}
