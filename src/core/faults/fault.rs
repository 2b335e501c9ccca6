//! One thing that is wrong with one object, from the first sign of it until it ends.

use serde::{Deserialize, Serialize};

use crate::base::{Time, keywords};
use crate::model::{ObjectId, Settings, Severity};
use crate::signals::{Excuse, Facts, Message, Observation, Signal};

/// One aspect of one object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FaultId {
    pub object: ObjectId,
    /// See [`Signal::aspect_name`].
    pub aspect: &'static str,
}

impl FaultId {
    pub fn new(object: &ObjectId, signal: Signal) -> Self {
        Self {
            object: object.clone(),
            aspect: signal.aspect_name(),
        }
    }

    pub fn flow_of(object: &ObjectId) -> Self {
        Self {
            object: object.clone(),
            aspect: "",
        }
    }
}

keywords! {
    /// Why a fault or an incident ended.
    pub enum Outcome {
        /// Frostwatch saw it work.
        Recovered = "recovered",
        /// A warning about size or timing has lasted `abandoned_after`, and data still flows.
        BecameNormal = "became_normal",
        /// The object has been gone for an hour, and nothing needs it.
        Removed = "removed",
        /// A person said that it is expected, or the configuration now silences it.
        Dismissed = "dismissed",
    }
}

impl Outcome {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Recovered => "it has recovered",
            Self::BecameNormal => "it has become normal",
            Self::Removed => "the object was removed",
            Self::Dismissed => "it was dismissed",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// The latest bad news. Its `since`, `began` and `failed_at` cover the whole fault.
    pub latest: Observation,
    /// The other signals of this aspect that hold.
    pub also: Vec<(Signal, Message)>,
    /// What it is worth, unless it has been accepted. See [`Self::severity`].
    pub level: Severity,
    /// By the daemon's clock.
    pub noticed_at: Time,
    /// The time of the state poll in which it was noticed.
    pub(super) noticed_in_poll: Time,
    /// It has outlasted its grace, its hold and its wait for history.
    pub is_confirmed: bool,
    /// Its hold begins no earlier than this.
    pub(super) held_from: Option<Time>,
    pub visibility: Visibility,
    /// Since when a signal that wavers has stayed away.
    pub clear_since: Option<Time>,
    /// The object upstream whose fault explains this one.
    pub cause: Option<ObjectId>,
    pub acceptance: Option<Acceptance>,
    pub left_behind: Option<LeftBehind>,
    /// Of the settings that it was judged by. If it clears just as they change, it was silenced and not fixed.
    pub settings_digest: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[default]
    Current,
    /// Frostwatch could not look, so the last bad news stands.
    Unread,
    GoneSince(Time),
}

/// The fault still holds, but is `info` until it gets worse.
#[derive(Clone, Debug, PartialEq)]
pub struct Acceptance {
    pub at: Time,
    /// The incident that a person dismissed. `None` if the fault became normal with time.
    pub incident: Option<String>,
    pub severity: Severity,
    /// When it was last seen to be suspended. A failure after that means that someone has resumed it.
    pub suspended_until: Option<Time>,
}

/// The fault outlasted its cause, and its time to catch up.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftBehind {
    /// The id of the cause's incident, and the cause in words.
    pub incident: String,
    pub cause: String,
    pub fixed_at: Time,
    /// What all that the incident left behind is called. `None` if that was one object.
    pub group: Option<String>,
}

impl Fault {
    pub(super) fn new(latest: Observation, noticed_at: Time, noticed_in_poll: Time) -> Self {
        Self {
            latest,
            also: Vec::new(),
            level: Severity::Info,
            noticed_at,
            noticed_in_poll,
            is_confirmed: false,
            held_from: None,
            visibility: Visibility::Current,
            clear_since: None,
            cause: None,
            acceptance: None,
            left_behind: None,
            settings_digest: None,
        }
    }

    pub fn id(&self) -> FaultId {
        FaultId::new(self.object(), self.signal())
    }

    pub fn object(&self) -> &ObjectId {
        &self.latest.id
    }

    pub fn signal(&self) -> Signal {
        self.latest.signal
    }

