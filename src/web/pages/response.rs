//! A page, or why there is none, as an HTTP response.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

use super::kept::KeptFilters;

pub fn html(page: &impl Template) -> Response {
    page.render()
        .map(Html)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        .into_response()
}

/// Why a page cannot be shown, and where to go instead.
#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem {
    pub status: StatusCode,
    /// The way from this page to the status page.
    pub root: String,
    pub kept: KeptFilters,
    pub title: &'static str,
    pub text: String,
    /// What the search box starts with.
    pub search: String,
}

impl Problem {
    pub fn not_found(title: &'static str, text: impl Into<String>) -> Self {
        Self {
            status: StatusCode::NOT_FOUND,
            root: "./".into(),
            kept: KeptFilters::default(),
            title,
            text: text.into(),
            search: String::new(),
        }
    }

    pub fn bad_request(text: String) -> Self {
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
