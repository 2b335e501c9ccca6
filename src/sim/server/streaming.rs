//! The REST API of Snowpipe Streaming. The simulator is its own ingest host.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use serde::Deserialize;
use serde_json::{Map, json};

use super::Shared;
use super::gate::{error, header_text};
use crate::name::{self, Name};
use crate::time::{HOUR, Ms};
use crate::{Kind, Offence, ROLE};

const GRANT_TYPE: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
/// A scoped token is this and its expiry. It guards nothing, and only shows that the client made the exchange.
const SCOPED_PREFIX: &str = "scoped-until-";

#[derive(Deserialize)]
pub struct Exchange {
    grant_type: String,
    scope: String,
}

#[derive(Deserialize)]
pub struct Wanted {
    channel_names: Vec<String>,
}

pub async fn hostname(headers: HeaderMap) -> String {
    header_text(&headers, "host").to_owned()
}

pub async fn scoped_token(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    Form(form): Form<Exchange>,
) -> Response {
    let host = form
        .scope
        .strip_prefix(&format!("session:role:{ROLE} "))
        .unwrap_or(&form.scope);
    if form.grant_type != GRANT_TYPE || host != header_text(&headers, "host") {
        return error(400, "390308", "The grant type or the scope is invalid.");
    }
    format!("{SCOPED_PREFIX}{}", shared.world().account.now + HOUR).into_response()
}

pub fn is_scoped_token(token: &str, now: Ms) -> bool {
    token
        .strip_prefix(SCOPED_PREFIX)
        .and_then(|expiry| expiry.parse().ok())
        .is_some_and(|expiry: Ms| now < expiry)
}

pub async fn channel_status(
    State(shared): State<Arc<Shared>>,
    Path((database, schema, action)): Path<(String, String, String)>,
    Json(wanted): Json<Wanted>,
) -> Response {
    let Some(pipe) = action.strip_suffix(":bulk-channel-status") else {
        return error(404, "390404", "Not found.");
    };
    let account = &shared.world().account;
    // A part is taken as it is stored, or else as SQL would read it.
    let parts = [database.as_str(), schema.as_str(), pipe];
    let folded = parts
        .map(|part| name::split(part).map_or_else(|| part.to_uppercase(), |parts| parts.join(".")));
    let pipe = account
        .pipes
        .find(&Name::of(&parts))
        .or_else(|| account.pipes.find(&Name::of(&folded)));
    let Some(pipe) = pipe.filter(|pipe| account.shows(Kind::Pipe, &pipe.name)) else {
        return error(
            404,
            "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED",
            "The pipe does not exist or is not authorized.",
        );
    };
    let mut statuses = Map::new();
    for name in wanted.channel_names {
        let Some(channel) = account.channel_of_pipe(pipe.id, &name) else {
            continue;
        };
        let parsed = channel.inserted + channel.rejected;
        let status = json!({
            "channel_status_code": channel.status,
            "last_committed_offset_token": parsed.to_string(),
            "database_name": pipe.name.database(),
            "schema_name": pipe.name.schema(),
            "pipe_name": pipe.name.bare(),
            "channel_name": name,
            "rows_inserted": channel.inserted,
            "rows_parsed": parsed,
            "rows_errors": channel.rejected,
            "last_error_message": channel.last_error.as_ref().map(|(_, message)| message),
            "last_error_timestamp": channel.last_error.as_ref().map(|(time, _)| time),
            "snowflake_avg_processing_latency_ms": channel.latency,
        });
        statuses.insert(name, status);
    }
    Json(json!({"channel_statuses": statuses})).into_response()
}

pub async fn open(State(shared): State<Arc<Shared>>, uri: Uri) -> Response {
    shared
        .world()
        .account
        .truth
        .traffic
        .note_offence(Offence::OpenedChannel, uri.path());
    error(403, "390403", "A monitor must not open or drop a channel.")
}
