//! The browser sign-in of local applications: a consent page, and the endpoint that issues tokens.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Form, Json};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Url;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::json;

use super::Shared;
use crate::time::{Ms, SECOND};
use crate::{ROLE, USER};

const CLIENT: &str = "LOCAL_APPLICATION";
const TOKEN_LIFE_SECONDS: i64 = 600;

/// What has been issued and is still good. Codes and refresh tokens can be used once.
#[derive(Default)]
pub struct Issued {
    codes: BTreeMap<String, Request>,
    refresh_tokens: Vec<String>,
    /// With their ends.
    access_tokens: BTreeMap<String, Ms>,
}

impl Issued {
    pub fn accepts(&self, token_type: &str, token: &str, now: Ms) -> bool {
        token_type == "OAUTH" && self.access_tokens.get(token).is_some_and(|end| now < *end)
    }

    /// Whether the grant is good, and if so whether it earns a refresh token.
    fn redeem(&mut self, grant: &Grant) -> Option<bool> {
        if grant.grant_type == "refresh_token" {
            let mut tokens = self.refresh_tokens.iter();
            let position = tokens.position(|token| *token == grant.refresh_token)?;
            self.refresh_tokens.swap_remove(position);
            return Some(true);
        }
        let request = self.codes.remove(&grant.code)?;
        let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, grant.code_verifier.as_bytes()));
        let is_good = grant.grant_type == "authorization_code"
            && grant.redirect_uri == request.redirect_uri
            && challenge == request.code_challenge;
        is_good.then(|| request.scope.split(' ').any(|it| it == "refresh_token"))
    }
}

#[derive(Deserialize)]
pub struct Request {
    client_id: String,
    response_type: String,
    redirect_uri: String,
    code_challenge: String,
    code_challenge_method: String,
    #[serde(default)]
    scope: String,
    state: Option<String>,
}

impl Request {
    /// Where the browser goes afterwards. `None` if the request is not a local application's.
    fn way_back(&self) -> Option<Url> {
        let url = Url::parse(&self.redirect_uri).ok()?;
        let is_valid = self.client_id == CLIENT
            && self.response_type == "code"
            && self.code_challenge_method == "S256"
            && (url.scheme(), url.host_str()) == ("http", Some("127.0.0.1"));
        is_valid.then_some(url)
    }

    /// The user has one role, so this also refuses the administrators' roles, as Snowflake does.
    fn is_within_reach(&self) -> bool {
        self.scope.split_whitespace().all(|scope| {
            scope == "refresh_token" || scope.strip_prefix("session:role:") == Some(ROLE)
        })
    }
}

#[derive(Deserialize)]
pub struct Decision {
    allow: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Grant {
    client_id: String,
    grant_type: String,
    code: String,
    code_verifier: String,
    redirect_uri: String,
    refresh_token: String,
}

pub async fn ask_for_consent(Query(request): Query<Request>) -> Response {
    if request.way_back().is_none() {
        return invalid_request();
    }
    Html(format!(
        "<!doctype html>\n<html lang=\"en\"><title>Sign in</title><link rel=\"icon\" href=\"data:,\">\n\
         <h1>Sign in to the simulated account</h1>\n<p>A local application asks to act as {USER}.</p>\n\
         <form method=\"post\"><button id=\"allow\" name=\"allow\" value=\"true\">Allow</button>\n\
         <button id=\"deny\" name=\"allow\" value=\"false\">Deny</button></form></html>\n"
    ))
    .into_response()
}

pub async fn take_decision(
    State(shared): State<Arc<Shared>>,
    Query(request): Query<Request>,
    Form(decision): Form<Decision>,
) -> Response {
    let Some(mut url) = request.way_back() else {
        return invalid_request();
    };
    let (state, code) = (request.state.clone(), new_secret("code"));
    let refusal = |error, description| vec![("error", error), ("error_description", description)];
    let answer = if !decision.allow {
        refusal("access_denied", "The user did not consent.")
    } else if !request.is_within_reach() {
        refusal("invalid_scope", "The requested scope is invalid.")
    } else {
        shared.world().issued.codes.insert(code.clone(), request);
        vec![("code", code.as_str())]
    };
    url.query_pairs_mut()
        .extend_pairs(answer)
        .extend_pairs(state.map(|state| ("state", state)));
    Redirect::to(url.as_str()).into_response()
}

pub async fn issue_tokens(State(shared): State<Arc<Shared>>, Form(grant): Form<Grant>) -> Response {
    if grant.client_id != CLIENT {
        return refuse("invalid_client", "This is an invalid client.");
    }
    let world = &mut *shared.world();
    let (issued, now) = (&mut world.issued, world.account.now);
    let Some(may_refresh) = issued.redeem(&grant) else {
        return refuse("invalid_grant", "The grant is invalid, or has been used.");
    };
    let access_token = new_secret("access");
    let mut answer = json!({"access_token": access_token, "token_type": "Bearer", "expires_in": TOKEN_LIFE_SECONDS});
    issued.access_tokens.retain(|_, end| now < *end);
    issued
        .access_tokens
        .insert(access_token, now + TOKEN_LIFE_SECONDS * SECOND);
    if may_refresh {
        let refresh_token = new_secret("refresh");
        answer["refresh_token"] = refresh_token.as_str().into();
        issued.refresh_tokens.push(refresh_token);
    }
    if grant.grant_type == "authorization_code" {
        answer["username"] = USER.into();
    }
    Json(answer).into_response()
}

/// It guards nothing but made-up data.
fn new_secret(kind: &str) -> String {
    format!("simulated-{kind}-{:032x}", fastrand::u128(..))
}

fn invalid_request() -> Response {
    let text = "A local application must use S256, and come back to http://127.0.0.1.\n";
    (StatusCode::BAD_REQUEST, text).into_response()
}

fn refuse(error: &str, message: &str) -> Response {
    let body =
        json!({"data": null, "message": message, "code": null, "success": false, "error": error});
    (StatusCode::BAD_REQUEST, Json(body)).into_response()
}
