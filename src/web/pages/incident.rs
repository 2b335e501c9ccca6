//! One incident's page: what to do while it is open, and what happened once it has closed.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use frostwatch_core::explain::why_grouped;
use frostwatch_core::faults::{FaultId, Outcome};
use frostwatch_core::incidents::{Incident, Member, Role};
use frostwatch_core::model::{Change, Disclosure, Kind, ObjectId};

use super::banner::Banner;
use super::fix::Fix;
use super::incident_card::{IncidentCard, whose};
use super::kept::KeptFilters;
use super::known::{finding_index, has_page};
use super::mark::Mark;
use super::paging::Paged;
use super::parameters::{Parameters, given, named_view};
use super::pipeline::stoppers;
use super::response::{Problem, html};
use super::shown::Link;
use super::silence::Silence;
use crate::export::{Published, View, incident_path};
use crate::web::dismiss::NEEDS_A_LOGIN;

#[derive(Template)]
#[template(path = "incident.html")]
struct IncidentPage<'a> {
    root: &'static str,
    kept: KeptFilters,
    banners: Vec<Banner>,
    card: IncidentCard<'a>,
    cause: Option<Link>,
    /// Unless the detail already quotes it.
    error: Option<String>,
    query_id: Option<&'a str>,
    fix: Fix,
    runbook: String,
    silences: Vec<Silence>,
    /// Why this reader may not dismiss it, or take that back.
    dismissal_refusal: Option<&'static str>,
    can_undo_dismissal: bool,
    /// All that gets no data, and who waits for it.
    impact: String,
    held_up: Paged<HeldUp>,
    changes: Paged<(&'a Change, Link)>,
}

struct HeldUp {
    mark: Mark,
    link: Link,
    text: String,
    why_here: Option<&'static str>,
    whose: Vec<String>,
    /// The faults outside this incident that also keep data from it.
    other_causes: Vec<Link>,
}

/// Ids of merged incidents lead to the one that they joined.
pub fn find<'a>(view: &'a View, id: &str) -> Option<&'a Incident> {
    view.incidents.all().find(|incident| incident.has_id(id))
}

pub fn render(published: &Published, parameters: &Parameters) -> Result<Response, Problem> {
    let id = given(parameters, "id").ok_or_else(|| {
        Problem::bad_request("It names no incident. The status page lists them.".into())
    })?;
    let views: Vec<&View> = match given(parameters, "account") {
        Some(_) => Vec::from_iter(named_view(published, parameters)),
        None => published.views.iter().map(|view| &**view).collect(),
    };
    let Some((view, incident)) = views.iter().find_map(|view| Some((*view, find(view, id)?)))
    else {
        let why = match views.is_empty() {
            _ if !published.is_ready => "The first poll has not ended, so try again in a moment.",
            true => "This Frostwatch watches no account of that name.",
            false => "Incidents are kept for 90 days.",
        };
        return Err(Problem::not_found(
            "No such incident",
            format!("No incident {id} is known. {why}"),
        ));
    };

    let (cause, wording) = (incident.cause.id(), &incident.wording);
    let mut members: Vec<_> = incident
        .members
        .iter()
        .filter(|(id, member)| match &cause {
            // An earlier cause that has been fixed is upstream, and was never held up.
            Some(cause) => id.object != *cause && (member.is_current || member.role != Role::Cause),
            None => id.object.kind != Kind::ACCOUNT || member.role != Role::Cause,
        })
        .collect();
    members.sort_by_key(|(_, member)| !member.is_current);
    let mut changes: Vec<&Change> = incident.changes.iter().collect();
    changes.sort_by_key(|change| Reverse(change.at));
    let card = IncidentCard::new(view, incident);
    let alerts = incident.alerts.iter().rev().filter(|_| incident.is_open());
    let query = incident_path(&view.account.label, &incident.id).replacen("incident", "", 1);
    Ok(html(&IncidentPage {
        kept: parameters.carried_filters(),
        root: "./",
        banners: Banner::all(published, &[view]),
        cause: cause.as_ref().map(|id| link(view, id)),
        error: Some(incident.error(view.disclosure)).filter(|error| !card.detail.contains(error)),
        query_id: wording.query_id.as_deref(),
        fix: Fix::of(&wording.fix),
        runbook: format!("runbooks/{}{query}", wording.runbook),
        silences: alerts.map(|alert| Silence::of(view, alert)).collect(),
        dismissal_refusal: (view.disclosure == Disclosure::Masked).then_some(NEEDS_A_LOGIN),
        can_undo_dismissal: incident.outcome == Some(Outcome::Dismissed)
            && view
                .faults
                .iter()
                .any(|fault| fault.dismissed_with() == Some(&incident.id)),
        impact: incident.wording.held_up.shown(view.disclosure),
        held_up: Paged::of(members, "held", parameters, |(id, member)| {
            held_up(view, incident, id, member)
        }),
        changes: Paged::of(changes, "changes", parameters, |change| {
            (change, link(view, &change.id))
        }),
        card,
    }))
}

/// An incident outlives the objects that were dropped.
fn link(view: &View, id: &ObjectId) -> Link {
    let link = Link::to(view, id);
    Link {
        href: link.href.filter(|_| has_page(view, id)),
        ..link
    }
}

fn held_up(view: &View, incident: &Incident, id: &FaultId, member: &Member) -> HeldUp {
    let is_current = incident.is_open() && member.is_current;
    let finding = finding_index(view, &id.object)
        .map(|index| &view.findings[index])
        .filter(|_| is_current);
    let others = finding.into_iter().flat_map(|_| stoppers(view, &id.object));
    let others = others.filter(|other| !incident.has_held(&other.id));
    HeldUp {
        mark: finding.map_or(Mark::Closed, Mark::of_finding),
        link: link(view, &id.object),
        text: finding.map_or_else(
            || member.signal.to_string(),
            |finding| finding.message(view.disclosure),
        ),
        why_here: member.rule.as_deref().and_then(why_grouped),
        whose: whose(member.owner.as_deref(), &member.labels),
        other_causes: others
            .take(5)
            .map(|other| Link::to(view, &other.id))
            .collect(),
    }
}
