//! One account's incidents from poll to poll: which open, merge, close and reopen.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::alerts::{self, NamesInUse};
use super::impact::Survey;
use super::incident::{Incident, Role};
use super::members::{self, Poll};
use super::placement::{IncidentIndex, Placed, Placement, place};
use super::record::{Record, Totals};
use super::steps::FLAPPING;
use super::{catch_up, changes};
use crate::base::{Span, Time};
use crate::data::DataStatuses;
use crate::explain::{Cause, Explanation};
use crate::faults::{FaultId, Faults, Outcome};

/// One account's incidents.
#[derive(Clone, Debug, Default)]
pub struct Incidents {
    /// Oldest first.
    pub open: Vec<Incident>,
    /// They can still reopen.
    pub just_closed: Vec<Incident>,
    pub record: Arc<Record>,
    pub totals: Totals,
    /// They are those of a replay, whose alerts go nowhere.
    pub(super) is_replay: bool,
}

impl Incidents {
    /// A crash between the writes of the two files can leave an incident in both.
    pub fn with_record(mut self, record: Record) -> Self {
        let recorded: HashSet<&str> = record.incidents.iter().map(|it| it.id.as_str()).collect();
        self.just_closed
            .retain(|incident| !recorded.contains(incident.id.as_str()));
        Self {
            record: Arc::new(record),
            ..self
        }
    }

    /// Open ones first, and then the most lately closed.
    pub fn all(&self) -> impl Iterator<Item = &Incident> {
        let recorded = self.record.incidents.iter().map(Arc::as_ref);
        recorded.chain(&self.just_closed).chain(&self.open).rev()
    }

    /// Gives the statuses of the data that they hold up.
    pub(super) fn update(
        &mut self,
        explanation: &Explanation<'_>,
        faults: &Faults,
        ended: &HashMap<FaultId, Outcome>,
        now: Time,
    ) -> DataStatuses {
        self.retire(explanation.faults.context.snapshot.as_of);
        let Placement { placed, merges } = place(explanation, &self.open);
        let in_incidents = placed.iter().flat_map(|placed| &placed.faults);
        let poll = Poll {
            explanation,
            faults,
            placed: in_incidents
                .map(|(it, _)| explanation.faults[*it].id())
                .collect(),
            ended,
            now,
        };
        let first_new = self.open.len();
        let opened = self.open_or_reopen(&placed[first_new..], explanation, now);
        let mut incidents: Vec<Option<Incident>> =
            self.open.drain(..).chain(opened).map(Some).collect();
        for (IncidentIndex(merged), IncidentIndex(home)) in merges {
            if let (Some(merged), Some(home)) = (incidents[merged].take(), &mut incidents[home]) {
                home.absorb(merged, now);
            }
        }

        let mut survey = Survey {
            context: explanation.faults.context,
            faults,
            statuses: Default::default(),
        };
        let mut has_new_cause = Vec::new();
        for (position, (incident, placed)) in incidents.into_iter().zip(&placed).enumerate() {
            let Some(mut incident) = incident else {
                continue;
            };
            if let Some(lead) = placed.lead {
                incident.take_cause(explanation.cause_of(lead), now);
            }
            let turnover = members::update(&mut incident, placed, &poll);
            if let Some(outcome) = incident.ending(now) {
                self.close(incident, outcome, now);
                continue;
            }
            let has_recurred =
                catch_up::follow_cause(&mut incident, placed, explanation, &turnover, now);
            incident.reword(placed, explanation, &mut survey, now);
            let own = placed.faults.iter().map(|(index, _)| *index);
            changes::add_to(&mut incident, own, &explanation.faults);
            has_new_cause.push(has_recurred || position >= first_new);
            self.open.push(incident);
        }

        let mut names = NamesInUse::by(&self.open);
        for (incident, has_new_cause) in self.open.iter_mut().zip(has_new_cause) {
            if let Some(alert) = alerts::send(incident, has_new_cause, &mut names) {
                let was = if self.is_replay {
                    "would have been"
                } else {
                    "was"
                };
                incident.note(now, format!("A {} alert {was} raised", alert.severity));
            }
        }
        survey.statuses
    }

    /// One incident for each group.
    fn open_or_reopen(
        &mut self,
        groups: &[Placed],
        explanation: &Explanation<'_>,
        now: Time,
    ) -> Vec<Incident> {
        if groups.is_empty() {
            return Vec::new();
        }
        let mut ids: HashSet<String> = self.all().map(|incident| incident.id.clone()).collect();
        let mut by_cause = HashMap::<Cause, usize>::default();
        for (position, incident) in self.just_closed.iter().enumerate() {
            let causes = incident.former_causes.iter().chain([&incident.cause]);
            by_cause.extend(causes.map(|cause| (cause.clone(), position)));
        }
        let mut closed: Vec<Option<Incident>> = self.just_closed.drain(..).map(Some).collect();
        let start = |placed: &Placed| {
            let (first, _) = placed.faults[0];
            let cause = explanation.cause_of(explanation.root_of(placed.lead.unwrap_or(first)));
            if let Some(incident) = by_cause
                .get(&cause)
                .and_then(|position| closed[*position].take())
            {
                return incident.reopened(now);
            }
            *self
                .totals
                .opened
                .entry(cause.kind.as_str().to_owned())
                .or_default() += 1;
            let roots = placed
                .faults
                .iter()
                .filter(|(_, role)| *role != Role::Symptom);
            let began = roots
                .map(|(it, _)| explanation.faults[*it].started_at())
                .min();
            let mut incident =
                Incident::new(cause, began.and_then(Time::known).unwrap_or(now), now);
            // A fault that was dismissed and has got worse began when its first incident did.
            if !ids.insert(incident.id.clone()) {
                incident.id = Incident::id_of(&incident.cause, now);
            }
            incident
        };
        let started = groups.iter().map(start).collect();
        self.just_closed = closed.into_iter().flatten().collect();
        started
    }

    pub(super) fn close(&mut self, mut incident: Incident, outcome: Outcome, now: Time) {
        (incident.closed_at, incident.outcome) = (Some(now), Some(outcome));
        incident.clear_since.get_or_insert(now);
        if let (wording, 1..) = std::mem::take(&mut incident.at_its_worst) {
            incident.wording = wording;
        }
        incident.note(now, format!("The incident closed: {}", outcome.in_words()));
        self.just_closed.push(incident);
    }

    /// Moves to the record those that can no longer reopen. It goes by Snowflake's answers, so a wrong clock on this
    /// host expires nothing.
    fn retire(&mut self, as_of: Time) {
        let is_over = |incident: &mut Incident| {
            incident
                .closed_at
                .is_some_and(|closed| as_of - closed > FLAPPING)
        };
        let retired: Vec<Incident> = self.just_closed.extract_if(.., is_over).collect();
        for incident in &retired {
            let kind = incident.cause.kind.as_str();
            let lasted = self.totals.lasted.entry(kind.to_owned()).or_default();
            *lasted = *lasted
                + (incident.clear_since.unwrap_or(as_of) - incident.started_at).max(Span::ZERO);
            *self.totals.closed.entry(kind.to_owned()).or_default() += 1;
        }
        if !retired.is_empty() || self.record.has_expired_ones(as_of) {
            Arc::make_mut(&mut self.record).add(retired, as_of);
        }
    }
}
