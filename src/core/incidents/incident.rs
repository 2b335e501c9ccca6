//! One incident, open or closed.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{ObjectName, Time, keywords};
use crate::explain::{Cause, CauseKind};
use crate::faults::{FaultId, Outcome};
use crate::model::{Change, Disclosure, ObjectId, Severity, SnowflakeError, Text};
use crate::signals::{Fix, Message, Signal, message};

/// The user's labels.
pub type Labels = BTreeMap<String, String>;

const MAX_EVENTS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub id: String,
    /// Of the incidents that were merged into it, whose links must go on working.
    pub merged_ids: Vec<String>,
    /// The best diagnosis so far.
    pub cause: Cause,
    pub former_causes: Vec<Cause>,
    /// The labels that an alert would get now. Those that were sent are in `alerts`.
    pub subject: Alert,
    /// The first failure, by Snowflake's clock.
    pub started_at: Time,
    pub closed_at: Option<Time>,
    /// Set when it closes. One that an earlier release closed has none.
    pub outcome: Option<Outcome>,
    /// Since when none of its faults holds.
    pub clear_since: Option<Time>,
    /// Since when its cause is over, and only what that held up is left.
    pub fixed_at: Option<Time>,
    pub was_reopened: bool,
    /// It was found in the history from before Frostwatch was started, and never alerted.
    pub is_replayed: bool,
    /// When it last alerted because its cause had come back.
    pub recurred_at: Option<Time>,
    pub wording: Wording,
    /// When the wording last changed in more than its `detail`, and the `detail` of then. Each new text is a new
    /// series in Prometheus, so it is told these.
    pub worded_at: Time,
    pub worded_detail: Message,
    /// Its wording when it held most faults, and how many. The record keeps that.
    pub at_its_worst: (Wording, usize),
    /// Every fault that it has held.
    pub members: Members,
    /// They never change, and last until it closes.
    pub alerts: Vec<Alert>,
    pub notices: Vec<Notice>,
    pub events: Vec<Event>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members(pub BTreeMap<FaultId, Member>);

impl std::ops::Deref for Members {
    type Target = BTreeMap<FaultId, Member>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Members {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The latest.
    pub signal: Signal,
    pub role: Role,
    /// The name of the rule that put it here.
    pub rule: Option<String>,
    pub owner: Option<Text>,
    pub labels: Labels,
    /// It has not ended, or moved to another incident.
    pub is_current: bool,
    pub outcome: Option<Outcome>,
    /// The error that it is here for.
    pub error: Option<ErrorSummary>,
    /// The time of the event that it is here for, if it is the mark of one.
    pub event_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorSummary {
    /// `None` if it was stored in a format whose fingerprints cannot be compared with today's.
    pub fingerprint: Option<u32>,
    /// It kept the run from starting, and so would hide any error in its SQL.
    pub blocks_the_run: bool,
}

keywords! {
    pub enum Role {
        /// The incident is, or was, about this object's own fault.
        Cause = "cause",
        /// A shared cause stops it directly.
        Victim = "victim",
        /// It is downstream of another member.
        Symptom = "symptom",
    }
}

/// The labels of one alert, beside the account.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alert {
    pub severity: Severity,
    pub kind: CauseKind,
    pub name: ObjectName,
    pub owner: Option<Text>,
    pub labels: Labels,
}

/// Tells the people with these labels that something upstream is broken.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Notice {
    pub severity: Severity,
    pub kind: CauseKind,
    pub cause: String,
    pub labels: Labels,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Time,
    /// Snowflake does not say when it happened, so `at` is when Frostwatch saw it.
    pub is_time_seen: bool,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wording {
    /// What broke, in one sentence with no error and no age in it.
    pub summary: String,
    /// What the cause's own fault says. It changes from poll to poll.
    pub detail: Message,
    pub error: Option<SnowflakeError>,
    pub query_id: Option<String>,
    /// The impact in words.
    pub held_up: Message,
    pub impact: Impact,
    pub fix: Fix,
    /// The part of `fix` that is about the cause itself.
    pub advice: Fix,
    /// The name of the runbook.
    pub runbook: String,
}

/// What gets no data because of an incident, whether or not it has a fault of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impact {
    /// Otherwise the incident only warns of what is slow, or of what is to come.
    pub stops_data: bool,
    /// Without the cause itself.
    pub objects: usize,
    /// The names of dbt's exposures.
    pub exposures: Vec<String>,
    pub teams: Vec<TeamImpact>,
    pub shares: Vec<Share>,
}

