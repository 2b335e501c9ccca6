//! How incidents are written to disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::incident::{
    Alert, ErrorSummary, Event, Impact, Incident, Labels, Member, Members, Notice, Role, Share,
    TeamImpact, Wording,
};
use super::life::Incidents;
use super::record::{Record, Totals};
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::explain::{Cause, CauseKind};
use crate::faults::{FaultId, Outcome};
use crate::model::{Change, ObjectId, Severity, SnowflakeError, Text, known_entries};
use crate::signals::{Fix, Message, Signal};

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

/// A list of objects and members, as JSON has only text for keys.
impl Serialize for Members {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.iter().map(|(id, member)| (&id.object, member)))
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let entries: Vec<(ObjectId, Member)> = known_entries(input)?;
        let keyed = |(id, member): (ObjectId, Member)| (FaultId::new(&id, member.signal), member);
        Ok(Self(entries.into_iter().map(keyed).collect()))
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
        #[serde(deserialize_with = "known_entries")] "former_causes" => former_causes: Vec<Cause>,
        "subject" => subject: Alert,
        "started_at" => started_at: Time,
        "closed_at" => closed_at: Option<Time>,
        "clear_since" => clear_since: Option<Time>,
        "outcome" => outcome: Option<Outcome>,
        "fixed_at" => fixed_at: Option<Time>,
        "recurred_at" => recurred_at: Option<Time>,
        #[serde(default)] "is_replayed" => is_replayed: bool,
        "was_reopened" => was_reopened: bool,
        "wording" => wording: Wording,
        "worded_at" => worded_at: Time,
        "worded_detail" => worded_detail: Message,
        "at_its_worst" => at_its_worst: (Wording, usize),
        "members" => members: Members,
        #[serde(deserialize_with = "known_entries")] "alerts" => alerts: Vec<Alert>,
        #[serde(deserialize_with = "known_entries")] "notices" => notices: Vec<Notice>,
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
        "rule" => rule: Option<String>,
        "outcome" => outcome: Option<Outcome>,
        "error" => error: Option<ErrorSummary>,
        "event_at" => event_at: Option<Time>,
    }
}

stored_as! {
    struct StoredErrorSummary for ErrorSummary {
        "fingerprint" => fingerprint: Option<u32>,
        "blocks_the_run" => blocks_the_run: bool,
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
        "severity" => severity: Severity,
        "kind" => kind: CauseKind,
        "cause" => cause: String,
        "labels" => labels: Labels,
    }
}

stored_as! {
    struct StoredEvent for Event {
        "at" => at: Time,
        #[serde(default)] "is_time_seen" => is_time_seen: bool,
        "text" => text: String,
    }
}

stored_as! {
    struct StoredWording for Wording {
        "summary" => summary: String,
        "detail" => detail: Message,
        "error" => error: Option<SnowflakeError>,
        "query_id" => query_id: Option<String>,
        "held_up" => held_up: Message,
        #[serde(default)] "impact" => impact: Impact,
        "fix" => fix: Fix,
        "advice" => advice: Fix,
        "runbook" => runbook: String,
    }
}

stored_as! {
    struct StoredImpact for Impact {
        "stops_data" => stops_data: bool,
        "objects" => objects: usize,
        "exposures" => exposures: Vec<String>,
        "teams" => teams: Vec<TeamImpact>,
        "shares" => shares: Vec<Share>,
    }
}

stored_as! {
    struct StoredTeamImpact for TeamImpact {
        "labels" => labels: Labels,
        "held_up" => held_up: String,
        "breaks_a_promise" => breaks_a_promise: bool,
    }
}

stored_as! {
    struct StoredShare for Share {
        "database" => database: String,
        "owner" => owner: Option<Text>,
        "labels" => labels: Labels,
    }
}
