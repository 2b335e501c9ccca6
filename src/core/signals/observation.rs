//! One signal that holds for one object in one poll.

use std::collections::BTreeMap;

use super::facts::{Facts, Suspension};
use super::fix::Fix;
use super::message::{Message, message};
use super::signal::Signal;
use crate::base::{ObjectName, Span, Time, counted, keywords};
use crate::model::{Failure, ObjectId, Settings, Severity, SnowflakeError, Streak, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub signal: Signal,
    pub id: ObjectId,
    /// What it would be with no excuse.
    pub severity: Severity,
    pub excuse: Option<Excuse>,
    /// Someone has resumed or changed the object since it failed, and it has yet to be seen to work.
    pub is_unproven: bool,
    pub message: Message,
    pub fix: Fix,
    pub owner: Option<Text>,
    pub labels: BTreeMap<String, String>,
    /// The time of the answer that it was judged by.
    pub as_of: Time,
    /// When it is first known to have held. A hold counts from then.
    pub since: Time,
    pub facts: Facts,
}

keywords! {
    /// Why a signal that holds is only `info`.
    pub enum Excuse {
        /// A person has just stopped it, as in a deployment. It is not even shown yet.
        Grace = "grace",
        /// One run failed, and the next will tell soon. A command that polls once cannot wait for that.
        MayPass = "may_pass",
        /// It had long been so when Frostwatch first saw it.
        Abandoned = "abandoned",
        /// It is in a clone, or in a schema in which nothing has ever run.
        NeverStarted = "never_started",
        /// `EXECUTE TASK` goes on running it.
        RunByOrchestrator = "run_by_orchestrator",
        /// Nothing that is watched depends on it.
        Unneeded = "unneeded",
    }
}

/// What a kind says of an open fault when none of its signals holds. That alone is no good news.
#[derive(Debug)]
pub enum Review {
    /// Frostwatch has seen it work, or Snowflake reports it sound.
    Sound,
    /// Nothing has shown that it is over.
    Stands(Box<Observation>),
    /// The configuration says that it is meant to be so.
    Silenced,
    /// What would tell has not been read.
    Unread,
    /// SHOW no longer lists the object. It was dropped, or a grant hides it.
    Gone,
}

impl Review {
    pub fn of(standing: Option<Observation>) -> Self {
        standing.map_or(Self::Sound, |it| Self::Stands(Box::new(it)))
    }
}

impl Observation {
    pub fn new(signal: Signal, severity: Severity, name: &ObjectName, as_of: Time) -> Self {
        Self {
            signal,
            id: ObjectId::new(signal.kind, name),
            severity,
            excuse: None,
            is_unproven: false,
            message: Message::default(),
            fix: Fix::advice(signal.remedy),
            owner: None,
            labels: BTreeMap::new(),
            as_of,
            since: as_of,
            facts: Facts::default(),
        }
    }

    pub fn message(mut self, message: impl Into<Message>) -> Self {
        self.message = message.into();
        self
    }

    pub fn sentence(mut self, sentence: impl Into<Message>) -> Self {
        self.message.add_sentence(sentence);
        self
    }

    pub fn fix(self, fix: Fix) -> Self {
        Self { fix, ..self }
    }

    pub fn excused(self, excuse: Option<Excuse>) -> Self {
        Self { excuse, ..self }
    }

    pub fn whose(mut self, owner: Option<&Text>, settings: &Settings) -> Self {
        (self.owner, self.labels) = (owner.cloned(), settings.labels.clone());
        self
    }

    /// Ends the message with words of Snowflake's that describe an object, and so cannot hold its data.
    pub fn reason(mut self, reason: Option<&str>) -> Self {
        if let Some(reason) = reason.filter(|reason| !reason.is_empty()) {
            self.message = message![self.message, ": ", reason];
        }
        self
    }

    /// Ends the message with an error, which can quote data.
    pub fn error(mut self, error: Option<SnowflakeError>) -> Self {
        if let Some(error) = error.filter(|error| !error.text.is_empty() || error.code.is_some()) {
            self.message = message![self.message, ": ", error.clone()];
            self.facts.error = Some(error);
        }
        self
    }

    /// The same for an error that comes with no code.
    pub fn because(self, text: Option<&str>) -> Self {
        self.error(text.map(|text| SnowflakeError::new(None, text)))
    }

    pub fn failure(mut self, failure: Option<&Failure>) -> Self {
        self.facts.query_id = failure.and_then(|failure| failure.query_id.clone());
        self.error(
            failure.map(|failure| SnowflakeError::new(failure.code.as_deref(), &failure.error)),
        )
    }

    /// For a suspension by a person. If the object was failing until then, that is what must be fixed.
    pub fn after_failures(
        mut self,
        failures: Option<(&Streak, Option<&Failure>)>,
        created_on: Option<Time>,
        suspended_at: Option<Time>,
    ) -> Self {
        let Some((streak, Some(last))) = failures else {
            return self;
        };
        let count = streak.length_after(created_on);
        if count == 0 || Some(last.at) > suspended_at {
            return self;
        }
        self.message = self
            .message
            .and(format!(" after {}", counted(count, "failure")));
        self.failure(Some(last))
            .failed_at(Some(last.at))
            .began(streak.began_after(created_on))
    }

    pub fn began(mut self, time: Option<Time>) -> Self {
        self.facts.began = time;
        self
    }

    pub fn failed_at(mut self, time: Option<Time>) -> Self {
        self.facts.failed_at = time;
        self
    }

    pub fn period(mut self, period: Option<Span>) -> Self {
        self.facts.period = period;
        self
    }

    /// For data that is late: the time of the last, and when more was due.
    pub fn late(mut self, last_data: Time, due: Time) -> Self {
        self.facts.last_data = Some(last_data);
        self.began(Some(due)).period(Some(due - last_data))
    }

    pub fn suspension(mut self, suspension: Suspension) -> Self {
        self.facts.suspension = Some(suspension);
        self
    }

    pub fn may_be_symptom(mut self, may: bool) -> Self {
        self.facts.may_be_symptom = may;
        self
    }

    pub fn needs_history(mut self, needs: bool) -> Self {
        self.facts.needs_history = needs;
        self
    }

    /// What stands for a failure once the object has been resumed or changed. `work` is `run` or `refresh`.
    pub fn unproven(&self, signal: Signal, work: &str, as_of: Time) -> Self {
        let mut unproven = Self::new(signal, self.severity, &self.id.name, as_of)
            .message(message![
                format!(
                    "It has been resumed or changed, but has had no good {work} since it failed at "
                ),
                self.facts.failed_at
            ])
            .error(self.facts.error.clone())
            .may_be_symptom(self.facts.may_be_symptom);
        unproven.is_unproven = true;
        unproven
    }

    /// The same again, judged by a later answer.
    pub fn still(&self, as_of: Time) -> Self {
        Self {
            as_of,
            ..self.clone()
        }
    }

    /// When the trouble began, as far as is known.
    pub fn started_at(&self) -> Time {
        self.facts
            .began
            .map_or(self.since, |began| began.min(self.since))
    }
}

/// Collects the signals that hold, without allocating for a healthy object.
pub fn holding<const N: usize>(signals: [Option<Observation>; N]) -> Vec<Observation> {
    signals.into_iter().flatten().collect()
}
