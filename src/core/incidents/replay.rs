//! Finds the incidents that came and went before Frostwatch was started.
//!
//! The kinds play back what a first read of history brought, and each moment goes through the same faults, rules and
//! incidents as a poll does. Those have their own state here, so nothing alerts and nothing is counted. What is still
//! open at the end is dropped, as the real poll finds it too.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::assess::assess;
use super::catch_up::outcome_of;
use super::incident::Incident;
use super::life::Incidents;
use crate::base::{Span, Time};
use crate::faults::{Faults, Pace};
use crate::kinds::KINDS;
use crate::kinds::table::listing::Tables;
use crate::model::{AccountSettings, Databases, Definitions, Health, Lineage, Snapshot};
use crate::signals::Context;
use crate::watch::{Playback, Watched};

/// The objects that are judged, summed over the steps. A replay with more to do takes longer steps.
const MAX_WORK: usize = 200_000;
const STEP_LENGTHS: [Span; 4] = [
    Span::MINUTE,
    Span::minutes(5),
    Span::minutes(15),
    Span::HOUR,
];
const LONGEST_STEP: Span = Span::hours(3);
/// Time alone can end a fault or an incident, so while there is one the replay looks at least this often.
const POLL_WHILE_OPEN: Span = Span::minutes(15);

#[derive(Debug, Default)]
pub struct Replay {
    /// All closed.
    pub incidents: Vec<Incident>,
    /// How many objects had failures that were not replayed, as the account has too many.
    pub left_out: usize,
}

/// Replays the rows that a first read has left in `present`, and takes them out of it.
pub fn replay(account: &AccountSettings, present: &mut Snapshot, lineage: &Lineage) -> Replay {
    let with_playback =
        |kind: &&'static dyn Watched| Some((*kind, kind.playback(present, lineage)?));
    let (kinds, mut playbacks): (Vec<_>, Vec<_>) = KINDS.iter().filter_map(with_playback).unzip();
    let (end, health) = (present.as_of, Health::default());
    let (step, turning_points) = plan(&playbacks, end);
    let mut snapshot = lasting_facts(present);
    let mut faults = Faults::default();
    let mut incidents = Incidents {
        is_replay: true,
        ..Incidents::default()
    };
    let mut next = turning_points.first().copied();
    while let Some(now) = next {
        snapshot.as_of = now;
        playbacks
            .iter_mut()
            .for_each(|it| it.advance(now, &mut snapshot));
        let context = Context::new(account, &snapshot, lineage, &health);
        let mut holding = Vec::new();
        kinds
            .iter()
            .for_each(|kind| kind.judge(&context, &mut holding));
        holding.retain(|it| {
            playbacks
                .iter()
                .any(|playback| playback.signal == it.signal)
        });
        let pace = Pace::Watching {
            withhold_after: None,
        };
        faults.take_observations(holding, &context, pace, now);
        assess(&mut faults, &mut incidents, &context, pace, now);

        let is_quiet = faults.iter().next().is_none() && incidents.open.is_empty();
        let poll = (!is_quiet && now < end).then(|| (now + step.max(POLL_WHILE_OPEN)).min(end));
        let turning_point = turning_points.range(now + Span(1)..).next().copied();
        next = poll.into_iter().chain(turning_point).min();
    }
    Replay {
        incidents: closed(incidents, end),
        left_out: playbacks.iter().map(|it| it.left_out).sum(),
    }
}

/// The length of a step, and the turning points, each put off to the end of its step.
fn plan(playbacks: &[Playback], end: Time) -> (Span, BTreeSet<Time>) {
    let objects: usize = playbacks.iter().map(|it| it.objects).sum();
    let in_steps_of = |step: Span| {
        let points = playbacks.iter().flat_map(|it| &it.turning_points);
        (
            step,
            BTreeSet::from_iter(points.map(|at| (at.floor(step) + step).min(end))),
        )
    };
    let fits = |(step, points): &(Span, BTreeSet<Time>)| {
        let length = points.first().map_or(Span::ZERO, |first| end - *first);
        let polls = length.0 / POLL_WHILE_OPEN.max(*step).0;
        (points.len() + polls as usize) * objects <= MAX_WORK
    };
    let mut plans = STEP_LENGTHS.into_iter().map(in_steps_of);
    plans
        .find(fits)
        .unwrap_or_else(|| in_steps_of(LONGEST_STEP))
}

/// What helps to name a cause, and is likely to have been so last week too. The state of a warehouse or a stream is not.
fn lasting_facts(present: &Snapshot) -> Snapshot {
    let mut facts = present.only_part::<Definitions>();
    facts.merge(present.only_part::<Databases>());
    facts.merge(present.only_part::<Tables>());
    facts
}

fn closed(mut incidents: Incidents, end: Time) -> Vec<Incident> {
    // One that has flapped waits an hour before it closes, but the real poll will not find it.
    for incident in std::mem::take(&mut incidents.open) {
        if incident.clear_since.is_some() {
            let outcome = outcome_of(&incident);
            incidents.close(incident, outcome, end);
        }
    }
    let recorded = Arc::unwrap_or_clone(incidents.record).incidents;
    let all = recorded
        .into_iter()
        .map(Arc::unwrap_or_clone)
        .chain(incidents.just_closed);
    // Failures that come and go turn out to be one fault, which is then dated back over the incidents of the first ones.
    let mut kept: Vec<Incident> = Vec::new();
    for mut incident in all {
        let began = incident.started_at;
        let first_covered = kept.partition_point(|earlier| earlier.closed_at < Some(began));
        let covered = kept.extract_if(first_covered.., |it| overlap(it, &incident));
        for earlier in Vec::from_iter(covered) {
            incident.started_at = incident.started_at.min(earlier.started_at);
            incident.subject.severity = incident.severity().max(earlier.severity());
        }
        kept.push(incident);
    }
    kept.into_iter()
        .map(|incident| Incident {
            is_replayed: true,
            alerts: Vec::new(),
            notices: Vec::new(),
            ..incident
        })
        .collect()
}

impl Incidents {
    /// Puts replayed incidents straight into the record. Leaves out those that polls have found too.
    pub fn add_replayed(&mut self, mut replayed: Vec<Incident>, now: Time) {
        replayed.retain(|new| {
            !self
                .all()
                .any(|known| known.id == new.id || overlap(known, new))
        });
        if replayed.is_empty() {
            return;
        }
        let record = Arc::make_mut(&mut self.record);
        record.add(replayed, now);
        record.incidents.sort_by_key(|incident| incident.closed_at);
    }
}

/// Whether both were about one fault at the same time.
fn overlap(a: &Incident, b: &Incident) -> bool {
    let began_before_end_of =
        |one: &Incident, other: &Incident| other.closed_at.is_none_or(|end| one.started_at <= end);
    began_before_end_of(a, b)
        && began_before_end_of(b, a)
        && a.members.keys().any(|fault| b.members.contains_key(fault))
}
