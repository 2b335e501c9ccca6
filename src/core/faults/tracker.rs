//! Opens, continues and ends an account's faults, one poll at a time.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::fault::{Fault, FaultId, Outcome, Visibility, digest_of};
use crate::base::{ObjectName, Span, Time};
use crate::kinds::KINDS;
use crate::kinds::account::absent;
use crate::model::{
    Absence, Absences, Kind, ObjectId, Settings, Severity, Snapshot, StarvedBuild, TagReads,
};
use crate::registry;
use crate::signals::{Context, Excuse, Observation, Review};

/// A dismissal can be undone for this long before a baseline learns from it.
const TIME_TO_UNDO: Span = Span::HOUR;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faults {
    pub(super) open: BTreeMap<FaultId, Fault>,
    /// Why faults have stopped alerting, until their incidents have been told.
    pub(crate) ended: HashMap<FaultId, Outcome>,
    /// What has been accepted, until the baselines have been told.
    to_learn: Vec<Observation>,
    absences: absent::Settled,
    /// Those that incidents have found, until the snapshot has been told.
    pub(crate) starved_builds: Vec<(ObjectName, StarvedBuild)>,
}

/// How soon a fault counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// For a command that polls once, and so can wait for nothing.
    AtOnce,
    Watching {
        /// While history is being read: faults that were noticed after this wait for it.
        withhold_after: Option<Time>,
    },
}

impl Faults {
    pub fn iter(&self) -> impl Iterator<Item = &Fault> {
        self.open.values()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Fault> {
        self.open.values_mut()
    }

    pub fn get(&self, id: &FaultId) -> Option<&Fault> {
        self.open.get(id)
    }

    pub(crate) fn get_mut(&mut self, id: &FaultId) -> Option<&mut Fault> {
        self.open.get_mut(id)
    }

    pub fn of_object(&self, object: &ObjectId) -> impl Iterator<Item = &Fault> {
        let from_there = self.open.range(FaultId::flow_of(object)..);
        from_there
            .take_while(move |(id, _)| id.object == *object)
            .map(|(_, fault)| fault)
    }

    /// Asks every kind what is wrong, and what has become of the faults that it no longer reports.
    pub fn observe(&mut self, context: &Context<'_>, pace: Pace, now: Time) {
        let mut holding = Vec::new();
        KINDS
            .iter()
            .for_each(|watched| watched.judge(context, &mut holding));
        self.take_observations(holding, context, pace, now);
    }

    /// `holding` is every signal that holds now.
    pub(crate) fn take_observations(
        &mut self,
        holding: Vec<Observation>,
        context: &Context<'_>,
        pace: Pace,
        now: Time,
    ) {
        let mut observed = BTreeMap::<FaultId, Vec<Observation>>::new();
        for mut observation in holding {
            // Until Snowflake has answered once, there is no time by its clock.
            observation.since = observation.since.known().unwrap_or(now);
            let id = FaultId::new(&observation.id, observation.signal);
            observed.entry(id).or_default().push(observation);
        }
        for (id, observations) in &observed {
            let new = || Fault::new(observations[0].clone(), now, context.snapshot.as_of);
            let fault = self.open.entry(id.clone()).or_insert_with(new);
            // A resumed table lags until its next refresh, which is no fault.
            let was_only_suspended =
                fault.facts().suspension.is_some() && fault.facts().failed_at.is_none();
            if was_only_suspended && observations.iter().all(|it| it.signal.is_held) {
                if fault.alerts() {
                    self.ended.insert(id.clone(), Outcome::Recovered);
                }
                let next_refresh =
                    context.snapshot.as_of + fault.facts().period.unwrap_or_default();
                *fault = Fault {
                    held_from: Some(next_refresh),
                    ..new()
                };
            }
        }

        let rules = Rules { context, pace };
        self.open.retain(|id, fault| {
            let (alerted, was_accepted) = (fault.alerts(), fault.acceptance.is_some());
            let step = rules.step(fault, observed.remove(id).unwrap_or_default());
            if let Step::Ends(outcome) | Step::Eases(outcome) = step
                && alerted
            {
                self.ended.insert(id.clone(), outcome);
            }
            let has_ended = matches!(step, Step::Ends(_));
            if was_accepted && has_ended {
                self.to_learn.push(fault.latest.clone());
            }
            !has_ended
        });
        self.accept_what_has_become_normal(&rules);
        self.absences = absent::Settled::of(context);
    }

    fn accept_what_has_become_normal(&mut self, rules: &Rules<'_>) {
        let stopped: HashSet<ObjectId> = self
            .iter()
            .filter(|fault| fault.stops_data() && !fault.signal().can_become_normal)
            .filter(|fault| !fault.is_intended())
            .map(|fault| fault.object().clone())
            .collect();
        for (id, fault) in &mut self.open {
            let as_of = fault.latest.as_of;
            if fault.alerts() && !stopped.contains(&id.object) && rules.has_become_normal(fault) {
                fault.accept(None, as_of);
                self.ended.insert(id.clone(), Outcome::BecameNormal);
            }
            let accepted = fault.acceptance.as_ref();
            if accepted.is_some_and(|it| it.incident.is_none() || as_of - it.at >= TIME_TO_UNDO) {
                self.to_learn.push(fault.latest.clone());
            }
        }
    }

    /// Confirms the faults that have waited long enough.
    pub(crate) fn confirm(&mut self, context: &Context<'_>, pace: Pace) {
        let waiting = self.iter_mut();
        for fault in waiting.filter(|fault| !fault.is_confirmed && !fault.is_in_grace()) {
            let Pace::Watching { withhold_after } = pace else {
                fault.is_confirmed = true;
                continue;
            };
            let (latest, hold) = (&fault.latest, settings_of(context, fault).limits.hold);
            let is_ripe = !fault.signals().all(|signal| signal.is_held)
                || latest.as_of - latest.since.max(fault.held_from.unwrap_or_default()) >= hold;
            let is_withheld = latest.facts.needs_history
                && withhold_after.is_some_and(|after| fault.noticed_at > after);
            // An alert's labels never change, so it waits for its tags, until the next poll at the most.
            let awaits_tags = !context.policy.tags.is_empty()
                && fault.noticed_in_poll == context.snapshot.as_of
                && !context
                    .snapshot
                    .part::<TagReads>()
                    .covers(latest.id.kind, &latest.id.name);
            fault.is_confirmed = is_ripe && !is_withheld && !awaits_tags;
        }
    }

    /// Whether trouble was noticed since `read_at` that history could explain.
    pub fn needs_history(&self, read_at: Option<Time>) -> bool {
        self.iter().any(|fault| {
            fault.facts().needs_history
                && fault.clear_since.is_none()
                && Some(fault.noticed_at) > read_at
        })
    }

    /// Whether something that was noticed by `time` is still waiting to be confirmed.
    pub fn is_holding_back(&self, time: Time) -> bool {
        self.iter()
            .filter(|fault| {
                !fault.is_confirmed && !fault.is_in_grace() && fault.held_from.is_none()
            })
            .any(|fault| fault.noticed_at <= time)
    }

    /// Lets the kinds take as normal what has been accepted since the last call, and forget what was removed.
    pub fn teach(&mut self, snapshot: &mut Snapshot) {
        std::mem::take(&mut self.absences).apply(snapshot);
        StarvedBuild::remember(std::mem::take(&mut self.starved_builds), snapshot);
        let accepted = std::mem::take(&mut self.to_learn);
        if !accepted.is_empty() {
            KINDS
                .iter()
                .for_each(|watched| watched.accept(&accepted, snapshot));
        }
    }
}

/// What a poll does to one fault.
#[derive(Clone, Copy)]
enum Step {
    GoesOn,
    /// It still holds, but is `info` from now on.
    Eases(Outcome),
    Ends(Outcome),
}

struct Rules<'a> {
    context: &'a Context<'a>,
    pace: Pace,
}

