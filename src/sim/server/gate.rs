//! What every request to Snowflake passes first: the injected faults, then the check of its credentials.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

use super::{Shared, World, auth, streaming};
use crate::Fault;

const HANG_CHECK: Duration = Duration::from_millis(20);

/// Tells the handler of a new statement to answer 202.
#[derive(Clone, Copy)]
pub struct AnswerLater;

pub async fn admit(
    State(shared): State<Arc<Shared>>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_statement = request.uri().path() == "/api/v2/statements";
    let mut parameters = request.uri().query().unwrap_or_default().split('&');
    let is_later_partition = parameters.any(|pair| {
        pair.strip_prefix("partition=")
            .is_some_and(|index| index != "0")
    });
    let (fault, times_cleared, refusal) = {
        let mut world = shared.world();
        world.account.truth.traffic.requests += 1;
        let refusal = refusal(&mut world, &request);
        let faults = world.account.faults();
        let fault = faults.draw(request.uri().path(), |fault| match fault {
            Fault::LostPartition => is_later_partition,
            Fault::Pending => is_statement,
            _ => true,
        });
        (fault, faults.times_cleared, refusal)
    };
    match (fault, refusal) {
        (Some(Fault::Status(408)), _) => timed_out(),
        (Some(Fault::Status(429)), _) => error(429, "390505", "Too many requests."),
        (Some(Fault::Status(status)), _) => error(status, "000603", "The service is unavailable."),
        (Some(Fault::Html(status)), _) => {
            let status = status_code(status);
            (
                status,
                Html(format!(
                    "<html>\n<head><title>{status}</title></head>\n<body>{status}</body>\n</html>\n"
                )),
            )
                .into_response()
        }
        (Some(Fault::Hang), _) => {
            let hangs = |world: &mut World| {
                !world.closed && world.account.faults().times_cleared == times_cleared
            };
            while hangs(&mut shared.world()) {
                tokio::time::sleep(HANG_CHECK).await;
            }
            StatusCode::GATEWAY_TIMEOUT.into_response()
        }
        (_, Some(refusal)) => refusal,
        (Some(Fault::LostPartition), _) => {
            error(422, "000709", "The result is no longer available.")
        }
        (Some(Fault::LostAnswer), _) => {
            next.run(request).await;
            StatusCode::GATEWAY_TIMEOUT.into_response()
        }
        (Some(Fault::CutBody), _) => {
            let (mut head, body) = next.run(request).await.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX)
                .await
                .unwrap_or_default();
            head.headers.remove(header::CONTENT_LENGTH);
            Response::from_parts(head, body.slice(..body.len() / 2).into())
        }
        (Some(Fault::Pending), _) => {
            request.extensions_mut().insert(AnswerLater);
            next.run(request).await
        }
        (None, None) => next.run(request).await,
    }
}

pub fn error(status: u16, code: &str, message: &str) -> Response {
    (
        status_code(status),
        Json(json!({"code": code, "message": message})),
    )
        .into_response()
}

pub fn timed_out() -> Response {
    error(
        408,
        "000630",
        "Statement reached its statement or warehouse timeout and was canceled.",
    )
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn status_code(status: u16) -> StatusCode {
    StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn refusal(world: &mut World, request: &Request) -> Option<Response> {
    let (headers, path, now) = (request.headers(), request.uri().path(), world.account.now);
    let required = ["user-agent", "accept"];
    if let Some(name) = required
        .iter()
        .find(|name| path.starts_with("/api/") && header_text(headers, name).is_empty())
    {
        return Some(error(
            400,
            "391903",
            &format!("The {name} header is missing."),
        ));
    }
    let token = header_text(headers, "authorization")
        .strip_prefix("Bearer ")
        .unwrap_or_default();
    let token_type = header_text(headers, "x-snowflake-authorization-token-type");
    let valid = if path.starts_with("/v2/streaming/databases/") {
        streaming::is_scoped_token(token, now)
    } else {
        world.credentials.accepts(token_type, token, now)
            || world.issued.accepts(token_type, token, now)
    };
    let (code, message) = auth::refusal(token_type);
    (!valid || world.account.faults().credentials_expired).then(|| error(401, code, message))
}
