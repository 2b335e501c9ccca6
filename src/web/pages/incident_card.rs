//! What every page says of an incident at a glance.

use frostwatch_core::base::{Span, counted};
use frostwatch_core::incidents::{Incident, Labels};
use frostwatch_core::model::Kind;

use super::mark::Mark;
use crate::export::{View, incident_path};

pub struct IncidentCard<'a> {
    pub incident: &'a Incident,
    pub account: &'a str,
    /// The cause's own words, or else Snowflake's error.
    pub detail: String,
    pub href: String,
    pub mark: Mark,
    /// How long it has lasted.
    pub timing: String,
    /// For an open one that needs no more fixing, or that cannot be seen.
    pub state: Option<&'static str>,
    pub whose: Vec<String>,
}

impl<'a> IncidentCard<'a> {
    pub fn new(view: &'a View, incident: &'a Incident) -> Self {
        let (mark, state) = match (incident.is_open(), incident.clear_since, incident.fixed_at) {
            (false, ..) => (Mark::Closed, None),
            (_, Some(_), _) => (
                Mark::Fixed,
                Some("Its findings have cleared. It closes if they stay away."),
            ),
            (.., Some(_)) => (
                Mark::Fixed,
                Some("Fixed, and waiting for what is downstream."),
            ),
            _ => {
                let is_old = view.is_out_of_touch() && incident.cause.id().is_some();
                (
                    incident.severity().into(),
                    is_old.then_some("This is the last that was seen of it."),
                )
            }
        };
        let timing = match incident.closed_at {
            Some(closed) => format!(
                "{}, began {}, lasted {}, {} {} ago",
                incident.severity(),
                incident.started_at,
                (closed - incident.started_at).max(Span::ZERO),
                incident
                    .outcome
                    .map_or("closed".to_owned(), |it| it.as_str().replace('_', " ")),
                view.age_of(closed)
            ),
            None => format!("began {} ago", view.age_of(incident.started_at)),
        };
        Self {
            incident,
            detail: Some(incident.detail(view.disclosure))
                .filter(|detail| !detail.is_empty())
                .unwrap_or_else(|| incident.error(view.disclosure)),
            account: &view.account.label,
            href: incident_path(&view.account.label, &incident.id),
            mark,
            timing,
            state,
            whose: whose(incident.subject.owner.as_deref(), &incident.subject.labels),
        }
    }

    pub fn held_up(&self) -> Option<String> {
        let cause = self.incident.cause.id();
        let members = self.incident.members.iter();
        let others = members.filter(|(id, member)| {
            Some(&id.object) != cause.as_ref()
                && id.object.kind != Kind::ACCOUNT
                && (member.is_current || !self.incident.is_open())
        });
        let verb = if self.incident.is_open() {
            "holds"
        } else {
            "held"
        };
        Some(others.count().max(self.incident.wording.impact.objects))
            .filter(|count| *count > 0)
            .map(|count| format!("{verb} up {}", counted(count, "object")))
    }
}

pub fn whose(owner: Option<&str>, labels: &Labels) -> Vec<String> {
    let labels = labels.iter().map(|(key, value)| format!("{key}: {value}"));
    labels
        .chain(owner.map(|owner| format!("owner: {owner}")))
        .collect()
}
