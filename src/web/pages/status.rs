//! The status page.

use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use frostwatch_core::base::{Time, counted};
use frostwatch_core::findings::Severity;
use frostwatch_core::model::ObjectId;
use frostwatch_core::registry;

use super::banner::Banner;
use super::mark::Mark;
use super::paging::Paged;
use super::search::{Incident, Search, checked_tables};
use super::shown::{Link, Shown};
use super::{Parameters, Problem, html};
use crate::export::{Published, View};

/// The cause's page has the rest.
const MOST_SYMPTOMS: usize = 10;

#[derive(Template)]
#[template(path = "status.html")]
struct StatusPage<'a> {
    root: &'static str,
    banners: Vec<Banner>,
    mark: Mark,
    headline: String,
    object_count: usize,
    /// Of the account that answered longest ago.
    as_of: Option<Time>,
    search: Search<'a>,
    filters: Vec<Filter>,
    alerts: Paged<Card<'a>>,
    notes: Paged<Card<'a>>,
    are_notes_open: bool,
    objects: Option<Paged<(Mark, Link, &'a str)>>,
    views: Vec<&'a View>,
    has_many_accounts: bool,
}

struct Card<'a> {
    cause: Shown<'a>,
    symptoms: Vec<Shown<'a>>,
    symptom_count: usize,
    is_open: bool,
}

struct Filter {
    key: &'static str,
    any: &'static str,
    /// Each value, and whether it is chosen.
    options: Vec<(String, bool)>,
}

pub fn render(page: &Published, parameters: &Parameters) -> Result<Response, Problem> {
    let search = Search::read(parameters)?;
    let views: Vec<&View> = page
        .views
        .iter()
        .map(Arc::as_ref)
        .filter(|view| search.covers(view))
        .collect();
    if let Some(account) = search.account.filter(|_| views.is_empty() && page.is_ready) {
        return Err(Problem::not_found(
            "No such account",
            format!("This Frostwatch watches no account {account}."),
        ));
    }
    let frozen = views.iter().filter_map(|view| Banner::frozen(view));
    let banners: Vec<Banner> = Banner::first_poll(page).into_iter().chain(frozen).collect();
    let (mark, headline) = headline(&views, banners.is_empty());
    let (alerts, notes) = search
        .incidents(&views)
        .into_iter()
        .partition(|it| it.cause.severity > Severity::Info);
    let lists_objects =
        search.severity.is_none() && (search.is_narrowed() || parameters.contains_key("objects"));
    let objects = lists_objects.then(|| {
        Paged::of(
            search.objects(&views),
            "objects",
            parameters,
            |(view, kind, name)| {
                let id = ObjectId::new(kind, name);
                (
                    Mark::of(view, &id),
                    Link::to(view, &id),
                    view.account.label.as_str(),
                )
            },
        )
    });
    let count = |view: &&View| {
        view.snapshot
            .counts()
            .map(|count| count.objects)
            .sum::<usize>()
            + checked_tables(view).len()
    };
    Ok(html(&StatusPage {
        root: "./",
        banners,
        mark,
        headline,
        object_count: views.iter().map(count).sum(),
        as_of: views
            .iter()
            .filter_map(|view| view.snapshot.as_of.known())
            .min(),
        filters: filters(page, &search),
        alerts: Paged::of(alerts, "findings", parameters, card),
        notes: Paged::of(notes, "notes", parameters, card),
        are_notes_open: search.is_narrowed() || parameters.contains_key("notes"),
        objects,
        search,
        views,
        has_many_accounts: page.views.len() > 1,
    }))
}

/// It counts what alerts, whatever is searched for, and never calls an account fine that it cannot see.
fn headline(views: &[&View], sees_all: bool) -> (Mark, String) {
    let alerts = || {
        views
            .iter()
            .flat_map(|view| &view.findings)
            .filter(|finding| finding.alerts())
    };
    let count = |severity| {
        alerts()
            .filter(|finding| finding.severity == severity)
            .count()
    };
    match (count(Severity::Critical), count(Severity::Warning)) {
        (0, 0) if sees_all => (Mark::Healthy, "Nothing needs attention".into()),
        (0, 0) => (Mark::Unknown, "Not everything can be seen".into()),
        (0, warnings) => (Mark::Warning, counted(warnings, "warning")),
        (critical, 0) => (Mark::Critical, format!("{critical} critical")),
        (critical, warnings) => (
            Mark::Critical,
            format!("{critical} critical, {}", counted(warnings, "warning")),
        ),
    }
}

fn card(incident: Incident<'_>) -> Card<'_> {
    let show = |finding| Shown::new(incident.view, finding);
    Card {
        cause: show(incident.cause),
        symptoms: incident
            .symptoms
            .iter()
            .copied()
            .take(MOST_SYMPTOMS)
            .map(show)
            .collect(),
        symptom_count: incident.symptoms.len(),
        is_open: incident.is_found_by_symptom,
    }
}

fn filters(page: &Published, search: &Search<'_>) -> Vec<Filter> {
    let accounts = page.views.iter().map(|view| view.account.label.as_str());
    let accounts = accounts.map(|label| (label.to_owned(), Some(label) == search.account));
    let severities = Severity::ALL
        .iter()
        .rev()
        .map(|it| (it.to_string(), Some(*it) == search.severity));
    let kinds = registry::kinds().map(|it| (it.to_string(), Some(it) == search.kind));
    vec![
        Filter {
            key: "account",
            any: "Any account",
            options: accounts.collect(),
        },
        Filter {
            key: "severity",
            any: "Any severity",
            options: severities.collect(),
        },
        Filter {
            key: "kind",
            any: "Any kind",
            options: kinds.collect(),
        },
    ]
}
