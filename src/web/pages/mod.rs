//! The pages that people read. Every link is relative, so they work under any path prefix.

mod banner;
mod chart;

mod graph;
mod mark;
mod object;
mod paging;
mod runbooks;
mod search;
mod shown;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};

use super::worker;
use crate::export::Publisher;

/// A request's query string.
type Parameters = BTreeMap<String, String>;

pub async fn status(
    State(publisher): State<Arc<Publisher>>,
    Query(parameters): Query<Parameters>,
) -> Response {
    worker::render(publisher, move |page| {
        status::render(page, &parameters).into_response()
    })
    .await
}

pub async fn object(
    State(publisher): State<Arc<Publisher>>,
    Query(parameters): Query<Parameters>,
) -> Response {
    worker::render(publisher, move |page| {
        object::render(page, &parameters).into_response()
    })
    .await
}

pub async fn runbook_index() -> Response {
    runbooks::render(runbooks::INDEX).into_response()
}

pub async fn runbook(Path(name): Path<String>) -> Response {
    runbooks::render(&name).into_response()
}

pub async fn not_found(uri: Uri) -> Response {
    let root = format!(
        "./{}",
        "../".repeat(uri.path().matches('/').count().saturating_sub(1))
    );
    Problem {
        root,
        ..Problem::not_found("No such page", "Nothing is served at this address.")
    }
    .into_response()
}

fn html(page: &impl Template) -> Response {
    page.render()
        .map(Html)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        .into_response()
}

/// Why a page cannot be shown, and where to go instead.
#[derive(Template)]
#[template(path = "problem.html")]
struct Problem {
    status: StatusCode,
    /// The way from this page to the status page.
    root: String,
    title: &'static str,
    text: String,
    /// What the search box starts with.
    search: String,
}

impl Problem {
    fn not_found(title: &'static str, text: impl Into<String>) -> Self {
        Self {
            status: StatusCode::NOT_FOUND,
            root: "./".into(),
            title,
            text: text.into(),
            search: String::new(),
        }
    }

    fn bad_request(text: String) -> Self {
        Self {
            status: StatusCode::BAD_REQUEST,
            ..Self::not_found("This address has a mistake in it", text)
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, html(&self)).into_response()
    }
}
