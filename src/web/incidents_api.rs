//! `/api/v1/incidents` and `/api/v1/gate`.

use std::cmp::Reverse;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::incidents::Incident;
use serde::Serialize;
use serde_json::json;

use super::viewer::Viewer;
use super::worker;
use crate::export::incidents::IncidentEntry;
use crate::export::{Published, Publisher, View, gate};

const MAX_NAMES: usize = 200;

/// A key can come several times.
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn all<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |(key, value)| key == wanted && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    fn views<'a>(&self, page: &'a Published) -> Result<Vec<&'a View>, String> {
        let account = self.all("account").last();
        let views = page.views.iter().map(Arc::as_ref);
        let views: Vec<&View> = views
            .filter(|view| {
                account.is_none_or(|account| view.account.label.eq_ignore_ascii_case(account))
            })
            .collect();
        match account {
            Some(account) if views.is_empty() => {
                Err(format!("account: {account:?} is not configured"))
            }
            _ => Ok(views),
        }
    }
}

async fn answer(
    publisher: Arc<Publisher>,
    viewer: Viewer,
    pairs: Vec<(String, String)>,
    render: fn(&Published, &Parameters) -> Result<Response, String>,
) -> Response {
    worker::render(publisher, viewer, move |page| {
        render(page, &Parameters(pairs)).unwrap_or_else(|error| {
            (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response()
        })
    })
    .await
}

pub async fn incidents(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Query(pairs): Query<Vec<(String, String)>>,
) -> Response {
    #[derive(Serialize)]
    struct Document<'a> {
        incidents: Vec<IncidentEntry<'a>>,
    }

    answer(publisher, viewer, pairs, |page, parameters| {
        let is_open = match parameters
            .all("state")
            .last()
            .map(str::to_ascii_lowercase)
            .as_deref()
        {
            None | Some("all") => None,
            Some("open") => Some(true),
            Some("closed") => Some(false),
            Some(other) => return Err(format!("state: {other:?} is not one of open, closed, all")),
        };
        let mut incidents = Vec::new();
        for view in parameters.views(page)? {
            let since = parameters
                .all("since")
                .last()
                .map(|text| since(text, view.now()))
                .transpose()?;
            let is_wanted = |incident: &&Incident| {
                is_open.is_none_or(|is_open| incident.is_open() == is_open)
                    && incident
                        .closed_at
                        .is_none_or(|closed| Some(closed) >= since)
            };
            incidents.extend(
                view.incidents.all().filter(is_wanted).map(|incident| {
                    IncidentEntry::of(&view.account.label, incident, view.disclosure)
                }),
            );
        }
        incidents.sort_by_key(|entry| Reverse(entry.started_at));
        Ok(Json(Document { incidents }).into_response())
    })
    .await
}

/// A time, a date in UTC, or how long ago.
fn since(text: &str, now: Time) -> Result<Time, String> {
    // In a query, the plus of an offset reads as a space.
    let time = |text: &str| text.parse::<jiff::Timestamp>().ok().map(Time::from);
    let times = time(text)
        .or(time(&text.replace(' ', "+")))
        .or(time(&format!("{text}T00:00:00Z")));
    times
        .or(text.parse::<Span>().ok().map(|ago| now - ago))
        .ok_or_else(|| {
            format!("since: {text:?} is not like 2026-03-02T02:10:00Z, 2026-03-02 or 7d")
        })
}

pub async fn gate(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Query(pairs): Query<Vec<(String, String)>>,
) -> Response {
    answer(publisher, viewer, pairs, |page, parameters| {
        let parse = |name| {
            ObjectName::parse(name)
                .ok_or_else(|| format!("name: {name:?} is not DATABASE.SCHEMA.NAME"))
        };
        let names = parameters
            .all("name")
            .map(parse)
            .collect::<Result<Vec<_>, _>>()?;
        if !(1..=MAX_NAMES).contains(&names.len()) {
            return Err(format!("give `name` between 1 and {MAX_NAMES} times"));
        }
        let max_age = parameters.all("max_age").last().map(str::parse).transpose();
        let max_age = max_age.map_err(|error| format!("max_age: {error}"))?;
        Ok(Json(gate::answer(&names, max_age, &parameters.views(page)?)).into_response())
    })
    .await
}
