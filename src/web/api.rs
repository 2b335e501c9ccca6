//! The routes that machines read.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, VARY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

use super::viewer::Viewer;
use super::worker;
use crate::export::Publisher;
use crate::export::status::Document;

pub async fn metrics(State(publisher): State<Arc<Publisher>>, request: HeaderMap) -> Response {
    let gzip = accepts_gzip(&request);
    let (length, body) = if gzip {
        let page = publisher.latest().metrics_gzipped.clone();
        (page.len(), Body::from(page))
    } else {
        let (length, parts) = publisher.plain_metrics();
        (
            length,
            Body::from_stream(futures_util::stream::iter(parts.map(Ok::<_, Infallible>))),
        )
    };
    let mut headers = HeaderMap::new();
    headers.insert(
        CONTENT_TYPE,
        HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"),
    );
    headers.insert(CONTENT_LENGTH, length.into());
    headers.insert(VARY, HeaderValue::from_static("accept-encoding"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if gzip {
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    (headers, body).into_response()
}

fn accepts_gzip(request: &HeaderMap) -> bool {
    let offers = request
        .get_all(ACCEPT_ENCODING)
        .iter()
        .filter_map(|value| value.to_str().ok());
    offers.flat_map(|list| list.split(',')).any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let is_refused = weight
            .trim()
            .strip_prefix("q=")
            .and_then(|weight| weight.parse().ok())
            == Some(0.0);
        coding.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}

pub async fn status(State(publisher): State<Arc<Publisher>>, viewer: Viewer) -> Response {
    worker::render(publisher, viewer, |page| {
        Json(Document::of_views(page.views.iter().map(Arc::as_ref))).into_response()
    })
    .await
}

pub async fn healthy() -> &'static str {
    "healthy\n"
}

pub async fn ready(State(publisher): State<Arc<Publisher>>) -> (StatusCode, &'static str) {
    if publisher.latest().is_ready {
        (StatusCode::OK, "ready\n")
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "the first poll has not ended\n",
        )
    }
}
