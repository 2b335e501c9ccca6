//! The steps in the life of one incident.

use super::impact::Survey;
use super::incident::{Alert, Incident, Wording};
use super::placement::Placed;
use super::{alerts, catch_up, wording};
use crate::base::{Span, Time};
use crate::explain::{Cause, Explanation};
use crate::faults::Outcome;
use crate::model::Severity;

/// An incident that is back within this reopens, and must then stay clear for as long.
pub const FLAPPING: Span = Span::HOUR;
const MAX_FORMER_CAUSES: usize = 20;

impl Incident {
    /// Replicas that see the same failure give it the same id, so a link works on either.
    pub(super) fn id_of(cause: &Cause, started_at: Time) -> String {
        let seed = [cause.kind.as_str(), cause.name.key(), &cause.detail].join("\n");
        let second = started_at.timestamp().strftime("%Y%m%d-%H%M%S");
        format!("{second}-{:08x}", crc32fast::hash(seed.as_bytes()))
    }

    pub(super) fn new(cause: Cause, started_at: Time, now: Time) -> Self {
        Self {
            id: Self::id_of(&cause, started_at),
            merged_ids: Vec::new(),
            subject: Alert {
                severity: Severity::Warning,
                kind: cause.kind,
                name: cause.name.clone(),
                owner: None,
                labels: Default::default(),
            },
            cause,
            former_causes: Vec::new(),
            started_at,
            closed_at: None,
            outcome: None,
            clear_since: None,
            fixed_at: None,
            was_reopened: false,
            is_replayed: false,
            recurred_at: None,
            wording: Wording::default(),
            worded_at: now,
            worded_detail: Default::default(),
            at_its_worst: Default::default(),
            members: Default::default(),
            alerts: Vec::new(),
            notices: Vec::new(),
            events: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub(super) fn reopened(mut self, now: Time) -> Self {
        self.was_reopened |= self.outcome.take() == Some(Outcome::Recovered);
        (self.closed_at, self.fixed_at, self.recurred_at) = Default::default();
        (self.alerts, self.notices) = Default::default();
        self.members.values_mut().for_each(|it| it.outcome = None);
        self.subject.severity = Severity::Warning;
        self.note(now, "The incident reopened".to_owned());
        self
    }

    pub(super) fn absorb(&mut self, other: Self, now: Time) {
        let cause = other.cause.in_words();
        self.note(
            now,
            format!("The incident of {cause} was merged into this one"),
        );
        self.merged_ids
            .extend(other.merged_ids.into_iter().chain([other.id]));
        self.started_at = self.started_at.min(other.started_at);
        self.subject.severity = self.severity().max(other.subject.severity);
        self.was_reopened |= other.was_reopened;
        for (id, mut member) in other.members.0 {
            // How a fault of the other ended says nothing of this one's cause.
            member.outcome = None;
            if member.is_current || !self.members.contains_key(&id) {
                self.members.insert(id, member);
            }
        }
        self.alerts.extend(other.alerts);
        self.notices.extend(other.notices);
        self.changes.extend(other.changes);
        other.events.into_iter().for_each(|it| self.add_event(it));
    }

    /// The outcome, if it closes now.
    pub(super) fn ending(&mut self, now: Time) -> Option<Outcome> {
        if self.current_members().next().is_some() {
            self.clear_since = None;
            return None;
        }
        let clear_for = now - *self.clear_since.get_or_insert(now);
        let outcome = catch_up::outcome_of(self);
        let may_flap = self.was_reopened && outcome == Outcome::Recovered;
        (!may_flap || clear_for >= FLAPPING).then_some(outcome)
    }

    /// Brings its severity, its wording and the labels that it should have up to date.
    pub(super) fn reword(
        &mut self,
        placed: &Placed,
        explanation: &Explanation<'_>,
        survey: &mut Survey<'_>,
        now: Time,
    ) {
        let faults = &explanation.faults;
        let severities = placed.faults.iter().map(|(it, _)| faults[*it].severity());
        self.subject.severity = severities.fold(self.severity(), Severity::max);
        if placed.faults.is_empty() {
            return;
        }
        let shared = placed.lead.and_then(|lead| explanation.shared_cause(lead));
        let waiting = shared.iter().flat_map(|shared| &shared.also_stopped);
        let waiting: Vec<_> = waiting.map(|index| faults.get(*index)).collect();
        let wording = wording::of(self, placed, shared, &waiting, faults, survey);
        if !wording.reads_like(&self.wording) {
            (self.worded_at, self.worded_detail) = (now, wording.detail.clone());
        }
        let is_live = placed
            .lead
            .is_some_and(|lead| !faults[lead].latest.is_unproven);
        if is_live && self.fixed_at.is_none() && placed.faults.len() >= self.at_its_worst.1 {
            self.at_its_worst = (wording.clone(), placed.faults.len());
        }
        self.wording = wording;
        self.subject = alerts::subject(self, &waiting, faults.context);
    }

    pub(super) fn take_cause(&mut self, cause: Cause, now: Time) {
        if cause == self.cause {
            return;
        }
        if (cause.kind, &cause.name) != (self.cause.kind, &self.cause.name) {
            self.note(
                now,
                format!("The cause is now taken to be {}", cause.in_words()),
            );
        }
        let former = std::mem::replace(&mut self.cause, cause);
        self.former_causes.retain(|known| *known != former);
        self.former_causes.insert(0, former);
        self.former_causes.truncate(MAX_FORMER_CAUSES);
    }
}

impl Wording {
    /// Whether they differ only in what changes with each run.
    fn reads_like(&self, other: &Self) -> bool {
        let meaning = |it: &Self| it.error.as_ref().map(|error| error.meaning());
        (&self.summary, &self.held_up, &self.fix) == (&other.summary, &other.held_up, &other.fix)
            && meaning(self) == meaning(other)
    }
}