/// The objects that have one set of labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TeamImpact {
    pub labels: Labels,
    pub held_up: String,
    /// One of them is expected to run, or is past its `error_after`.
    pub breaks_a_promise: bool,
}

/// Some objects that are held up, by all that a team's view can be narrowed to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    pub database: String,
    pub owner: Option<Text>,
    pub labels: Labels,
}

impl Impact {
    /// The values of the label `team`. Objects that have other labels are named by those.
    pub fn team_names(&self) -> Vec<String> {
        let name = |team: &TeamImpact| match team.labels.get("team") {
            Some(name) => name.clone(),
            None => Vec::from_iter(team.labels.values().map(String::as_str)).join(" "),
        };
        let names = BTreeSet::from_iter(self.teams.iter().map(name));
        names.into_iter().collect()
    }
}

impl Incident {
    /// What it holds up of the objects that have these labels, for their team's notice.
    pub fn held_up_for(&self, labels: &Labels) -> &str {
        let mut teams = self.wording.impact.teams.iter();
        teams
            .find(|team| team.labels == *labels)
            .map_or("", |team| &team.held_up)
    }

    /// The highest that it has had.
    pub fn severity(&self) -> Severity {
        self.subject.severity
    }

    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.id == id || self.merged_ids.iter().any(|merged| merged == id)
    }

    pub fn has_held(&self, id: &ObjectId) -> bool {
        let mut from_there = self.members.range(FaultId::flow_of(id)..);
        from_there
            .next()
            .is_some_and(|(fault, _)| fault.object == *id)
    }

    pub fn current_members(&self) -> impl Iterator<Item = (&FaultId, &Member)> + Clone {
        self.members.iter().filter(|(_, member)| member.is_current)
    }

    /// What the cause's own fault says.
    pub fn detail(&self, disclosure: Disclosure) -> String {
        self.wording.detail.shown(disclosure)
    }

    /// Snowflake's error, or nothing.
    pub fn error(&self, disclosure: Disclosure) -> String {
        let error = self.wording.error.as_ref();
        error.map(|it| it.shown(disclosure)).unwrap_or_default()
    }

    /// What broke and since when, Snowflake's error, and what is held up.
    pub fn message(&self, disclosure: Disclosure) -> String {
        let mut message = message![self.wording.summary.as_str()];
        message.add_sentence(self.description(&self.wording.detail, self.wording.held_up.clone()));
        message.shown(disclosure)
    }

    /// All of the message but its summary. A team's notice has a `held_up` of its own.
    pub fn description(&self, detail: &Message, held_up: Message) -> Message {
        let unquoted = self
            .wording
            .error
            .clone()
            .filter(|error| !detail.quotes(error));
        let mut description = message!["It began at ", self.started_at];
        description.add_sentence(detail.clone());
        description.add_sentence(unquoted.map(|error| message!["Snowflake says: ", error]));
        description.add_sentence(held_up);
        description.ended()
    }

    /// For something that Frostwatch itself did or noticed.
    pub(super) fn note(&mut self, at: Time, text: String) {
        self.add_event(Event {
            at,
            is_time_seen: false,
            text,
        });
    }

    /// The first and the latest are kept.
    pub(super) fn add_event(&mut self, event: Event) {
        let place = self.events.partition_point(|other| other.at <= event.at);
        self.events.insert(place, event);
        if self.events.len() > MAX_EVENTS {
            self.events.remove(MAX_EVENTS / 2);
        }
    }
}
