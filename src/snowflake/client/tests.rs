use std::time::SystemTime;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use frostwatch_core::query::{Error, Statement};
use jiff::Timestamp;

use super::super::mock::{Mock, Seen, TOKEN, gzip, reply, rsa_key};
use super::super::{Credential, limits};
use super::*;

const SHOW: Statement<'_> = Statement {
    sql: "SHOW TASKS",
    tag: "tasks",
    warehouse: Some("WH"),
    timeout: Duration::from_secs(30),
};
const STATUS: &str = "/api/v2/statements/h1";
const CANCEL: &str = "/api/v2/statements/h1/cancel";

/// Holds the row `a`, and announces `rows` in as many partitions.
fn result(rows: usize) -> Value {
    json!({
        "data": [["a"]], "statementHandle": "h1", "createdOn": 1_700_000_000_000_i64, "code": "090001",
        "resultSetMetaData": {
            "numRows": rows, "rowType": [{ "name": "name", "type": "text" }], "partitionInfo": vec![json!({}); rows],
        },
    })
}

fn running(status: u16) -> Response {
    reply(status, json!({ "code": "333334", "statementHandle": "h1" }))
}

async fn names(client: &Client) -> Result<String, Error> {
    let answer = client.query(SHOW).await?;
    let (column, mut names) = (answer.column("NAME"), String::new());
    answer
        .for_each(|row| names.push_str(row.text(column).unwrap()))
        .await?;
    Ok(names)
}

fn claims(request: &Seen) -> Value {
    let payload = request.header("authorization").split('.').nth(1).unwrap();
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).unwrap()).unwrap()
}

#[tokio::test]
async fn statement_is_sent_with_its_tag_role_and_warehouse() {
    let mock = Mock::start(|_, _| reply(200, result(1))).await;
    let answer = mock.client().query(SHOW).await.unwrap();
    assert_eq!(
        (answer.as_of().as_second(), answer.row_count()),
        (1_700_000_000, 1)
    );
    assert!(
        answer
            .require(&["Name", "state"])
            .unwrap_err()
            .to_string()
            .contains("`state`")
    );
    let request = &mock.seen()[0];
    assert_eq!(
        serde_json::from_str::<Value>(&request.body).unwrap(),
        json!({
            "statement": "SHOW TASKS", "timeout": 30, "role": "WATCHER", "warehouse": "WH",
            "parameters": {
                "query_tag": "frostwatch:tasks", "timezone": "UTC", "multi_statement_count": "1", "rows_per_resultset": 0,
            },
        })
    );
    assert_eq!(
        request.header("x-snowflake-authorization-token-type"),
        "PROGRAMMATIC_ACCESS_TOKEN"
    );
    assert!(request.header("user-agent").starts_with("frostwatch/"));
}

