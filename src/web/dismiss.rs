//! `POST /api/v1/dismiss`, and the form on an incident's page.

use std::sync::Arc;

use axum::extract::{FromRequest, Request, State};
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Form, Json};
use frostwatch_core::incidents::DismissalError;
use serde::Deserialize;
use serde_json::json;

use super::viewer::Viewer;
use crate::export::dismissals::Dismissal;
use crate::export::{Publisher, incident_path};

pub const NEEDS_A_LOGIN: &str =
    "Dismissing takes a login, or a request from the machine that Frostwatch runs on.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    id: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    undo: bool,
    /// Only needed where two accounts have an incident with this id.
    account: Option<String>,
}

pub type Refusal = (StatusCode, String);

pub async fn api(
    State(publisher): State<Arc<Publisher>>,
    viewer: Viewer,
    request: Request,
) -> Response {
    match dismiss(&publisher, viewer, request).await {
        Ok((account, id)) => Json(json!({"account": account, "id": id})).into_response(),
        Err((status, error)) => (status, Json(json!({"error": error}))).into_response(),
    }
}

/// Leads back to the incident's page.
pub async fn form(
    publisher: &Publisher,
    viewer: Viewer,
    request: Request,
) -> Result<Redirect, Refusal> {
    let (account, id) = dismiss(publisher, viewer, request).await?;
    Ok(Redirect::to(&incident_path(&account, &id)))
}

/// Gives the incident's account and id.
async fn dismiss(
    publisher: &Publisher,
    viewer: Viewer,
    request: Request,
) -> Result<(String, String), Refusal> {
    let refusal = |status, text: &str| Err((status, text.to_owned()));
    if is_from_another_site(request.headers()) {
        return refusal(
            StatusCode::FORBIDDEN,
            "A page of another site may not dismiss an incident.",
        );
    } else if !viewer.is_trusted {
        return refusal(StatusCode::FORBIDDEN, NEEDS_A_LOGIN);
    }
    let fields = fields_of(request)
        .await
        .map_err(|error| (StatusCode::BAD_REQUEST, error))?;
    let dismissal = match fields.reason.trim() {
        _ if fields.undo => Dismissal::Undo,
        "" => return refusal(StatusCode::BAD_REQUEST, "Give a reason, for the record."),
        reason => Dismissal::Because(reason.to_owned()),
    };
    let id = fields.id.trim();
    let accounts: Vec<String> = {
        let published = publisher.latest();
        let views = published.views.iter().filter(|view| {
            let is_named = fields
                .account
                .as_ref()
                .is_none_or(|it| it.eq_ignore_ascii_case(&view.account.label));
            is_named && view.incidents.all().any(|incident| incident.has_id(id))
        });
        views.map(|view| view.account.label.clone()).collect()
    };
    let outcome = match accounts.as_slice() {
        [] => Err(DismissalError::Unknown),
        [account] => publisher
            .dismissals
            .send(account, id, dismissal)
            .await
            .map(|()| account),
        _ => {
            return refusal(
                StatusCode::BAD_REQUEST,
                "Several accounts have an incident with this id. Name the account.",
            );
        }
    };
    match outcome {
        Ok(account) => Ok((account.clone(), id.to_owned())),
        Err(error @ DismissalError::Unknown) => Err((StatusCode::NOT_FOUND, error.to_string())),
        Err(error) => Err((StatusCode::CONFLICT, error.to_string())),
    }
}

async fn fields_of(request: Request) -> Result<Fields, String> {
    let content_type = request.headers().get(CONTENT_TYPE);
    if content_type.is_some_and(|it| {
        it.as_bytes()
            .starts_with(b"application/x-www-form-urlencoded")
    }) {
        let form = Form::from_request(request, &()).await;
        return form.map(|Form(fields)| fields).map_err(|it| it.body_text());
    }
    let json = Json::from_request(request, &()).await;
    json.map(|Json(fields)| fields).map_err(|it| it.body_text())
}

/// A browser sends a person's login with any site's request, and says where the request comes from.
/// Other clients send neither header.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    headers.contains_key(ORIGIN) && {
        let origin = text(ORIGIN.as_str()).and_then(|origin| origin.split_once("://"));
        let hosts = [text(HOST.as_str()), text("x-forwarded-host")];
        !origin.is_some_and(|(_, origin)| hosts.contains(&Some(origin)))
    }
}
