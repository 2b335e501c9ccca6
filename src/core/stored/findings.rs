//! How findings and the tracker are written to disk.

use std::collections::BTreeMap;

use crate::base::{ObjectName, Time, stored_as};
use crate::diagnosis::{Tracked, Tracker};
use crate::findings::{Evidence, Finding, Severity, Signal};
use crate::model::known_entries;
use crate::model::{Kind, ObjectId, Text};

stored_as! {
    struct StoredObjectId for ObjectId {
        "kind" => kind: Kind,
        "name" => name: ObjectName,
    }
}

stored_as! {
    struct StoredFinding for Finding {
        "signal" => signal: Signal,
        "severity" => severity: Severity,
        "id" => id: ObjectId,
        "message" => message: String,
        "fix" => fix: String,
        "query_id" => query_id: Option<String>,
        "owner" => owner: Option<Text>,
        "labels" => labels: BTreeMap<String, String>,
        "cause" => cause: Option<ObjectId>,
        #[serde(deserialize_with = "known_entries")] "also" => also: Vec<Signal>,
        "as_of" => as_of: Time,
        "since" => since: Time,
        "may_be_symptom" => may_be_symptom: bool,
        "wants_look" => needs_history: bool,
        "in_grace" => in_grace: bool,
        "mended_at" => mended_at: Option<Time>,
        #[serde(default)] "evidence" => evidence: Evidence,
    }
}

stored_as! {
    struct StoredEvidence for Evidence {
        "began" => began: Option<Time>,
        "last_data" => last_data: Option<Time>,
        "error" => error: Option<String>,
        "code" => code: Option<String>,
        "failed_task" => failed_task: Option<ObjectName>,
        "quiet_source" => quiet_source: Option<ObjectName>,
        #[serde(default)] "is_second_fault" => is_second_fault: bool,
    }
}

stored_as! {
    struct StoredTracker for Tracker {
        #[serde(deserialize_with = "known_entries")] "open" => open: Vec<Tracked>,
        #[serde(deserialize_with = "known_entries")] "published" => published: Vec<Finding>,
    }
}

stored_as! {
    struct StoredTracked for Tracked {
        "row" => finding: Finding,
        "noticed_at" => noticed_at: Time,
        "is_shown" => is_shown: bool,
        "gone_since" => gone_since: Option<Time>,
        "eased_since" => eased_since: Option<Time>,
    }
}