#[tokio::test]
async fn slow_statement_is_polled_and_its_partitions_are_fetched() {
    let mock = Mock::start(|_, earlier| match earlier {
        0 => running(202),
        1 => running(429),
        2 => reply(200, result(3)),
        3 => gzip(r#"{"data": [["b"]]}"#).into_response(),
        _ => reply(200, r#"{"data": [["c"]]}"#),
    })
    .await;
    let client = mock.client();
    // Spawned, which also proves that the futures are Send.
    let read = tokio::spawn(async move { (names(&client).await, client.cancel_all().await).0 });
    assert_eq!(read.await.unwrap().unwrap(), "abc");
    let targets: Vec<_> = mock
        .seen()
        .into_iter()
        .skip(1)
        .map(|request| request.target.replace(STATUS, ""))
        .collect();
    assert_eq!(targets, ["", "", "?partition=1", "?partition=2"]);
}

#[tokio::test]
async fn missing_rows_are_a_failure() {
    let mock = Mock::start(|_, earlier| {
        reply(
            200,
            if earlier == 0 {
                result(2)
            } else {
                json!({ "data": [] })
            },
        )
    })
    .await;
    assert!(
        names(&mock.client())
            .await
            .unwrap_err()
            .to_string()
            .contains("announced 2 rows, but sent 1")
    );
}

#[tokio::test]
async fn result_that_snowflake_cut_is_a_failure() {
    let mock =
        Mock::start(|_, _| reply(200, result(1).to_string().replace("090001", "391908"))).await;
    assert!(
        names(&mock.client())
            .await
            .unwrap_err()
            .to_string()
            .contains("391908")
    );
}

#[tokio::test]
async fn retries_keep_the_request_id() {
    let mock = Mock::start(|_, earlier| match earlier {
        0 => reply(503, "<html>down</html>"),
        1 => reply(429, ""),
        2 => reply(200, r#"{"data": [["a"#),
        _ => reply(200, result(1)),
    })
    .await;
    let client = mock.client();
    assert_eq!(
        (
            names(&client).await.unwrap().as_str(),
            client.statements_sent()
        ),
        ("a", 1)
    );
    let seen = mock.seen();
    assert!(seen[0].target.contains("?requestId="));
    assert!(
        seen[1..]
            .iter()
            .all(|retry| retry.target == format!("{}&retry=true", seen[0].target))
    );
}

#[tokio::test]
async fn broken_connection_is_tried_four_times() {
    let mock = Mock::start(|_, _| {
        let chunks = [Ok("{"), Err(std::io::Error::other("cut"))];
        Body::from_stream(futures_util::stream::iter(chunks)).into_response()
    })
    .await;
    assert!(matches!(
        names(&mock.client()).await,
        Err(Error::Unreachable { .. })
    ));
    assert_eq!(mock.seen().len(), 4);
}

#[tokio::test]
async fn lasting_refusals_and_redirects_are_not_repeated() {
    for status in [302, 400, 403, 404, 408, 422] {
        let mock = Mock::start(move |_, _| {
            ([("location", "/moved")], reply(status, r#"{"code": "1"}"#)).into_response()
        })
        .await;
        let error = names(&mock.client()).await.unwrap_err();
        assert_eq!(
            (error.is_statement(), error.is_timeout(), mock.seen().len()),
            (status == 422, status == 408, 1)
        );
    }
}

#[tokio::test]
async fn refused_token_is_not_echoed() {
    let mock = Mock::start(|_, _| {
        reply(
            401,
            json!({ "code": "390144", "message": format!("Bad [{}]", &TOKEN[..12]) }),
        )
    })
    .await;
    let error = names(&mock.client()).await.unwrap_err();
    assert!(
        error.is_auth()
            && error
                .to_string()
                .starts_with("HTTP 401, 390144: Bad [***]; check"),
        "{error}"
    );
    assert_eq!(mock.seen().len(), 2);
}

#[tokio::test]
async fn clock_that_is_hours_off_signs_by_the_servers() {
    let server_now = SystemTime::now() - Duration::from_secs(6 * 3600);
    let server_second = Timestamp::try_from(server_now).unwrap().as_second();
    let mock = Mock::start(move |request, _| {
        let is_timely = (claims(request)["iat"].as_i64().unwrap() - server_second).abs() < 600;
        let answer = reply(
            if is_timely { 200 } else { 401 },
            result(1).to_string().replace("createdOn", "other"),
        );
        ([("date", httpdate::fmt_http_date(server_now))], answer).into_response()
    })
    .await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, rsa_key()).unwrap();
    let client = mock.client_with(Credential::KeyPair {
        source: crate::snowflake::SecretSource::File(file.path().into()),
        passphrase: None,
    });
    for _ in 0..2 {
        assert!(
            (client.query(SHOW).await.unwrap().as_of().as_second() - server_second).abs() < 600
        );
    }
    assert_eq!(
        (mock.seen().len(), client.clock_skew().unwrap().as_hours()),
        (3, -6)
    );
    let issuer = format!(
        "XY12345.FROSTWATCH.{}",
        client.identity().fingerprint.unwrap()
    );
    assert_eq!(claims(&mock.seen()[2])["iss"], issuer);
}

#[tokio::test]
async fn statement_past_its_timeout_is_cancelled() {
    let mock = Mock::start(|_, _| running(202)).await;
    let outcome = mock
        .client()
        .query(Statement {
            timeout: Duration::ZERO,
            ..SHOW
        })
        .await;
    assert!(outcome.err().unwrap().is_timeout());
    assert!(mock.seen()[0].body.contains("\"timeout\":1,"));
    mock.until_asked_for(CANCEL).await;
}

#[tokio::test]
async fn statement_dropped_before_it_has_a_handle_is_cancelled() {
    use futures_util::FutureExt;
    let mock = Mock::start(|_, _| running(202)).await;
    assert!(mock.client().query(SHOW).now_or_never().is_none());
    mock.until_asked_for(CANCEL).await;
}

#[tokio::test]
async fn shutdown_cancels_what_is_running() {
    let mock = Mock::start(|_, _| running(202)).await;
    let client = mock.client();
    let waiting = client.clone();
    tokio::spawn(async move { names(&waiting).await });
    mock.until_asked_for(STATUS).await;
    client.cancel_all().await;
    assert!(mock.seen().iter().any(|request| request.target == CANCEL));
}

#[tokio::test]
async fn oversized_response_is_refused_unread() {
    let mock = Mock::start(|_, _| {
        let endless = Body::from_stream(futures_util::stream::pending::<
            Result<String, std::io::Error>,
        >());
        (
            [("content-length", (limits::RESPONSE + 1).to_string())],
            endless,
        )
            .into_response()
    })
    .await;
    assert!(matches!(
        names(&mock.client()).await,
        Err(Error::TooLarge { .. })
    ));
}

#[tokio::test]
async fn write_is_never_sent() {
    let mock = Mock::start(|_, _| reply(200, result(1))).await;
    let outcome = mock
        .client()
        .query(Statement {
            sql: "DROP TABLE t",
            ..SHOW
        })
        .await;
    assert!(matches!(outcome, Err(Error::NotReadOnly(_))) && mock.seen().is_empty());
}
