//! Keeps an incident's members up to date, and notes what happens to them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::catch_up::Turnover;
use super::incident::{Event, Incident, Member, Role};
use super::placement::{Placed, error_of};
use crate::base::{Time, counted};
use crate::explain::Explanation;
use crate::faults::{Fault, FaultId, Faults, Outcome};
use crate::model::{Kind, ObjectId};

/// More objects to which the same happens in one poll are one event.
const MAX_NAMED: usize = 3;

/// What all incidents need to know of one poll.
pub struct Poll<'a, 'faults> {
    pub explanation: &'a Explanation<'faults>,
    pub faults: &'a Faults,
    /// Every fault that is in an incident.
    pub placed: HashSet<FaultId>,
    pub ended: &'a HashMap<FaultId, Outcome>,
    pub now: Time,
}

/// By what happened: when, whether that is only when it was seen, and to what.
type News = BTreeMap<&'static str, Vec<(Time, bool, ObjectId)>>;

pub fn update(incident: &mut Incident, placed: &Placed, poll: &Poll<'_, '_>) -> Turnover {
    let (mut turnover, mut news, mut here) = (Turnover::default(), News::new(), HashSet::default());
    for &(index, role) in &placed.faults {
        let fault = &poll.explanation.faults[index];
        let old = incident.members.get(&fault.id()).filter(|it| it.is_current);
        let event_at = fault.facts().event_at;
        turnover.has_gained_a_root |= old.is_none() && role != Role::Symptom;
        // What is only slow comes and goes by itself.
        let has_returned = !fault.signal().is_held
            && (incident.members.get(&fault.id()))
                .is_some_and(|it| it.outcome == Some(Outcome::Recovered));
        turnover.has_a_victim_returned |= role == Role::Victim && has_returned;
        // As when a table that has yet to get its rows back is emptied again.
        turnover.has_new_event |= role == Role::Symptom
            && has_returned
            && incident.cause.id().as_ref() == Some(fault.object());
        turnover.has_new_event |= old.is_some_and(|old| {
            role == Role::Cause
                && old.event_at < event_at
                && (old.event_at.is_some() || old.signal != fault.signal())
        });
        if old.is_none_or(|old| old.signal != fault.signal()) {
            add_signal(&mut news, fault, old.is_none());
            let step = fault.facts().delayed_by.as_ref().filter(|_| old.is_none());
            news.entry("has put a deadline at risk")
                .or_default()
                .extend(step.map(|step| (poll.now, true, step.clone())));
        }
        let known = old
            .and_then(|old| old.error)
            .filter(|it| it.fingerprint.is_some());
        let error = error_of(poll.explanation, index);
        let is_its_cause =
            placed.lead.is_some() && poll.explanation.cause_of(index) == incident.cause;
        let rule = poll.explanation.rule_of(index).map(str::to_owned);
        let member = Member {
            signal: fault.signal(),
            role,
            rule: rule.or(old.and_then(|old| old.rule.clone())),
            owner: fault.latest.owner.clone(),
            labels: fault.latest.labels.clone(),
            is_current: true,
            outcome: None,
            // One that stays in spite of another error is still here for the first.
            error: if is_its_cause {
                error.or(known)
            } else {
                known.or(error)
            },
            event_at,
        };
        incident.members.insert(fault.id(), member);
        here.insert(fault.id());
        if let Some(began) = fault.started_at().known().filter(|_| role != Role::Symptom) {
            incident.started_at = incident.started_at.min(began);
        }
    }

    let gone = incident.members.iter_mut();
    for (id, member) in gone.filter(|(id, member)| member.is_current && !here.contains(*id)) {
        let outcome = poll.ended.get(id).copied();
        let what = match (outcome, poll.faults.get(id)) {
            _ if poll.placed.contains(id) => "has moved to another incident",
            // It is between two signals, as after an upgrade from a release that forgot a fault meanwhile.
            (None, Some(fault)) if !fault.is_confirmed => continue,
            (None, Some(_)) => "no longer holds anything up",
            (Some(Outcome::Recovered) | None, _) => "has recovered",
            (Some(Outcome::BecameNormal), _) => "has been so for long enough to count as normal",
            (Some(Outcome::Removed), _) => "has been gone for an hour",
            (Some(Outcome::Dismissed), _) => "is now silenced by the configuration",
        };
        (member.is_current, member.outcome) = (false, outcome);
        turnover.has_a_victim_recovered |=
            member.role == Role::Victim && outcome == Some(Outcome::Recovered);
        news.entry(what)
            .or_default()
            .push((poll.now, true, id.object.clone()));
    }
    for (what, events) in news {
        note_each(incident, what, events);
    }
    turnover
}

fn add_signal(news: &mut News, fault: &Fault, is_first: bool) {
    let facts = fault.facts();
    let mut add = |what, at: Option<Time>, seen_at| {
        let event = (at.unwrap_or(seen_at), at.is_none(), fault.object().clone());
        news.entry(what).or_default().push(event);
    };
    let began = facts.began.or(facts.event_at).filter(|_| is_first);
    match facts.suspension.as_ref().and_then(|it| it.at) {
        Some(suspended_at) => {
            if began.is_some_and(|began| began < suspended_at) {
                add("began to fail", began, suspended_at);
            }
            add(fault.signal().0.summary, Some(suspended_at), suspended_at);
        }
        None if is_first => add(fault.signal().0.summary, began, fault.latest.since),
        None => add(fault.signal().0.summary, None, fault.latest.as_of),
    }
}

fn note_each(incident: &mut Incident, what: &str, mut events: Vec<(Time, bool, ObjectId)>) {
    events.sort_unstable();
    let others = match events.len() {
        ..=MAX_NAMED => String::new(),
        count => {
            events.truncate(1);
            format!(", and likewise {}", counted(count - 1, "more object"))
        }
    };
    for (at, is_time_seen, id) in events {
        let text = match id.kind {
            Kind::ACCOUNT if id.name.name().is_empty() => format!("The account {what}{others}"),
            Kind::ACCOUNT => format!("{} {what}{others}", id.name.name()),
            kind => format!("The {} {} {what}{others}", kind.in_words(), id.name),
        };
        incident.add_event(Event {
            at,
            is_time_seen,
            text,
        });
    }
}
