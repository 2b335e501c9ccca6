//! One incident, open or closed.

use std::collections::BTreeMap;

use super::cause::{Cause, CauseKind};
use crate::base::{ObjectName, Time, keywords};
use crate::findings::{Finding, Severity, Signal, disclose};
use crate::kinds::table::signals::TABLE_LATE;
use crate::model::{Change, Disclosure, Kind, ObjectId, Text};

/// The user's labels.
pub type Labels = BTreeMap<String, String>;

const MOST_EVENTS: usize = 100;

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
    /// Since when none of its findings holds.
    pub clear_since: Option<Time>,
    /// Since when only what it held up is left.
    pub mended_at: Option<Time>,
    pub was_reopened: bool,
    pub wording: Wording,
    /// When the wording last changed in more than its `detail`, and the `detail` of then. Each new text is a new
    /// series in Prometheus, so it is told these.
    pub worded_at: Time,
    pub worded_detail: String,
    /// Its wording when it held most findings, and how many. The record keeps that.
    pub at_its_worst: (Wording, usize),
    /// Every finding that it has held.
    pub members: Members,
    /// They never change, and last until it closes.
    pub alerts: Vec<Alert>,
    pub notices: Vec<Notice>,
    pub events: Vec<Event>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members(pub BTreeMap<MemberId, Member>);

impl std::ops::Deref for Members {
    type Target = BTreeMap<MemberId, Member>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Members {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// An object, with what tells its findings apart if it can be in several incidents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(pub ObjectId, pub Option<Signal>);

impl MemberId {
    pub fn of(finding: &Finding) -> Self {
        let signal = match finding.id.kind {
            Kind::ACCOUNT => Some(finding.signal),
            // It stands for any stop, so that a late table can turn stale in its incident.
            _ if finding.evidence.is_second_fault => Some(TABLE_LATE),
            _ => None,
        };
        Self(finding.id.clone(), signal)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The latest.
    pub signal: Signal,
    pub role: Role,
    pub owner: Option<Text>,
    pub labels: Labels,
    /// It has not recovered, or moved to another incident.
    pub is_current: bool,
    /// The fingerprint of its first error.
    pub error: Option<u32>,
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
    pub kind: CauseKind,
    pub cause: String,
    pub labels: Labels,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Time,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wording {
    /// What broke, in one sentence with no error and no age in it.
    pub summary: String,
    /// What the cause's own finding says. It changes from poll to poll, and can quote Snowflake.
    pub detail: String,
    pub error: String,
    pub error_code: Option<String>,
    pub held_up: String,
    pub fix: String,
    /// The part of `fix` that is about the cause itself.
    pub advice: String,
    /// The name of the runbook.
    pub runbook: String,
}

impl Incident {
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
        let mut from_there = self.members.range(MemberId(id.clone(), None)..);
        from_there.next().is_some_and(|(member, _)| member.0 == *id)
    }

    pub fn current_members(&self) -> impl Iterator<Item = (&MemberId, &Member)> + Clone {
        self.members.iter().filter(|(_, member)| member.is_current)
    }

    /// What broke and since when, Snowflake's error, and what is held up.
    pub fn message(&self, disclosure: Disclosure) -> String {
        sentences([&self.wording.summary, &self.description(disclosure)])
    }

    /// All of the message but its summary.
    pub fn description(&self, disclosure: Disclosure) -> String {
        self.description_with(&self.wording.detail, disclosure)
    }

    /// The description as of `worded_at`, for metrics, where each new text is a new series.
    pub fn steady_description(&self, disclosure: Disclosure) -> String {
        self.description_with(&self.worded_detail, disclosure)
    }

    /// What the cause's own finding says.
    pub fn detail(&self, disclosure: Disclosure) -> String {
        self.disclose(&self.wording.detail, disclosure)
    }

    /// Snowflake's error, or nothing.
    pub fn error(&self, disclosure: Disclosure) -> String {
        match self.wording.error.as_str() {
            "" => String::new(),
            error if self.cause.kind == CauseKind::Object(Kind::ACCOUNT) => error.to_owned(),
            error => disclosure.show(self.wording.error_code.as_deref(), error),
        }
    }

    fn disclose(&self, detail: &str, disclosure: Disclosure) -> String {
        disclose(
            detail,
            (self.wording.error_code.as_deref(), &self.wording.error),
            self.cause.kind.as_str(),
            disclosure,
        )
    }

    fn description_with(&self, detail: &str, disclosure: Disclosure) -> String {
        let since = format!("It began at {}", self.started_at);
        let said = (!detail.contains(&self.wording.error))
            .then(|| format!("Snowflake says: {}", self.error(disclosure)));
        sentences([
            &since,
            &self.disclose(detail, disclosure),
            &said.unwrap_or_default(),
            &self.wording.held_up,
        ])
    }

    /// The first and the latest are kept.
    pub(super) fn note(&mut self, at: Time, text: String) {
        self.events.insert(
            self.events.partition_point(|event| event.at <= at),
            Event { at, text },
        );
        if self.events.len() > MOST_EVENTS {
            self.events.remove(MOST_EVENTS / 2);
        }
    }
}

fn sentences<const N: usize>(parts: [&str; N]) -> String {
    let filled = parts.into_iter().filter(|part| !part.is_empty());
    filled
        .map(|part| format!("{}.", part.trim_end_matches('.')))
        .collect::<Vec<_>>()
        .join(" ")
}
