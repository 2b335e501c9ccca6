//! The status page.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use foldhash::HashSet;
use frostwatch_core::base::{Span, Time, counted};
use frostwatch_core::incidents::{CauseKind, Incident};
use frostwatch_core::model::{Kind, ObjectId};
use frostwatch_core::signals::Severity;

use super::banner::Banner;
use super::filters::{self, Filter};
use super::finding_card::{FindingCard, FindingTree};
use super::incident_card::IncidentCard;
use super::kept::KeptFilters;
use super::known;
use super::mark::Mark;
use super::paging::{Paged, address_with};
use super::parameters::{Parameters, given};
use super::response::{Problem, html};
use super::search::Search;
use super::shown::Link;
use super::team::{Team, all_labels};
use crate::export::{Published, View};

/// Closed incidents are shown for this long, and this many, unless all are asked for.
const LATELY: Span = Span::days(7);
const MAX_CLOSED: usize = 5;

#[derive(Template)]
#[template(path = "status.html")]
struct StatusPage<'a> {
    root: &'static str,
    kept: KeptFilters,
    banners: Vec<Banner>,
    mark: Mark,
    headline: String,
    object_count: usize,
    /// Of the account that answered longest ago.
    as_of: Option<Time>,
    lacks_history: bool,
    search: Search<'a>,
    filters: Vec<Filter>,
    is_filtered: bool,
    open: Paged<IncidentCard<'a>>,
    closed: Paged<IncidentCard<'a>>,
    /// The address that lists all closed incidents, if some are left out.
    all_closed: Option<String>,
    alerts: Paged<FindingCard<'a>>,
    are_alerts_open: bool,
    notes: Paged<FindingCard<'a>>,
    are_notes_open: bool,
    objects: Option<Paged<(Mark, Link, &'a str)>>,
    views: Vec<&'a View>,
    has_many_accounts: bool,
}

pub fn render(published: &Published, parameters: &Parameters) -> Result<Response, Problem> {
    let account = given(parameters, "account");
    let views = published.views.iter().map(Arc::as_ref);
    let views: Vec<&View> = views
        .filter(|view| account.is_none_or(|it| it == view.account.label))
        .collect();
    if let Some(account) = account.filter(|_| views.is_empty() && published.is_ready) {
        return Err(Problem::not_found(
            "No such account",
            format!("This Frostwatch watches no account {account}."),
        ));
    }
    let search = Search::read(parameters, &all_labels(&views))?;
    let banners = Banner::all(published, &views);

    let everything = Vec::from_iter(
        views
            .iter()
            .flat_map(|view| known::objects(view).map(|object| (*view, object))),
    );
    let filters = filters::all(
        published,
        parameters,
        &views,
        everything.iter().map(|(_, object)| *object),
    );
    let mut objects = everything;
    objects.retain(|(view, object)| search.team.has_object(&view.account.policy, *object));
    let object_count = objects.len();
    let lists_objects =
        search.severity.is_none() && (search.is_narrowed() || parameters.contains_key("objects"));
    let objects = lists_objects.then(|| {
        objects.retain(|(view, object)| search.wants_object(view, *object));
        objects.sort_by_key(|(_, object)| object.kind);
        Paged::of(objects, "objects", parameters, |(view, object)| {
            let id = ObjectId::new(object.kind, object.name);
            (
                Mark::of(view, &id),
                Link::to(view, &id),
                view.account.label.as_str(),
            )
        })
    });

    let (mark, headline) = headline(&views, &search.team, banners.is_empty(), object_count);
    // One more than is shown tells whether any is left out.
    let max_closed = if parameters.contains_key("closed") {
        usize::MAX
    } else {
        MAX_CLOSED + 1
    };
    let (open, mut closed) = incidents(&views, &search, max_closed);
    let closed_count = closed.len();
    if !parameters.contains_key("closed") {
        closed.truncate(MAX_CLOSED);
        closed.retain(|(view, it)| {
            search.is_narrowed() || it.closed_at.is_some_and(|at| view.age_of(at) < LATELY)
        });
    }
    let (alerts, notes) = FindingTree::all(&views, &search)
        .into_iter()
        .partition(|it| it.cause.severity > Severity::Info);
    let card = |(view, incident)| IncidentCard::new(view, incident);
    Ok(html(&StatusPage {
        kept: parameters.own_filters(),
        root: "./",
        banners,
        mark,
        headline: headline + &search.team.in_words(),
        object_count,
        as_of: views
            .iter()
            .filter_map(|view| view.snapshot.as_of.known())
            .min(),
        lacks_history: views.iter().any(|view| !view.account.can_read_history()),
        is_filtered: filters.iter().any(Filter::is_set),
        filters,
        are_alerts_open: open.is_empty() || parameters.contains_key("findings"),
        open: Paged::of(open, "incidents", parameters, card),
        all_closed: (closed.len() < closed_count).then(|| address_with(parameters, "closed", 1)),
        closed: Paged::of(closed, "closed", parameters, card),
        alerts: Paged::of(alerts, "findings", parameters, FindingTree::card),
        notes: Paged::of(notes, "notes", parameters, FindingTree::card),
        are_notes_open: search.is_narrowed() || parameters.contains_key("notes"),
        objects,
        search,
        views,
        has_many_accounts: published.views.len() > 1,
    }))
}

