//! How task graphs are written to disk.

use std::sync::Arc;

use super::model::TaskGraph;
use crate::base::{ObjectName, Schedule, Time, stored_as};
use crate::model::{Header, Text};
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<TaskGraph>("task_graphs")];

stored_as! {
    struct StoredTaskGraph for TaskGraph {
        "header" => header: Header,
        "suspended" => suspended: Option<bool>,
        "schedule" => schedule: Option<Arc<Schedule>>,
        "condition" => condition: Option<String>,
        "default_warehouse" => default_warehouse: Option<Text>,
        "last_suspended_on" => last_suspended_on: Option<Time>,
        "reason_code" => reason_code: Option<Text>,
        "has_pending_changes" => has_pending_changes: bool,
        "root" => root: Option<ObjectName>,
    }
}
