//! Incidents as JSON, for `check`, `/api/v1/status`, `/api/v1/incidents` and the gate.

use frostwatch_core::base::Time;
use frostwatch_core::faults::Outcome;
use frostwatch_core::incidents::{CauseKind, Incident, Labels};
use frostwatch_core::model::{Disclosure, Kind, ObjectId};
use frostwatch_core::signals::{Severity, Signal};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Serialize)]
pub struct IncidentEntry<'a> {
    pub id: &'a str,
    pub account: &'a str,
    pub state: &'static str,
    pub severity: Severity,
    pub kind: CauseKind,
    pub database: &'a str,
    pub schema: &'a str,
    pub name: &'a str,
    pub owner: Option<&'a str>,
    pub labels: &'a Labels,
    pub message: String,
    pub fix: String,
    pub started_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    /// Why it closed.
    outcome: Option<Outcome>,
    /// It was found in the history from before Frostwatch was started.
    replayed: bool,
    query_id: Option<&'a str>,
    impact: ImpactEntry<'a>,
    findings: Vec<MemberEntry<'a>>,
    events: Vec<EventEntry<'a>>,
    changes: Vec<ChangeEntry<'a>>,
    #[serde(skip)]
    pub incident: &'a Incident,
}

#[derive(Serialize)]
struct ImpactEntry<'a> {
    objects: usize,
    teams: Vec<String>,
    exposures: &'a [String],
}

#[derive(Serialize)]
struct ObjectEntry<'a> {
    kind: Kind,
    database: &'a str,
    schema: &'a str,
    name: &'a str,
}

#[derive(Serialize)]
struct MemberEntry<'a> {
    #[serde(flatten)]
    object: ObjectEntry<'a>,
    signal: Signal,
}

#[derive(Serialize)]
struct EventEntry<'a> {
    at: Timestamp,
    /// `at` is only when Frostwatch saw it.
    seen: bool,
    text: &'a str,
}

#[derive(Serialize)]
struct ChangeEntry<'a> {
    at: Timestamp,
    #[serde(flatten)]
    object: ObjectEntry<'a>,
    text: &'a str,
}

fn object(id: &ObjectId) -> ObjectEntry<'_> {
    let [database, schema, name, _] = id.name.parts();
    ObjectEntry {
        kind: id.kind,
        database,
        schema,
        name,
    }
}

impl<'a> IncidentEntry<'a> {
    /// An open incident lists the findings that it holds, and a closed one all that it held.
    pub fn of(account: &'a str, incident: &'a Incident, disclosure: Disclosure) -> Self {
        let [database, schema, name, _] = incident.subject.name.parts();
        let members = incident
            .members
            .iter()
            .filter(|(_, member)| member.is_current || incident.clear_since.is_some());
        Self {
            id: &incident.id,
            account,
            state: if incident.is_open() { "open" } else { "closed" },
            severity: incident.severity(),
            kind: incident.subject.kind,
            database,
            schema,
            name,
            owner: incident.subject.owner.as_deref(),
            labels: &incident.subject.labels,
            message: incident.message(disclosure),
            fix: incident.wording.fix.to_string(),
            started_at: incident.started_at.timestamp(),
            closed_at: incident.closed_at.map(Time::timestamp),
            outcome: incident.outcome,
            replayed: incident.is_replayed,
            query_id: incident.wording.query_id.as_deref(),
            impact: ImpactEntry {
                objects: incident.wording.impact.objects,
                teams: incident.wording.impact.team_names(),
                exposures: &incident.wording.impact.exposures,
            },
            findings: members
                .map(|(id, member)| MemberEntry {
                    object: object(&id.object),
                    signal: member.signal,
                })
                .collect(),
            events: incident
                .events
                .iter()
                .map(|event| EventEntry {
                    at: event.at.timestamp(),
                    seen: event.is_time_seen,
                    text: &event.text,
                })
                .collect(),
            changes: incident
                .changes
                .iter()
                .map(|change| ChangeEntry {
                    at: change.at.timestamp(),
                    object: object(&change.id),
                    text: &change.text,
                })
                .collect(),
            incident,
        }
    }
}