type Found<'a> = Vec<(&'a View, &'a Incident)>;

/// The open ones, with what most needs a person first, and the closed ones, with the latest to start first.
fn incidents<'a>(
    views: &[&'a View],
    search: &Search<'_>,
    max_closed: usize,
) -> (Found<'a>, Found<'a>) {
    let (mut open, mut closed) = (Found::new(), Found::new());
    for &view in views {
        let wanted = |is_open: bool| {
            let all = view
                .incidents
                .all()
                .filter(move |it| it.is_open() == is_open);
            all.filter(move |it| search.wants_incident(view, it))
                .map(move |it| (view, it))
        };
        open.extend(wanted(true));
        closed.extend(wanted(false).take(max_closed));
    }
    open.sort_by_key(|(_, it)| {
        let is_broken = it.fixed_at.or(it.clear_since).is_none();
        Reverse((
            is_broken,
            it.severity(),
            it.cause.kind == CauseKind::Object(Kind::ACCOUNT),
            it.wording.impact.stops_data,
            it.wording.impact.exposures.len(),
            it.wording.impact.objects,
            it.started_at,
        ))
    });
    closed.sort_by_key(|(_, it)| Reverse(it.started_at));
    (open, closed)
}

/// It counts the team's open incidents, whatever words are searched for, and never calls fine what it cannot see.
fn headline(views: &[&View], team: &Team, sees_all: bool, objects: usize) -> (Mark, String) {
    let mut severities = Vec::new();
    for view in views {
        let open = &view.incidents.open;
        severities.extend(
            open.iter()
                .filter(|it| team.has_incident(it))
                .map(Incident::severity),
        );
        // State that an earlier release left has findings and no incidents.
        let held: HashSet<&ObjectId> = open
            .iter()
            .flat_map(|it| it.members.keys())
            .map(|it| &it.object)
            .collect();
        let loose = view
            .findings
            .iter()
            .filter(|it| it.alerts() && team.has_finding(it) && !held.contains(&it.id));
        severities.extend(loose.map(|finding| finding.severity));
    }
    let count = |severity| severities.iter().filter(|it| **it == severity).count();
    match (count(Severity::Critical), count(Severity::Warning)) {
        (0, 0) if !sees_all => (Mark::Unknown, "Not everything can be seen".into()),
        (0, 0) if objects == 0 && !team.is_everyone() => {
            (Mark::Unknown, "No object is known".into())
        }
        (0, 0) => (Mark::Healthy, "Nothing needs attention".into()),
        (0, warnings) => (Mark::Warning, counted(warnings, "warning")),
        (critical, 0) => (Mark::Critical, format!("{critical} critical")),
        (critical, warnings) => (
            Mark::Critical,
            format!("{critical} critical, {}", counted(warnings, "warning")),
        ),
    }
}
