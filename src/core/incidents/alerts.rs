//! Which alerts and notices an incident sends. Once sent, they never change.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::incident::{Alert, Incident, Labels, Notice};
use crate::base::ObjectName;
use crate::explain::{Cause, CauseKind};
use crate::faults::Fault;
use crate::model::{Kind, Severity, Text};
use crate::registry;
use crate::signals::Context;

/// The names that open incidents have sent, each with the incident's id. No two incidents may send the same.
#[derive(Default)]
pub struct NamesInUse {
    alerts: HashMap<(CauseKind, ObjectName), String>,
    notices: HashMap<(CauseKind, String), String>,
}

impl NamesInUse {
    pub fn by(incidents: &[Incident]) -> Self {
        let mut names = Self::default();
        for incident in incidents {
            for alert in &incident.alerts {
                let name = (alert.kind, alert.name.clone());
                names.alerts.insert(name, incident.id.clone());
            }
            for notice in &incident.notices {
                let name = (notice.kind, notice.cause.clone());
                names.notices.insert(name, incident.id.clone());
            }
        }
        names
    }

    /// An alert with labels that no firing one has.
    fn claim_alert(&mut self, incident: &Incident) -> Alert {
        let Alert {
            kind, name, labels, ..
        } = &incident.subject;
        let is_sent = |name: &ObjectName| {
            let mut sent = incident.alerts.iter();
            sent.any(|sent| (sent.kind, &sent.name, &sent.labels) == (*kind, name, labels))
        };
        let mut names = spellings(name.name(), incident).map(|last| name.sibling(&last));
        let free = names.find(|name| {
            let user = self.alerts.entry((*kind, name.clone()));
            *user.or_insert_with(|| incident.id.clone()) == incident.id && !is_sent(name)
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
            let user = self.notices.entry((first.kind, cause.clone()));
            *user.or_insert_with(|| incident.id.clone()) == incident.id
        });
        free.unwrap_or(cause)
    }
}

/// The name, and then the name with what tells this alert from another of that name.
fn spellings(name: &str, incident: &Incident) -> impl Iterator<Item = String> + use<> {
    let Cause { kind, detail, .. } = &incident.cause;
    let again = incident
        .recurred_at
        .map(|at| format!("again at {}", at.timestamp().strftime("%Y-%m-%d %H:%M UTC")));
    let detail = match (detail.as_str(), *kind) {
        ("", CauseKind::Object(Kind::TABLE)) => "no new rows",
        ("", _) => "stopped",
        (detail, _) => detail,
    };
    let suffixes = again
        .into_iter()
        .chain([detail.to_owned(), incident.id.clone()]);
    let longer: Vec<String> = suffixes
        .map(|suffix| format!("{name} ({suffix})"))
        .collect();
    std::iter::once(name.to_owned()).chain(longer)
}

/// The labels of the cause, or those that all its faults share if the cause is no object.
pub fn subject(incident: &Incident, also_stopped: &[&Fault], context: &Context<'_>) -> Alert {
    let Cause { kind, name, .. } = &incident.cause;
    let subject = |name, owner, labels| Alert {
        severity: incident.severity(),
        kind: *kind,
        name,
        owner,
        labels,
    };
    if kind.is_an_object() {
        let cause = incident.cause.id();
        let mut members = incident.members.iter();
        let own = members.find(|(id, _)| match &cause {
            Some(cause) => id.object == *cause,
            None => id.object.kind == Kind::ACCOUNT,
        });
        let own = own.map(|(_, member)| (member.owner.clone(), member.labels.clone()));
        let without_a_fault = cause.map(|id| {
            let header = registry::header(context.snapshot, &id);
            let owner = header.and_then(|header| header.owner.clone());
            (owner, registry::settings(context, &id).labels)
        });
        let (owner, labels) = own.or(without_a_fault).unwrap_or_default();
        return subject(name.clone(), owner, labels);
    }
    let mut shared = SharedLabels::default();
    for (id, member) in incident.current_members() {
        shared.narrow(&id.object.name, &member.owner, &member.labels);
    }
    for fault in also_stopped {
        shared.narrow(
            &fault.object().name,
            &fault.latest.owner,
            &fault.latest.labels,
        );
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

/// Adds what must be sent now. `has_new_cause` asks for an alert whatever has been sent. Gives the alert, if there is one.
pub fn send(incident: &mut Incident, has_new_cause: bool, names: &mut NamesInUse) -> Option<Alert> {
    let subject = &incident.subject;
    let mut fitting = incident
        .alerts
        .iter()
        .rev()
        .filter(|sent| reaches_those_who_must_act(sent, subject));
    let alert = match fitting.clone().next() {
        _ if has_new_cause => Some(names.claim_alert(incident)),
        _ if fitting.any(|sent| sent.severity >= subject.severity) => None,
        // The same labels, so that it inhibits the warning.
        Some(sent) => Some(Alert {
            severity: subject.severity,
            ..sent.clone()
        }),
        None => Some(names.claim_alert(incident)),
    };
    incident.alerts.extend(alert.clone());
    notify_downstream(incident, names);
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

/// Objects with no labels belong to no team, so there is nobody to tell.
fn notify_downstream(incident: &mut Incident, names: &mut NamesInUse) {
    let Some(first) = incident.alerts.first() else {
        return;
    };
    let teams = incident.wording.impact.teams.iter();
    let mut untold: BTreeMap<&Labels, Severity> = teams
        .map(|team| (&team.labels, Severity::critical_if(team.breaks_a_promise)))
        .collect();
    let alerts = incident
        .alerts
        .iter()
        .map(|it| (&it.labels, Severity::Critical));
    for (labels, told) in alerts.chain(incident.notices.iter().map(|it| (&it.labels, it.severity)))
    {
        if untold.get(labels).is_some_and(|severity| *severity <= told) {
            untold.remove(labels);
        }
    }
    if untold.is_empty() {
        return;
    }
    let cause = names.claim_notice(first, incident);
    let notice = |(labels, severity): (&Labels, Severity)| Notice {
        severity,
        kind: first.kind,
        cause: cause.clone(),
        labels: labels.clone(),
    };
    let notices: Vec<Notice> = untold.into_iter().map(notice).collect();
    incident.notices.extend(notices);
}
