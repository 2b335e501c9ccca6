//! `/api/v2/statements`: submit, fetch and cancel.

use std::io::Write;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Shared;
use super::gate::{AnswerLater, error, header_text, timed_out};
use super::results::Execution;
use crate::sql::{self, Output, SqlError};
use crate::{Offence, ROLE};

const JSON: &str = "application/json";
const PARAMETERS: [&str; 6] = [
    "query_tag",
    "timezone",
    "use_cached_result",
    "multi_statement_count",
    "rows_per_resultset",
    "client_result_chunk_size",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    #[serde(rename = "requestId")]
    request_id: Option<String>,
    #[serde(default)]
    retry: bool,
    #[serde(default, rename = "async")]
    detached: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    statement: String,
    role: Option<String>,
    warehouse: Option<String>,
    #[serde(default)]
    parameters: Map<String, Value>,
    // Checked for their types alone: nothing here runs for long, and every name must be qualified.
    #[serde(rename = "timeout")]
    _timeout: Option<u32>,
    #[serde(rename = "database")]
    _database: Option<String>,
    #[serde(rename = "schema")]
    _schema: Option<String>,
}

#[derive(Deserialize)]
pub struct Fetch {
    #[serde(default)]
    partition: usize,
}

pub async fn submit(
    State(shared): State<Arc<Shared>>,
    Query(submission): Query<Submission>,
    later: Option<Extension<AnswerLater>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if !header_text(&headers, "content-type").starts_with(JSON) {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    }
    let body: Body = match serde_json::from_slice(&body) {
        Ok(body) => body,
        Err(cause) => {
            return error(
                400,
                "390142",
                &format!("Incoming request does not contain a valid payload: {cause}"),
            );
        }
    };
    let is_allowed = |key: &str| PARAMETERS.contains(&key) || key.ends_with("_output_format");
    if let Some(key) = body
        .parameters
        .keys()
        .find(|key| !is_allowed(&key.to_lowercase()))
    {
        return error(400, "391917", &format!("Invalid parameter {key}."));
    }
    if let Some(role) = body.role.as_ref().filter(|role| *role != ROLE) {
        let message = format!(
            "Role '{role}' specified in the connect string does not exist or not authorized."
        );
        return error(400, "390189", &message);
    }
    if shared.world().account.faults().times_out(&body.statement) {
        return timed_out();
    }
    let latency = shared.world().account.faults().latency(&body.statement);
    if let Some(latency) = latency {
        tokio::time::sleep(latency).await;
    }
    let execution = {
        let world = &mut *shared.world();
        let request_id = submission.request_id;
        let resent = submission.retry && request_id.is_some();
        if let Some(earlier) = world
            .results
            .find(|earlier| resent && earlier.request_id == request_id)
        {
            earlier.poll()
        } else {
            let tag = body
                .parameters
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case("query_tag"));
            if !tag
                .and_then(|(_, tag)| tag.as_str())
                .is_some_and(|tag| tag.starts_with("frostwatch"))
            {
                world
                    .account
                    .truth
                    .traffic
                    .note_offence(Offence::Untagged, &body.statement);
            }
            let mut execution = Execution {
                handle: world.results.new_handle(),
                request_id,
                created: world.account.now,
                outcome: sql::execute(
                    &mut world.account,
                    &body.statement,
                    body.warehouse.as_deref(),
                )
                .map(Arc::new),
                pending: if later.is_some() {
                    2
                } else {
                    submission.detached.into()
                },
            };
            let first = execution.poll();
            world.results.keep(execution);
            first
        }
    };
    answer(&execution, 0)
}

pub async fn fetch(
    State(shared): State<Arc<Shared>>,
    Path(handle): Path<String>,
    Query(fetch): Query<Fetch>,
) -> Response {
    let execution = shared
        .world()
        .results
        .find(|execution| execution.handle == handle)
        .map(Execution::poll);
    execution.map_or_else(
        || not_found(&handle),
        |execution| answer(&execution, fetch.partition),
    )
}

pub async fn cancel(State(shared): State<Arc<Shared>>, Path(handle): Path<String>) -> Response {
    let world = &mut *shared.world();
    let Some(execution) = world.results.find(|execution| execution.handle == handle) else {
        return not_found(&handle);
    };
    let cancelled = SqlError::cancelled();
    let body = failure(execution, &cancelled);
    if std::mem::take(&mut execution.pending) > 0 {
        execution.outcome = Err(cancelled);
    }
    Json(body).into_response()
}

fn not_found(handle: &str) -> Response {
    error(422, "000709", &format!("Statement {handle} not found"))
}

fn answer(execution: &Execution, partition: usize) -> Response {
    match &execution.outcome {
        _ if execution.pending > 0 => {
            let body = envelope(execution, "333334", "Asynchronous execution in progress.");
            (StatusCode::ACCEPTED, Json(body)).into_response()
        }
        Err(error) => (
            StatusCode::UNPROCESSABLE_ENTITY,
            Json(failure(execution, error)),
        )
            .into_response(),
        Ok(output) if partition == 0 => (
            [(header::CONTENT_TYPE, JSON)],
            first_partition(execution, output),
        )
            .into_response(),
        Ok(output) => match output
            .partitions
            .get(partition)
            .map(|partition| gzipped(&partition.json))
        {
            Some(Ok(body)) => (
                [
                    (header::CONTENT_TYPE, JSON),
                    (header::CONTENT_ENCODING, "gzip"),
                ],
                body,
            )
                .into_response(),
            _ => error(400, "391922", &format!("Invalid partition {partition}.")),
        },
    }
}

fn envelope(execution: &Execution, code: &str, message: &str) -> Value {
    let handle = &execution.handle;
    let url = format!("/api/v2/statements/{handle}");
    json!({"code": code, "message": message, "statementHandle": handle, "statementStatusUrl": url})
}

fn failure(execution: &Execution, error: &SqlError) -> Value {
    let mut body = envelope(execution, &error.code, &error.message);
    body["sqlState"] = error.sql_state.into();
    body
}

fn first_partition(execution: &Execution, output: &Output) -> Vec<u8> {
    let columns = output
        .columns
        .iter()
        .map(|(name, kind)| json!({"name": name, "type": kind.name(), "nullable": true}));
    let partitions = output
        .partitions
        .iter()
        .map(|part| json!({"rowCount": part.rows, "uncompressedSize": part.json.len()}));
    let metadata = json!({
        "numRows": output.rows(),
        "format": "jsonv2",
        "partitionInfo": Value::from_iter(partitions),
        "rowType": Value::from_iter(columns),
    });
    let mut rest = envelope(execution, "090001", "Statement executed successfully.");
    rest["sqlState"] = "00000".into();
    rest["createdOn"] = execution.created.into();
    // The rows are JSON already, so they are spliced in where Snowflake has them.
    let head = format!("{{\"resultSetMetaData\":{metadata},\"data\":[");
    [
        head.as_bytes(),
        &output.partitions[0].json,
        b"],",
        &rest.to_string().as_bytes()[1..],
    ]
    .concat()
}

fn gzipped(rows: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    for piece in [b"{\"data\":[", rows, b"]}"] {
        encoder.write_all(piece)?;
    }
    encoder.finish()
}
