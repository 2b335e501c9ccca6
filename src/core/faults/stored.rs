//! How faults are written to disk.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::fault::{Acceptance, Fault, LeftBehind, Visibility};
use super::tracker::Faults;
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::model::{Kind, ObjectId, Severity, SnowflakeError, Text, known_entries};
use crate::signals::{Baseline, Excuse, Facts, Fix, Message, Observation, Signal, Suspension};

impl Serialize for Faults {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.iter())
    }
}

/// Another release may count two signals as one fault. The first by precedence then names it.
impl<'de> Deserialize<'de> for Faults {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut stored: Vec<Fault> = known_entries(input)?;
        stored.sort_by_key(|fault| (!fault.is_confirmed, fault.signal()));
        let mut faults = Self::default();
        for fault in stored {
            let level = if fault.is_confirmed {
                fault.level
            } else {
                Severity::Info
            };
            let kept = faults.open.entry(fault.id()).or_insert(fault);
            kept.level = kept.level.max(level);
        }
        Ok(faults)
    }
}

stored_as! {
    struct StoredObjectId for ObjectId {
        "kind" => kind: Kind,
        "name" => name: ObjectName,
    }
}

stored_as! {
    struct StoredFault for Fault {
        "latest" => latest: Observation,
        #[serde(default, deserialize_with = "known_entries")] "also" => also: Vec<(Signal, Message)>,
        "level" => level: Severity,
        "noticed_at" => noticed_at: Time,
        "is_confirmed" => is_confirmed: bool,
        #[serde(default)] "held_from" => held_from: Option<Time>,
        #[serde(default)] "visibility" => visibility: Visibility,
        "clear_since" => clear_since: Option<Time>,
        "cause" => cause: Option<ObjectId>,
        "acceptance" => acceptance: Option<Acceptance>,
        "left_behind" => left_behind: Option<LeftBehind>,
        "settings" => settings_digest: Option<u32>,
        #[serde(default)] "noticed_in_poll" => noticed_in_poll: Time,
    }
}

stored_as! {
    struct StoredObservation for Observation {
        "signal" => signal: Signal,
        "id" => id: ObjectId,
        "severity" => severity: Severity,
        "excuse" => excuse: Option<Excuse>,
        #[serde(default)] "is_unproven" => is_unproven: bool,
        "message" => message: Message,
        "fix" => fix: Fix,
        "owner" => owner: Option<Text>,
        "labels" => labels: BTreeMap<String, String>,
        "as_of" => as_of: Time,
        "since" => since: Time,
        "facts" => facts: Facts,
    }
}

stored_as! {
    struct StoredFacts for Facts {
        "began" => began: Option<Time>,
        "failed_at" => failed_at: Option<Time>,
        "event_at" => event_at: Option<Time>,
        "deployed_at" => deployed_at: Option<Time>,
        "last_data" => last_data: Option<Time>,
        "period" => period: Option<Span>,
        "baseline" => baseline: Option<Baseline>,
        "error" => error: Option<SnowflakeError>,
        "query_id" => query_id: Option<String>,
        "failed_task" => failed_task: Option<ObjectName>,
        "quiet_source" => quiet_source: Option<ObjectName>,
        #[serde(default)] "delayed_by" => delayed_by: Option<ObjectId>,
        "suspension" => suspension: Option<Suspension>,
        "may_be_symptom" => may_be_symptom: bool,
        "needs_history" => needs_history: bool,
    }
}

stored_as! {
    struct StoredSuspension for Suspension {
        "is_by_a_person" => is_by_a_person: bool,
        "at" => at: Option<Time>,
        "resume" => resume: Fix,
        "goes_last" => goes_last: bool,
    }
}

stored_as! {
    struct StoredAcceptance for Acceptance {
        "at" => at: Time,
        "incident" => incident: Option<String>,
        "severity" => severity: Severity,
        "suspended_until" => suspended_until: Option<Time>,
    }
}

stored_as! {
    struct StoredLeftBehind for LeftBehind {
        "incident" => incident: String,
        "cause" => cause: String,
        "fixed_at" => fixed_at: Time,
        "group" => group: Option<String>,
    }
}
