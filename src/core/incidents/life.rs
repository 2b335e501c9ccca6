//! One account's incidents from poll to poll: which open, merge, close and reopen.

use std::sync::Arc;

use foldhash::HashMap;

use super::alerts::{self, Taken};
use super::blame::{self, Verdicts};
use super::cause::Cause;
use super::changes;
use super::incident::{Incident, MemberId, Role};
use super::members::{self, Roll};
use super::placement::{self, Placed, cause_of};
use super::record::{Record, Totals};
use super::scene::Scene;
use super::steps::FLAPPING;
use crate::base::{Span, Time};
use crate::findings::{Context, Finding, Severity};
use crate::model::ObjectId;

/// One account's incidents.
#[derive(Clone, Debug, Default)]
pub struct Incidents {
    /// Oldest first.
    pub open: Vec<Incident>,
    /// They can still reopen.
    pub just_closed: Vec<Incident>,
    pub record: Arc<Record>,
    pub totals: Totals,
}

impl Incidents {
    /// The incidents of a single poll.
    pub fn of(findings: &[Finding], context: &Context<'_>) -> Self {
        let mut incidents = Self::default();
        incidents.update(
            findings,
            std::iter::empty(),
            context,
            context.snapshot.as_of,
        );
        incidents
    }

    /// A crash between the writes of the two files can leave an incident in both.
    pub fn with_record(mut self, record: Record) -> Self {
        let recorded: foldhash::HashSet<&str> = record
            .incidents
            .iter()
            .map(|incident| incident.id.as_str())
            .collect();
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

    /// Takes findings as their kinds judged them, and the objects whose trouble is not shown yet.
    pub fn update<'a>(
        &mut self,
        findings: &[Finding],
        waiting: impl Iterator<Item = &'a ObjectId>,
        context: &Context<'_>,
        now: Time,
    ) {
        // A host's clock that is far ahead must not expire the record.
        self.retire(now.min(context.snapshot.as_of));
        if self.open.is_empty()
            && findings
                .iter()
                .all(|finding| finding.severity == Severity::Info)
        {
            return;
        }
        let scene = Scene::new(findings, context);
        let verdicts = blame::find(&scene);
        let mut placement = placement::place(&scene, &verdicts, &self.open);
        let roll = Roll {
            placed: scene
                .in_incidents()
                .map(|index| MemberId::of(&findings[index]))
                .collect(),
            signals: scene
                .in_incidents()
                .map(|index| &findings[index])
                .flat_map(|finding| finding.signals().map(|signal| (&finding.id, signal)))
                .collect(),
            waiting: waiting.collect(),
            now,
        };

        let mut open: Vec<Option<Incident>> = self.open.drain(..).map(Some).collect();
        for (merged, home) in placement.merges {
            if let (Some(merged), Some(home)) = (open[merged].take(), &mut open[home]) {
                home.absorb(merged, now);
            }
        }
        let continued = open
            .into_iter()
            .enumerate()
            .filter_map(|(index, incident)| {
                Some((
                    incident?,
                    placement.continued.remove(&index).unwrap_or_default(),
                ))
            });
        let mut incidents: Vec<(Incident, Placed)> = continued.collect();
        incidents.extend(self.open_or_reopen(placement.new, &scene, &verdicts, now));
        for (mut incident, placed) in incidents {
            members::update(&mut incident, &placed.findings, &scene, &roll);
            if incident.has_ended(now) {
                self.close(incident, now);
                continue;
            }
            incident.diagnose(&placed, &scene, &verdicts, now);
            changes::add_to(&mut incident, &scene);
            self.open.push(incident);
        }
        self.alert(now);
    }

    fn open_or_reopen(
        &mut self,
        groups: Vec<Placed>,
        scene: &Scene<'_>,
        verdicts: &Verdicts,
        now: Time,
    ) -> Vec<(Incident, Placed)> {
        if groups.is_empty() {
            return Vec::new();
        }
        let mut by_cause = HashMap::<Cause, usize>::default();
        for (index, incident) in self.just_closed.iter().enumerate() {
            by_cause.extend(
                incident
                    .former_causes
                    .iter()
                    .chain([&incident.cause])
                    .map(|cause| (cause.clone(), index)),
            );
        }
        let mut closed: Vec<Option<Incident>> = self.just_closed.drain(..).map(Some).collect();
        let start = |placed: Placed| {
            let lead = placed.lead?;
            let cause = cause_of(scene, verdicts, lead);
            let incident = match by_cause.get(&cause).and_then(|index| closed[*index].take()) {
                Some(incident) => incident.reopened(now),
                None => {
                    *self
                        .totals
                        .opened
                        .entry(cause.kind.as_str().to_owned())
                        .or_default() += 1;
                    let roots = placed
                        .findings
                        .iter()
                        .filter(|(_, role)| *role != Role::Symptom);
                    let began = roots
                        .map(|(index, _)| scene.findings[*index].started_at())
                        .min();
                    Incident::new(cause, began.and_then(Time::known).unwrap_or(now), now)
                }
            };
            Some((incident, placed))
        };
        let started = groups.into_iter().filter_map(start).collect();
        self.just_closed = closed.into_iter().flatten().collect();
        started
    }

    fn close(&mut self, mut incident: Incident, now: Time) {
        incident.closed_at = Some(now);
        if let (wording, 1..) = std::mem::take(&mut incident.at_its_worst) {
            incident.wording = wording;
        }
        incident.note(now, "The incident closed".to_owned());
        self.just_closed.push(incident);
    }

    fn alert(&mut self, now: Time) {
        let mut taken = Taken::by(&self.open);
        for incident in &mut self.open {
            if let Some(alert) = alerts::send(incident, &mut taken) {
                incident.note(now, format!("A {} alert was raised", alert.severity));
            }
        }
    }

    /// Moves to the record those that can no longer reopen.
    fn retire(&mut self, now: Time) {
        let is_over = |incident: &mut Incident| {
            incident
                .closed_at
                .is_some_and(|closed| now - closed > FLAPPING)
        };
        let retired: Vec<Incident> = self.just_closed.extract_if(.., is_over).collect();
        for incident in &retired {
            let kind = incident.cause.kind.as_str();
            let lasted = self.totals.lasted.entry(kind.to_owned()).or_default();
            *lasted = *lasted
                + (incident.clear_since.unwrap_or(now) - incident.started_at).max(Span::ZERO);
            *self.totals.closed.entry(kind.to_owned()).or_default() += 1;
        }
        if !retired.is_empty() || self.record.has_expired_ones(now) {
            Arc::make_mut(&mut self.record).add(retired, now);
        }
    }
}
