//! How incidents are written to disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::cause::{Cause, CauseKind};
use super::incident::{
    Alert, Event, Incident, Labels, Member, MemberId, Members, Notice, Role, Wording,
};
use super::life::Incidents;
use super::record::{Record, Totals};
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::findings::{Severity, Signal};
use crate::model::{Change, ObjectId, Text, known_entries};

impl Serialize for CauseKind {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for CauseKind {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        match Self::NOT_OBJECTS
            .into_iter()
            .find(|kind| kind.as_str() == name)
        {
            Some(kind) => Ok(kind),
            None => name.parse().map(Self::Object).map_err(D::Error::custom),
        }
    }
}

/// A list of objects, signals and members, as JSON has only text for keys.
impl Serialize for Members {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(
            self.0
                .iter()
                .map(|(MemberId(id, signal), member)| (id, signal, member)),
        )
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let entries = known_entries::<_, (ObjectId, Option<Signal>, Member)>(input)?;
        Ok(Self(
            entries
                .into_iter()
                .map(|(id, signal, member)| (MemberId(id, signal), member))
                .collect(),
        ))
    }
}

stored_as! {
    struct StoredIncidents for Incidents {
        #[serde(deserialize_with = "known_entries")] "open" => open: Vec<Incident>,
        #[serde(deserialize_with = "known_entries")] "just_closed" => just_closed: Vec<Incident>,
        "totals" => totals: Totals,
        ..Incidents::default()
    }
}

stored_as! {
    struct StoredRecord for Record {
        #[serde(deserialize_with = "known_entries")] "incidents" => incidents: Vec<Arc<Incident>>,
    }
}

stored_as! {
    struct StoredTotals for Totals {
        "opened" => opened: BTreeMap<String, u64>,
        "closed" => closed: BTreeMap<String, u64>,
        "lasted" => lasted: BTreeMap<String, Span>,
    }
}

stored_as! {
    struct StoredIncident for Incident {
        "id" => id: String,
        "merged_ids" => merged_ids: Vec<String>,
        "cause" => cause: Cause,
        "former_causes" => former_causes: Vec<Cause>,
        "subject" => subject: Alert,
        "started_at" => started_at: Time,
        "closed_at" => closed_at: Option<Time>,
        "clear_since" => clear_since: Option<Time>,
        "mended_at" => mended_at: Option<Time>,
        "was_reopened" => was_reopened: bool,
        "wording" => wording: Wording,
        "worded_at" => worded_at: Time,
        "worded_detail" => worded_detail: String,
        #[serde(default)] "at_its_worst" => at_its_worst: (Wording, usize),
        "members" => members: Members,
        "alerts" => alerts: Vec<Alert>,
        "notices" => notices: Vec<Notice>,
        "events" => events: Vec<Event>,
        #[serde(deserialize_with = "known_entries")] "changes" => changes: Vec<Change>,
    }
}

stored_as! {
    struct StoredCause for Cause {
        "kind" => kind: CauseKind,
        "name" => name: ObjectName,
        "detail" => detail: String,
    }
}

stored_as! {
    struct StoredMember for Member {
        "signal" => signal: Signal,
        "role" => role: Role,
        "owner" => owner: Option<Text>,
        "labels" => labels: Labels,
        "is_current" => is_current: bool,
        "error" => error: Option<u32>,
    }
}

stored_as! {
    struct StoredAlert for Alert {
        "severity" => severity: Severity,
        "kind" => kind: CauseKind,
        "name" => name: ObjectName,
        "owner" => owner: Option<Text>,
        "labels" => labels: Labels,
    }
}

stored_as! {
    struct StoredNotice for Notice {
        "kind" => kind: CauseKind,
        "cause" => cause: String,
        "labels" => labels: Labels,
    }
}

stored_as! {
    struct StoredEvent for Event {
        "at" => at: Time,
        "text" => text: String,
    }
}

stored_as! {
    struct StoredWording for Wording {
        "summary" => summary: String,
        "detail" => detail: String,
        "error" => error: String,
        #[serde(default)] "error_code" => error_code: Option<String>,
        "held_up" => held_up: String,
        "fix" => fix: String,
        "advice" => advice: String,
        "runbook" => runbook: String,
    }
}