impl Rules<'_> {
    fn step(&self, fault: &mut Fault, mut observed: Vec<Observation>) -> Step {
        let (context, object) = (self.context, fault.object().clone());
        let settings = settings_of(context, fault);
        if object.kind != Kind::ACCOUNT && (settings.ignore || !context.watches(&object.name)) {
            return Step::Ends(Outcome::Dismissed);
        }
        let digest = digest_of(&settings, self.digest_of_checks(&object));
        let was_reconfigured = fault.settings_digest.is_some_and(|old| old != digest);
        if observed.is_empty() {
            // What nobody was told of needs no good news to end.
            let needs_evidence = fault.is_confirmed && fault.level > Severity::Info;
            match registry::review(context, &fault.latest) {
                Review::Unread => {
                    fault.visibility = Visibility::Unread;
                    return Step::GoesOn;
                }
                _ if !needs_evidence => return Step::Ends(Outcome::Recovered),
                Review::Gone => return self.while_gone(fault),
                _ if self.is_still_gone(fault) => return self.while_gone(fault),
                Review::Silenced => return Step::Ends(Outcome::Dismissed),
                Review::Stands(standing) if self.may_stand(fault, was_reconfigured) => {
                    observed.push(standing.whose(fault.latest.owner.as_ref(), &settings));
                }
                _ if was_reconfigured => return Step::Ends(Outcome::Dismissed),
                Review::Sound | Review::Stands(_) => return self.while_sound(fault, &settings),
            }
        }
        fault.settings_digest = Some(digest);
        self.take(fault, observed, &settings, was_reconfigured)
    }

    /// A view is never listed, so a kind cannot always tell a gone object from one that it does not list.
    fn is_still_gone(&self, fault: &Fault) -> bool {
        matches!(fault.visibility, Visibility::GoneSince(_))
            && registry::header(self.context.snapshot, fault.object()).is_none()
    }

    /// A failure always needs a success. A limit or a baseline counts only while it is the one that was broken.
    fn may_stand(&self, fault: &Fault, was_reconfigured: bool) -> bool {
        let is_the_new_normal = fault.acceptance.is_some() && fault.signal().can_become_normal;
        fault.facts().failed_at.is_some() || !(was_reconfigured || is_the_new_normal)
    }

    fn take(
        &self,
        fault: &mut Fault,
        mut observed: Vec<Observation>,
        settings: &Settings,
        was_reconfigured: bool,
    ) -> Step {
        let worth = |it: &Observation| match it.excuse {
            Some(Excuse::MayPass) if self.pace == Pace::AtOnce => it.severity,
            Some(_) => Severity::Info,
            None => it.severity,
        };
        let allowed = |it: &Observation| settings.allows(it.signal.name);
        let capped = |it: &Observation| worth(it).min(allowed(it));
        // An excused signal does not name a fault that has a signal with no excuse.
        let rank = |it: &Observation| {
            let is_excused = it.excuse.is_some_and(|excuse| excuse != Excuse::MayPass);
            (
                is_excused || allowed(it) == Severity::Info,
                it.signal,
                std::cmp::Reverse(it.severity),
            )
        };
        observed.sort_by_key(rank);
        let mut level = observed.iter().map(capped).max().unwrap_or(Severity::Info);
        let ceiling = match fault.facts().failed_at.is_some() && !was_reconfigured {
            // A failure that has led to a muted signal has not been silenced.
            true => settings.max_severity.unwrap_or(Severity::Critical),
            false => observed.iter().map(allowed).max().unwrap_or(Severity::Info),
        };
        let mut observed = observed.into_iter();
        let Some(lead) = observed.next() else {
            return Step::GoesOn;
        };
        fault.also = observed.map(|it| (it.signal, it.message)).collect();
        fault.continue_with(lead);

        let mut step = Step::GoesOn;
        if fault.is_confirmed && level < fault.level {
            let is_harmless = match fault.latest.excuse {
                Some(Excuse::RunByOrchestrator) => true,
                // What needed it may only be out of sight.
                Some(Excuse::Unneeded) => !self
                    .context
                    .snapshot
                    .part::<Absences>()
                    .iter()
                    .any(|it| it.id.kind != Kind::TABLE),
                _ => false,
            };
            if level > Severity::Info {
                // A failure is no milder because its next run has come closer.
                if fault.facts().failed_at.is_some() {
                    level = fault.level.min(ceiling);
                }
            } else if ceiling == Severity::Info || (was_reconfigured && !fault.is_in_grace()) {
                step = Step::Eases(Outcome::Dismissed);
            } else if is_harmless {
                step = Step::Eases(Outcome::Recovered);
            } else {
                // An excuse that comes after the alert is no good news.
                level = fault.level.min(ceiling);
            }
        }
        fault.set_level(level);
        step
    }

    fn while_sound(&self, fault: &mut Fault, settings: &Settings) -> Step {
        let as_of = self.context.snapshot.as_of;
        fault.visibility = Visibility::Current;
        if fault.signal().is_held
            && as_of - *fault.clear_since.get_or_insert(as_of) < settings.limits.clear_after
        {
            return Step::GoesOn;
        }
        Step::Ends(Outcome::Recovered)
    }

    /// An absence is remembered for as long as it may be a lost grant, or the object is needed.
    fn while_gone(&self, fault: &mut Fault) -> Step {
        let snapshot = self.context.snapshot;
        let absence = snapshot.part::<Absences>().get(fault.object());
        let since = match fault.visibility {
            Visibility::GoneSince(since) => since,
            _ => absence.map_or(snapshot.as_of, |absence| absence.since),
        };
        fault.visibility = Visibility::GoneSince(since);
        match absence.is_none() && snapshot.as_of - since >= Absence::BRIEF {
            true => Step::Ends(Outcome::Removed),
            false => Step::GoesOn,
        }
    }

    fn has_become_normal(&self, fault: &Fault) -> bool {
        let lasted = fault.latest.as_of - fault.facts().event_at.unwrap_or(fault.latest.since);
        fault.level == Severity::Warning
            && fault.visibility == Visibility::Current
            && fault.signals().all(|signal| signal.can_become_normal)
            && lasted >= settings_of(self.context, fault).limits.abandoned_after
    }

    fn digest_of_checks(&self, object: &ObjectId) -> Option<u32> {
        let checks = self
            .context
            .checks_of(&object.name)
            .filter(|_| object.kind == Kind::TABLE);
        let digests =
            checks.map(|check| crc32fast::hash(&serde_json::to_vec(check).unwrap_or_default()));
        digests.reduce(|all, one| all ^ one)
    }
}

/// The owner is the fault's, as the object may not be listed just now.
fn settings_of(context: &Context<'_>, fault: &Fault) -> Settings {
    let object = fault.object();
    context
        .policy
        .settings(object.kind, &object.name, fault.latest.owner.as_deref())
}
