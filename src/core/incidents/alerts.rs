//! Which alerts and notices an incident sends. Once sent, they never change.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::cause::{Cause, CauseKind};
use super::incident::{Alert, Incident, Labels, Notice};
use crate::base::ObjectName;
use crate::findings::Context;
use crate::model::{Kind, ObjectId, Text};
use crate::registry;

/// The names that open incidents have sent, each with the incident's id. No two incidents may send the same.
#[derive(Default)]
pub struct Taken {
    alerts: HashMap<(CauseKind, ObjectName), String>,
    notices: HashMap<(CauseKind, String), String>,
}

impl Taken {
    pub fn by(incidents: &[Incident]) -> Self {
        let mut taken = Self::default();
        for Incident {
            id,
            alerts,
            notices,
            ..
        } in incidents
        {
            taken.alerts.extend(
                alerts
                    .iter()
                    .map(|alert| ((alert.kind, alert.name.clone()), id.clone())),
            );
            taken.notices.extend(
                notices
                    .iter()
                    .map(|notice| ((notice.kind, notice.cause.clone()), id.clone())),
            );
        }
        taken
    }

    fn claim_alert(&mut self, incident: &Incident) -> Alert {
        let Alert { kind, name, .. } = &incident.subject;
        let mut names = spellings(name.name(), incident).map(|last| name.sibling(&last));
        let free = names.find(|name| {
            *self
                .alerts
                .entry((*kind, name.clone()))
                .or_insert_with(|| incident.id.clone())
                == incident.id
        });
        Alert {
            name: free.unwrap_or_else(|| name.clone()),
            ..incident.subject.clone()
        }
    }

    fn claim_notice(&mut self, first: &Alert, incident: &Incident) -> String {
        let cause = if first.kind.is_an_object() {
            first.name.dotted()
        } else {
            first.name.name().to_owned()
        };
        let free = spellings(&cause, incident).find(|cause| {
            *self
                .notices
                .entry((first.kind, cause.clone()))
                .or_insert_with(|| incident.id.clone())
                == incident.id
        });
        free.unwrap_or(cause)
    }
}

/// The name, and then the name with what tells this incident from another of that name.
fn spellings(name: &str, incident: &Incident) -> impl Iterator<Item = String> + use<> {
    let suffixes = [&incident.cause.detail, &incident.id]
        .into_iter()
        .filter(|suffix| !suffix.is_empty());
    let longer: Vec<String> = suffixes
        .map(|suffix| format!("{name} ({suffix})"))
        .collect();
    std::iter::once(name.to_owned()).chain(longer)
}

/// The labels of the cause, or those that all findings share if the cause is no object.
pub fn subject(incident: &Incident, also_stopped: &[ObjectId], context: &Context<'_>) -> Alert {
    let Cause { kind, name, .. } = &incident.cause;
    let subject = |name, owner, labels| Alert {
        severity: incident.severity(),
        kind: *kind,
        name,
        owner,
        labels,
    };
    let of_unlisted = |id: &ObjectId| {
        let owner = registry::header(context.snapshot, id).and_then(|header| header.owner.clone());
        (owner, registry::settings(context, id).labels)
    };
    let mut members = incident.members.iter();
    if kind.is_an_object() {
        let is_it = |id: &ObjectId| {
            id.kind == Kind::ACCOUNT && incident.cause.id().is_none()
                || incident.cause.id().as_ref() == Some(id)
        };
        let own = members
            .find(|(id, _)| is_it(&id.0))
            .map(|(_, member)| (member.owner.clone(), member.labels.clone()));
        let (owner, labels) = own
            .or(incident.cause.id().as_ref().map(of_unlisted))
            .unwrap_or_default();
        return subject(name.clone(), owner, labels);
    }
    let mut shared = SharedLabels::default();
    incident
        .current_members()
        .for_each(|(id, member)| shared.narrow(&id.0.name, &member.owner, &member.labels));
    for id in also_stopped {
        let (owner, labels) = of_unlisted(id);
        shared.narrow(&id.name, &owner, &labels);
    }
    match shared.0 {
        Some((place, owner, labels)) => subject(place.sibling(name.name()), owner, labels),
        None => incident.subject.clone(),
    }
}

/// The database and schema, the owner and the labels that some objects have in common.
#[derive(Default)]
struct SharedLabels(Option<(ObjectName, Option<Text>, Labels)>);

impl SharedLabels {
    fn narrow(&mut self, name: &ObjectName, owner: &Option<Text>, labels: &Labels) {
        let shared = self
            .0
            .get_or_insert_with(|| (name.schema_only(), owner.clone(), labels.clone()));
        if shared.0.database() != name.database() {
            shared.0 = ObjectName::in_account("");
        } else if shared.0.schema() != name.schema() && !shared.0.schema().is_empty() {
            shared.0 = ObjectName::new(name.database(), "", "");
        }
        if shared.1 != *owner {
            shared.1 = None;
        }
        shared.2.retain(|key, value| labels.get(key) == Some(value));
    }
}

/// Adds what must be sent now. Gives the alert, if there is one.
pub fn send(incident: &mut Incident, taken: &mut Taken) -> Option<Alert> {
    let subject = &incident.subject;
    let mut fitting = incident
        .alerts
        .iter()
        .filter(|sent| reaches_those_who_must_act(sent, subject));
    let alert = match fitting.clone().next() {
        _ if fitting.any(|sent| sent.severity >= subject.severity) => None,
        // The same labels, so that it inhibits the warning.
        Some(sent) => Some(Alert {
            severity: subject.severity,
            ..sent.clone()
        }),
        None => Some(taken.claim_alert(incident)),
    };
    incident.alerts.extend(alert.clone());
    notify_downstream(incident, taken);
    alert
}

/// Whether the routes and silences that matched a sent alert still fit the incident.
fn reaches_those_who_must_act(sent: &Alert, now: &Alert) -> bool {
    if sent.kind.is_an_object() || now.kind.is_an_object() {
        return sent.labels == now.labels;
    }
    let fits = |then: &str, now: &str| then.is_empty() || then == now;
    fits(sent.name.database(), now.name.database())
        && fits(sent.name.schema(), now.name.schema())
        && (sent.owner.is_none() || sent.owner == now.owner)
        && sent
            .labels
            .iter()
            .all(|(key, value)| now.labels.get(key) == Some(value))
}

/// Findings with no labels belong to no team, so there is nobody to tell.
fn notify_downstream(incident: &mut Incident, taken: &mut Taken) {
    let Some(first) = incident.alerts.first() else {
        return;
    };
    let mut untold: BTreeSet<&Labels> = incident
        .current_members()
        .map(|(_, member)| &member.labels)
        .filter(|labels| !labels.is_empty())
        .collect();
    let told = incident
        .alerts
        .iter()
        .map(|alert| &alert.labels)
        .chain(incident.notices.iter().map(|notice| &notice.labels));
    told.for_each(|labels| _ = untold.remove(labels));
    if untold.is_empty() {
        return;
    }
    let cause = taken.claim_notice(first, incident);
    let notice = |labels: &Labels| Notice {
        kind: first.kind,
        cause: cause.clone(),
        labels: labels.clone(),
    };
    let notices: Vec<Notice> = untold.into_iter().map(notice).collect();
    incident.notices.extend(notices);
}
