//! Keeps rendering off the thread that serves scrapes.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use super::viewer::Viewer;
use crate::export::{Published, Publisher};

/// However many people reload, polling and scrapes keep their share of the processor.
static TURNS: Semaphore = Semaphore::const_new(2);

pub async fn render(
    publisher: Arc<Publisher>,
    viewer: Viewer,
    render: impl FnOnce(&Published) -> Response + Send + 'static,
) -> Response {
    let turn = TURNS.acquire().await;
    let rendering = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        render(publisher.latest().disclosing(viewer.disclosure()))
    });
    rendering
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