    /// What is wrong, to follow the object's name.
    pub fn summary(&self) -> &'static str {
        match self.latest.is_unproven {
            true => "has not been seen to work since it failed",
            false => self.signal().0.summary,
        }
    }

    pub fn facts(&self) -> &Facts {
        &self.latest.facts
    }

    pub fn started_at(&self) -> Time {
        self.latest.started_at()
    }

    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        std::iter::once(self.signal()).chain(self.also.iter().map(|(signal, _)| *signal))
    }

    pub fn stops_data(&self) -> bool {
        self.signals().any(Signal::stops_data)
    }

    pub fn severity(&self) -> Severity {
        match self.acceptance {
            Some(_) => Severity::Info,
            None => self.level,
        }
    }

    /// Whether it must reach a person, itself or through its cause.
    pub fn alerts(&self) -> bool {
        self.is_confirmed && self.severity() > Severity::Info
    }

    /// The id of the incident that a person dismissed it with.
    pub fn dismissed_with(&self) -> Option<&String> {
        self.acceptance.as_ref()?.incident.as_ref()
    }

    pub fn is_in_grace(&self) -> bool {
        self.latest.excuse == Some(Excuse::Grace)
    }

    /// Whether someone means it to be so, which makes it the cause of nothing.
    pub fn is_intended(&self) -> bool {
        let excuses = [Excuse::NeverStarted, Excuse::RunByOrchestrator];
        self.acceptance.is_some()
            || self.level == Severity::Info
                && self.latest.excuse.is_some_and(|it| excuses.contains(&it))
    }

    pub fn is_suspended_by_a_person(&self) -> bool {
        let suspension = self.facts().suspension.as_ref();
        suspension.is_some_and(|it| it.is_by_a_person)
    }

    /// Takes in newer bad news. What tells how long the fault has lasted, and what must end it, is carried over.
    pub(super) fn continue_with(&mut self, mut newer: Observation) {
        let was_meant = self.acceptance.is_none() && self.is_intended();
        let (old, new) = (&self.latest.facts, &mut newer.facts);
        let is_worse = self
            .acceptance
            .as_ref()
            .is_some_and(|accepted| accepted.is_outgrown(old, new));
        if is_worse {
            self.acceptance = None;
        }
        if !was_meant {
            new.began = [old.began, new.began].into_iter().flatten().min();
        }
        new.failed_at = new.failed_at.max(old.failed_at);
        new.delayed_by = old.delayed_by.clone().or(new.delayed_by.take());
        new.period = new.period.or(old.period);
        // A second loss does not make up for the first, unless that was accepted.
        if newer.signal == self.latest.signal && !(is_worse && new.event_at != old.event_at) {
            new.baseline = old.baseline.or(new.baseline);
        }
        if new.error.is_none() && old.failed_at.is_some() {
            (new.error, new.query_id) = (old.error.clone(), old.query_id.clone());
        }
        if new.failed_at == old.failed_at && new.error == old.error {
            new.query_id = new.query_id.take().or(old.query_id.clone());
            new.failed_task = new.failed_task.take().or(old.failed_task.clone());
        }
        if let Some(accepted) = self
            .acceptance
            .as_mut()
            .filter(|_| new.suspension.is_some())
        {
            accepted.suspended_until = Some(newer.as_of);
        }
        self.left_behind
            .take_if(|left| new.failed_at > Some(left.fixed_at));
        newer.since = newer.since.min(self.latest.since);
        (self.latest, self.visibility, self.clear_since) = (newer, Visibility::Current, None);
    }

    pub(super) fn set_level(&mut self, level: Severity) {
        self.acceptance
            .take_if(|accepted| level > accepted.severity);
        self.level = level;
    }

    pub(crate) fn accept(&mut self, incident: Option<&str>, at: Time) {
        self.acceptance = Some(Acceptance {
            at,
            incident: incident.map(str::to_owned),
            severity: self.level,
            suspended_until: self.facts().suspension.as_ref().map(|_| self.latest.as_of),
        });
    }
}

impl Acceptance {
    /// Whether there is another error, a later event, or a failure after a resume or a deployment.
    fn is_outgrown(&self, old: &Facts, new: &Facts) -> bool {
        let fingerprint = |facts: &Facts| facts.error.as_ref()?.meaning().fingerprint();
        let deployed_at = new.deployed_at.filter(|deployed| *deployed > self.at);
        let restarted_at = deployed_at.max(self.suspended_until);
        let errors = fingerprint(old).zip(fingerprint(new));
        errors.is_some_and(|(old, new)| old != new)
            || (old.event_at.is_some() && new.event_at > old.event_at)
            || (restarted_at.is_some() && new.failed_at > restarted_at)
    }
}

/// Leaves out the labels, which silence nothing.
pub(super) fn digest_of(settings: &Settings, checks: Option<u32>) -> u32 {
    let judged_by = (
        &settings.limits,
        settings.expect,
        &settings.holidays,
        checks,
    );
    let muted = settings.muted.join(" ").into_bytes();
    crc32fast::hash(&[serde_json::to_vec(&judged_by).unwrap_or_default(), muted].concat())
}
