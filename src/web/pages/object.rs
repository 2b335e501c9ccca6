//! One object's page.

use std::cmp::Reverse;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use frostwatch_core::base::{ObjectName, Time};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::model::{Failure, Kind, Object, ObjectId};
use frostwatch_core::registry;

use super::banner::Banner;
use super::chart::{self, Chart};
use super::graph::Graph;
use super::mark::{Mark, findings_of, is_listed};
use super::paging::Paged;
use super::search::choice;
use super::shown::{Link, Shown};
use super::{Parameters, Problem, html};
use crate::export::{Published, View};

#[derive(Template)]
#[template(path = "object.html")]
struct ObjectPage<'a> {
    root: &'static str,
    banners: Vec<Banner>,
    account: &'a str,
    as_of: Option<Time>,
    link: Link,
    mark: Mark,
    findings: Vec<Shown<'a>>,
    symptoms: Paged<Shown<'a>>,
    /// The latest one, unless a finding already quotes it.
    failure: Option<Failure>,
    charts: Vec<Chart>,
    facts: Vec<(&'static str, String)>,
    graph: Option<Graph>,
}

pub fn render(page: &Published, parameters: &Parameters) -> Result<Response, Problem> {
    let part = |key: &str| parameters.get(key).map_or("", String::as_str);
    let kind = match choice(parameters, "kind")? {
        Some(Kind::ACCOUNT) => return Ok(Redirect::to("./").into_response()),
        Some(kind) => kind,
        None => {
            return Err(Problem::bad_request(
                "It names no kind of object. Search for the object instead.".into(),
            ));
        }
    };
    let name = match part("pipe") {
        pipe if kind == Channel::KIND && !pipe.is_empty() => {
            ObjectName::channel(part("database"), part("schema"), part("name"), pipe)
        }
        _ => ObjectName::new(part("database"), part("schema"), part("name")),
    };
    let id = ObjectId { kind, name };
    let view = page
        .views
        .iter()
        .find(|view| view.account.label == part("account"));
    let is_known = |view: &View| {
        findings_of(view, &id).next().is_some()
            || is_listed(view, &id)
            || view.lineage.node(&id).is_some()
    };
    let Some(view) = view.filter(|view| is_known(view)) else {
        let why = match view {
            _ if !page.is_ready => "The first poll has not ended, so try again in a moment.",
            None => "This Frostwatch watches no account of that name.",
            Some(view) if view.health.any_failed() => {
                "Part of the account cannot be read, so it may still exist."
            }
            Some(_) => {
                "It may have been dropped or renamed, or a grant may hide it. Letter case matters here."
            }
        };
        let text = format!(
            "No {} {} is known in account {}. {why}",
            kind.in_words(),
            id.name,
            part("account")
        );
        return Err(Problem {
            search: part("name").to_owned(),
            ..Problem::not_found("No such object", text)
        });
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
            .any(|shown| shown.finding.message.contains(&failure.error))
    };
    let description = registry::describe(&view.context(), &id);
    Ok(html(&ObjectPage {
        root: "./",
        banners: Banner::first_poll(page)
            .into_iter()
            .chain(Banner::frozen(view))
            .collect(),
        account: &view.account.label,
        as_of: view
            .snapshot
            .header(&id)
            .map_or(view.snapshot.as_of, |header| header.seen_at)
            .known(),
        link: Link::to(view, &id),
        mark: Mark::of(view, &id),
        symptoms: Paged::of(symptoms, "symptoms", parameters, |symptom| {
            Shown::new(view, symptom)
        }),
        failure: description
            .last_failure
            .filter(|failure| !is_quoted(failure)),
        findings,
        charts: chart::all(view, &id),
        facts: description.facts,
        graph: Graph::around(view, &id),
    }))
}
