//! Keeps an incident's findings up to date, and notes what happens to them.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::incident::{Incident, Member, MemberId, Role};
use super::scene::Scene;
use crate::base::{Span, Time, counted};
use crate::findings::{Finding, Signal};
use crate::model::{Expect, Kind, ObjectId};
use crate::registry;

/// More objects to which the same happens in one poll are one event.
const MOST_NAMED: usize = 3;
const A_FEW_POLLS: Span = Span::minutes(5);

/// What all incidents need to know of one poll.
pub struct Roll<'a> {
    /// Every finding that is in an incident.
    pub placed: HashSet<MemberId>,
    /// Every signal of those findings. One that a second fault outranks has not ended.
    pub signals: HashSet<(&'a ObjectId, Signal)>,
    /// The objects whose trouble is not shown yet.
    pub waiting: HashSet<&'a ObjectId>,
    pub now: Time,
}

pub fn update(
    incident: &mut Incident,
    findings: &[(usize, Role)],
    scene: &Scene<'_>,
    roll: &Roll<'_>,
) {
    let mut turned = BTreeMap::<Signal, Vec<&Finding>>::new();
    let mut here = HashSet::default();
    for (index, role) in findings {
        let (finding, role) = (&scene.findings[*index], *role);
        let id = MemberId::of(finding);
        let old = incident.members.get(&id).filter(|member| member.is_current);
        if old.is_none_or(|old| old.signal != finding.signal) {
            turned.entry(finding.signal).or_default().push(finding);
        }
        let (known, error) = (old.and_then(|old| old.error), scene.fingerprint(*index));
        let member = Member {
            signal: finding.signal,
            role,
            owner: finding.owner.clone(),
            labels: finding.labels.clone(),
            is_current: true,
            error: if role == Role::Cause {
                known.or(error)
            } else {
                error.or(known)
            },
        };
        incident.members.insert(id.clone(), member);
        here.insert(id);
        if let Some(began) = finding
            .started_at()
            .known()
            .filter(|_| role != Role::Symptom)
        {
            incident.started_at = incident.started_at.min(began);
        }
        if let Some(at) = finding.mended_at {
            let text = format!("{} was mended", named(&finding.id));
            if !incident
                .events
                .iter()
                .any(|event| event.at == at && event.text == text)
            {
                incident.note(at, text);
            }
        }
    }
    for (signal, findings) in turned {
        let at = |finding: &Finding| {
            let suspended = registry::suspension(scene.context, &finding.id)
                .and_then(|suspension| suspension.at);
            suspended
                .filter(|_| signal.is_suspension())
                .unwrap_or(finding.started_at())
        };
        let events = findings.iter().map(|finding| (at(finding), &finding.id));
        note_each(incident, events.collect(), signal.summary);
    }

    let mut departures = BTreeMap::<&str, Vec<ObjectId>>::new();
    for (id, member) in incident
        .members
        .iter_mut()
        .filter(|(id, member)| member.is_current && !here.contains(*id))
    {
        let what = if roll.placed.contains(id) {
            "has moved to another incident"
        } else if roll.signals.contains(&(&id.0, member.signal))
            || is_between_signals(scene, roll, &id.0)
        {
            continue;
        } else if is_gone(scene, &id.0) {
            "was dropped, or is no longer visible"
        } else if registry::settings(scene.context, &id.0).ignore && id.0.kind != Kind::ACCOUNT {
            "is now ignored"
        } else {
            "has recovered"
        };
        departures.entry(what).or_default().push(id.0.clone());
        member.is_current = false;
    }
    for (what, ids) in departures {
        note_each(
            incident,
            ids.iter().map(|id| (roll.now, id)).collect(),
            what,
        );
    }
}

/// SHOW need not list what a freshness check reads, such as a view.
fn is_gone(scene: &Scene<'_>, id: &ObjectId) -> bool {
    let is_checked = || {
        scene
            .context
            .checks
            .iter()
            .any(|check| check.table == id.name)
    };
    id.kind != Kind::ACCOUNT
        && registry::header(scene.context.snapshot, id).is_none()
        && !(id.kind == Kind::TABLE && is_checked())
}

/// A failing object that is suspended has no finding for a while, and is no better for that.
fn is_between_signals(scene: &Scene<'_>, roll: &Roll<'_>, id: &ObjectId) -> bool {
    let settings = registry::settings(scene.context, id);
    let in_grace = |at| roll.now - at < settings.limits.suspend_grace + A_FEW_POLLS;
    let suspension = registry::suspension(scene.context, id);
    let is_suspended = suspension
        .and_then(|suspension| suspension.at)
        .is_some_and(in_grace);
    id.kind != Kind::ACCOUNT
        && !settings.ignore
        && settings.expect != Some(Expect::Suspended)
        && (is_suspended || roll.waiting.contains(id))
}

fn named(id: &ObjectId) -> String {
    match id.kind {
        Kind::ACCOUNT => "The account".to_owned(),
        kind => format!("The {} {}", kind.in_words(), id.name),
    }
}

fn note_each(incident: &mut Incident, events: Vec<(Time, &ObjectId)>, what: &str) {
    match events.iter().min().filter(|_| events.len() > MOST_NAMED) {
        Some((at, first)) => incident.note(
            *at,
            format!(
                "{} {what}, and likewise {}",
                named(first),
                counted(events.len() - 1, "more object")
            ),
        ),
        None => events
            .iter()
            .for_each(|(at, id)| incident.note(*at, format!("{} {what}", named(id)))),
    }
}
