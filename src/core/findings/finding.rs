//! One thing that is wrong with one object.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::signal::Signal;
use crate::base::{ObjectName, Span, Time, keywords};
use crate::model::{Failure, Kind, ObjectId, Text};

keywords! {
    pub enum Severity {
        Info = "info",
        Warning = "warning",
        Critical = "critical",
    }
}

impl Severity {
    pub fn critical_if(condition: bool) -> Self {
        if condition {
            Self::Critical
        } else {
            Self::Warning
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub signal: Signal,
    pub severity: Severity,
    pub id: ObjectId,
    pub message: String,
    pub fix: String,
    pub query_id: Option<String>,
    pub owner: Option<Text>,
    pub labels: BTreeMap<String, String>,
    /// The upstream object whose finding explains this one.
    pub cause: Option<ObjectId>,
    /// The other signals that hold for the object.
    pub also: Vec<Signal>,
    /// The time of the answer that it was judged by.
    pub as_of: Time,
    /// When it is first known to have held.
    pub since: Time,
    /// Trouble upstream could account for it.
    pub may_be_symptom: bool,
    /// History could say more about it.
    pub needs_history: bool,
    /// It is too early to tell anyone, but not too early to look into.
    pub in_grace: bool,
    /// Set on a cause that is gone, while what it held up is still catching up.
    pub mended_at: Option<Time>,
    pub evidence: Evidence,
}

impl Finding {
    pub fn new(signal: Signal, severity: Severity, name: &ObjectName, as_of: Time) -> Self {
        Self {
            signal,
            severity,
            id: ObjectId::new(signal.kind, name),
            message: String::new(),
            fix: signal.remedy.replace("{object}", &name.to_string()),
            query_id: None,
            owner: None,
            labels: BTreeMap::new(),
            cause: None,
            also: Vec::new(),
            as_of,
            since: as_of,
            may_be_symptom: false,
            needs_history: false,
            in_grace: false,
            mended_at: None,
            evidence: Evidence::default(),
        }
    }

    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..self
        }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    /// Ends the message with Snowflake's error.
    pub fn because(mut self, error: Option<&str>) -> Self {
        if let Some(error) = error.filter(|error| !error.is_empty()) {
            self.message = format!("{}: {error}", self.message);
            self.evidence.error = Some(error.to_owned());
        }
        self
    }

    pub fn failure(mut self, failure: Option<&Failure>) -> Self {
        self.query_id = failure.and_then(|failure| failure.query_id.clone());
        self.evidence.code = failure.and_then(|failure| failure.code.clone());
        self.because(failure.map(|failure| failure.error.as_str()))
    }

    pub fn began(mut self, time: Option<Time>) -> Self {
        self.evidence.began = time;
        self
    }

    /// For data that is late: the time of the last, and when more was due.
    pub fn late(mut self, last_data: Time, due: Time) -> Self {
        self.evidence.last_data = Some(last_data);
        self.began(Some(due))
    }

    /// When the trouble began, as far as is known.
    pub fn started_at(&self) -> Time {
        self.evidence
            .began
            .map_or(self.since, |began| began.min(self.since))
    }

    pub fn add_sentence(&mut self, sentence: &str) {
        self.message
            .push_str(if self.message.ends_with(['.', '!', '?']) {
                " "
            } else {
                ". "
            });
        self.message.push_str(sentence);
    }

    /// All that hold for the object.
    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        std::iter::once(self.signal).chain(self.also.iter().copied())
    }

    pub fn any_signal(&self, test: impl Fn(Signal) -> bool) -> bool {
        self.signals().any(test)
    }

    /// Data that went on arriving after the earlier event did not stop because of it.
    fn stopped_long_after(&self, earlier: &Self) -> bool {
        let flowed_again = |last_data| last_data - earlier.since > Span::HOUR;
        earlier.signal.outlasts_its_cause
            && self.signal.stops_data()
            && self.severity > Severity::Info
            && self.evidence.last_data.is_some_and(flowed_again)
    }

    /// Whether it reaches a person.
    pub fn alerts(&self) -> bool {
        self.cause.is_none() && self.severity > Severity::Info
    }
}

/// Collects the signals that hold, without allocating for a healthy object.
pub fn holding<const N: usize>(signals: [Option<Finding>; N]) -> Vec<Finding> {
    signals.into_iter().flatten().collect()
}

/// Makes one finding an object: the first that holds, at the highest severity of them all.
/// A stop comes before the mark of an older event, which would otherwise hide it.
/// Findings about the account as a whole stay apart. The result is in the order of its ids.
pub fn one_finding_an_object(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = findings
        .into_iter()
        .filter(|finding| !finding.in_grace)
        .collect();
    findings.sort_by(|a, b| (&a.id, a.signal, b.severity).cmp(&(&b.id, b.signal, a.severity)));
    findings.dedup_by(|other, first| {
        let same_object = other.id == first.id && first.id.kind != Kind::ACCOUNT;
        if same_object && !first.signal.is_suspension() {
            if other.stopped_long_after(first) {
                std::mem::swap(first, other);
            }
            first.severity = first.severity.max(other.severity);
            if first.stopped_long_after(other) {
                first.evidence.is_second_fault = other.severity > Severity::Info;
            } else {
                first.since = first.since.min(other.since);
            }
            first.also.push(other.signal);
            first.add_sentence(&format!("Also {}: {}", other.signal, other.message));
        }
        same_object
    });
    findings
}
