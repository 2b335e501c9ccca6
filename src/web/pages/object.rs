//! One object's page.

use std::cmp::Reverse;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use frostwatch_core::base::Time;
use frostwatch_core::incidents::Incident;
use frostwatch_core::model::{Failure, Kind, ObjectId};
use frostwatch_core::registry;

use super::banner::Banner;
use super::chart::{self, Chart};
use super::data_sentence::DataSentence;
use super::diagram::Diagram;
use super::doubt;
use super::incident_card::IncidentCard;
use super::kept::KeptFilters;
use super::known::{findings_of, has_page, header};
use super::loads_chart;
use super::mark::Mark;
use super::paging::Paged;
use super::parameters::{Parameters, choice, named_object, named_view};
use super::pipeline::{Direction, reach, stoppers};
use super::response::{Problem, html};
use super::runs_chart;
use super::shown::{Link, Shown};
use crate::export::{Published, View};

#[derive(Template)]
#[template(path = "object.html")]
struct ObjectPage<'a> {
    root: &'static str,
    kept: KeptFilters,
    banners: Vec<Banner>,
    account: &'a str,
    as_of: Option<Time>,
    link: Link,
    mark: Mark,
    data: Option<DataSentence>,
    doubt: Option<String>,
    findings: Vec<Shown<'a>>,
    /// Every fault upstream that keeps data from it.
    stoppers: Paged<Shown<'a>>,
    symptoms: Paged<Shown<'a>>,
    incidents: Paged<IncidentCard<'a>>,
    /// The latest one, unless a finding already quotes it.
    failure: Option<Failure>,
    charts: Vec<Chart>,
    facts: Vec<(&'static str, String)>,
    diagram: Option<Diagram>,
    lists: [Side; 2],
    /// What to say in place of a diagram. `None` for a kind that is in no pipeline.
    no_pipeline: Option<&'static str>,
}

/// All that is downstream, or upstream.
struct Side {
    title: &'static str,
    key: &'static str,
    list: Paged<(Mark, Link)>,
}

pub fn render(published: &Published, parameters: &Parameters) -> Result<Response, Problem> {
    let id = match choice(parameters, "kind")? {
        Some(Kind::ACCOUNT) => return Ok(Redirect::to("./").into_response()),
        Some(kind) => named_object(kind, parameters),
        None => {
            return Err(Problem::bad_request(
                "It names no kind of object. Search for the object instead.".into(),
            ));
        }
    };
    let view = named_view(published, parameters);
    let Some(view) = view.filter(|view| has_page(view, &id)) else {
        return Err(not_found(published, parameters, &id));
    };

    let findings: Vec<Shown<'_>> = findings_of(view, &id)
        .map(|finding| Shown::new(view, finding))
        .collect();
    let is_here = |cause: &ObjectId| findings.iter().any(|shown| shown.finding.id == *cause);
    let mut symptoms: Vec<_> = view
        .findings
        .iter()
        .filter(|it| it.cause.as_ref().is_some_and(is_here))
        .collect();
    symptoms.sort_by_key(|symptom| Reverse(symptom.severity));
    let is_quoted = |failure: &Failure| {
        findings
            .iter()
            .any(|shown| shown.message.contains(&failure.error))
    };
    let mut description = registry::describe(&view.context(), &id);
    description.add(
        "Error",
        description
            .error
            .as_ref()
            .map(|error| view.disclosure.show(None, error)),
    );
    description.add(
        "Owner",
        view.unlisted
            .get(&id)
            .and_then(|header| header.owner.as_ref()),
    );
    let (mark, show) = (Mark::of(view, &id), |finding| Shown::new(view, finding));
    let [downstream, upstream] = [Direction::Downstream, Direction::Upstream].map(|direction| {
        let node = view.lineage.node(&id);
        node.map(|node| reach(&view.lineage, node, direction, usize::MAX))
            .unwrap_or_default()
    });
    let list = |title, key, nodes| {
        let row = |node| {
            (
                Mark::of(view, view.lineage.id(node)),
                Link::to(view, view.lineage.id(node)),
            )
        };
        Side {
            title,
            key,
            list: Paged::of(nodes, key, parameters, row),
        }
    };
    Ok(html(&ObjectPage {
        kept: parameters.carried_filters(),
        root: "./",
        banners: Banner::all(published, &[view]),
        account: &view.account.label,
        as_of: header(view, &id).and_then(|header| header.seen_at.known()),
        link: Link::to(view, &id),
        mark,
        data: DataSentence::of(view, &id),
        doubt: doubt::about(view, &id).filter(|_| mark != Mark::Unwatched),
        stoppers: Paged::of(stoppers(view, &id), "causes", parameters, show),
        symptoms: Paged::of(symptoms, "symptoms", parameters, show),
        incidents: Paged::of(incidents_of(view, &id), "incidents", parameters, |it| {
            IncidentCard::new(view, it)
        }),
        failure: description
            .last_failure
            .map(|failure| Failure {
                error: view
                    .disclosure
                    .show(failure.code.as_deref(), &failure.error),
                ..failure
            })
            .filter(|failure| !is_quoted(failure)),
        findings,
        charts: chart::all(view, &id)
            .into_iter()
            .chain(runs_chart::all(view, &id))
            .chain(loads_chart::of(view, &id))
            .collect(),
        facts: description.facts,
        diagram: Diagram::around(
            view,
            &id,
            [&upstream, &downstream],
            parameters.carried_filters(),
        ),
        lists: [
            list("Downstream", "downstream", downstream),
            list("Upstream", "upstream", upstream),
        ],
        no_pipeline: match view.snapshot.is_whole() {
            _ if id.name.is_in_account() => None,
            true => Some("Nothing is known to feed this object or to read it."),
            false => Some("Its pipeline is not known while part of the account is unread."),
        },
    }))
}

/// Open ones first, and then the most lately closed.
fn incidents_of<'a>(view: &'a View, id: &ObjectId) -> Vec<&'a Incident> {
    let twin = id
        .kind
        .is_read_by_sql()
        .then(|| ObjectId::new(Kind::TABLE, &id.name));
    let objects = Vec::from_iter(twin.into_iter().chain([id.clone()]));
    let concerns_it = |incident: &&Incident| {
        incident.cause.name == id.name && incident.cause.id().as_ref() == Some(id)
            || objects.iter().any(|object| incident.has_held(object))
    };
    view.incidents.all().filter(concerns_it).collect()
}

fn not_found(published: &Published, parameters: &Parameters, id: &ObjectId) -> Problem {
    let why = match named_view(published, parameters) {
        _ if !published.is_ready => "The first poll has not ended, so try again in a moment.",
        None => "This Frostwatch watches no account of that name.",
        Some(view) if view.health.any_failed() => {
            "Part of the account cannot be read, so it may still exist."
        }
        Some(_) => {
            "It may have been dropped or renamed, or a grant may hide it. Letter case matters here."
        }
    };
    let account = parameters.get("account").map_or("", String::as_str);
    let text = format!(
        "No {} {} is known in account {account}. {why}",
        id.kind.in_words(),
        id.name
    );
    Problem {
        search: id.name.name().to_owned(),
        ..Problem::not_found("No such object", text)
    }
}
