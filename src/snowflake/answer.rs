//! Reads the envelope of a result, and fetches its further partitions.

use std::sync::Arc;
use std::time::Duration;

use frostwatch_core::query::{Answer, Error, FetchPartition, ResultShape};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::reply::Reply;
use super::transport::{Request, RequestKind, Transport, within};

/// Snowflake's code for a result that it cut short.
const RESULT_TOO_LARGE: &str = "391908";
/// The years 2001 to 2200, in milliseconds.
const PLAUSIBLE_TIMES: std::ops::Range<i64> = 1_000_000_000_000..7_258_118_400_000;

/// The first response, but for its rows, which can come before the columns that explain them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    code: Option<Value>,
    statement_handle: Option<String>,
    created_on: Option<Value>,
    result_set_meta_data: ResultShape,
}

pub fn answer_of(
    reply: Reply,
    transport: Arc<Transport>,
    partition_timeout: Duration,
) -> Result<Answer, Error> {
    let Ok(envelope) = serde_json::from_str::<Envelope>(&reply.body) else {
        return Err(Error::Malformed(format!(
            "expected a result, but got: {}; check `url` and any proxy",
            reply.summary()
        )));
    };
    if envelope.code.is_some_and(|code| code == RESULT_TOO_LARGE) {
        return Err(Error::Malformed(format!(
            "{RESULT_TOO_LARGE}: the result is too large, and Snowflake cut it short"
        )));
    }
    let created = envelope
        .created_on
        .and_then(|time| time.as_i64())
        .filter(|time| PLAUSIBLE_TIMES.contains(time));
    let as_of = created
        .and_then(|time| Timestamp::from_millisecond(time).ok())
        .unwrap_or_else(|| {
            let now = transport.clock.now();
            let corrected = now.checked_add(transport.skew().unwrap_or_default()).ok();
            corrected
                .filter(|time| PLAUSIBLE_TIMES.contains(&time.as_millisecond()))
                .unwrap_or(now)
        });
    let handle = envelope.statement_handle.unwrap_or_default();
    let fetch: FetchPartition = Box::new(move |index| {
        let mut url = transport.url(&["api", "v2", "statements", &handle]);
        url.query_pairs_mut()
            .append_pair("partition", &index.to_string());
        let transport = transport.clone();
        Box::pin(async move {
            let request = Request {
                url,
                purpose: RequestKind::Fetch,
            };
            Ok(within(partition_timeout, transport.send(request))
                .await?
                .body)
        })
    });
    Ok(Answer::new(
        as_of,
        envelope.result_set_meta_data,
        reply.body,
        fetch,
    ))
}
