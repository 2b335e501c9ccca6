//! The pages that people read. Every link is relative, so they work under any path prefix.

mod banner;
mod chart;
mod data_sentence;
mod diagram;
mod doubt;
mod filters;
mod finding_card;
mod fix;
mod incident;
mod incident_card;
mod kept;
mod known;
mod loads_chart;
mod mark;
mod object;
mod paging;
mod parameters;
mod pipeline;
mod placeholders;
mod response;
mod runbooks;
mod runs_chart;
mod search;
mod shown;
mod silence;
mod status;
mod team;

use std::sync::Arc;

use axum::extract::{Path, Query, Request, State};
use axum::http::Uri;
use axum::response::{IntoResponse, Response};

use self::parameters::Parameters;
use self::response::Problem;
use super::viewer::Viewer;
use super::worker;
use crate::export::{Published, Publisher};

async fn serve(
    publisher: Arc<Publisher>,
    viewer: Viewer,
    parameters: Parameters,
    render: impl FnOnce(&Published, &Parameters) -> Result<Response, Problem> + Send + 'static,
) -> Response {
    worker::render(publisher, viewer, move |published| {
        render(published, &parameters).into_response()
    })
    .await
}

pub async fn status(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Query(parameters): Query<Parameters>,
) -> Response {
    serve(publisher, viewer, parameters, status::render).await
}

pub async fn object(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Query(parameters): Query<Parameters>,
) -> Response {
    serve(publisher, viewer, parameters, object::render).await
}

pub async fn incident(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Query(parameters): Query<Parameters>,
) -> Response {
    serve(publisher, viewer, parameters, incident::render).await
}

pub async fn dismiss(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    request: Request,
) -> Response {
    let outcome = super::dismiss::form(&publisher, viewer, request).await;
    let problem = |(status, why)| Problem {
        status,
        ..Problem::not_found("Nothing has changed", why)
    };
    outcome.map_err(problem).into_response()
}

pub async fn runbook_index(
    publisher: State<Arc<Publisher>>,
    viewer: Viewer,
    parameters: Query<Parameters>,
) -> Response {
    runbook(
        publisher,
        viewer,
        Path(runbooks::INDEX.to_owned()),
        parameters,
    )
    .await
}

pub async fn runbook(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    Path(name): Path<String>,
    Query(parameters): Query<Parameters>,
) -> Response {
    serve(
        publisher,
        viewer,
        parameters,
        move |published, parameters| runbooks::render(&name, published, parameters),
    )
    .await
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
