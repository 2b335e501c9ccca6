use std::collections::BTreeMap;

use frostwatch_core::query::Statement;
use frostwatch_sim::{ACCOUNT, Account, Options, Simulator, Speed};
use futures_util::future::{join, join_all};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::super::mock::{Mock, Seen, reply};
use super::super::{Client, Connection, Credential};
use super::*;
use crate::clock::Clock;

fn form(text: &str) -> BTreeMap<String, String> {
    let url = Url::parse(&format!("http://127.0.0.1/?{text}")).unwrap();
    url.query_pairs().into_owned().collect()
}

/// Comes back as a browser would with each of `queries`, in which `STATE` stands for the sign-in's own.
async fn sign_in(client: &Client, queries: &[&str]) -> (Result<(), Error>, Vec<u16>) {
    let sign_in = client.start_sign_in().await.unwrap().unwrap();
    let asked = form(sign_in.url.query().unwrap());
    let browser = async {
        let http = frostwatch_sim::loopback_client().build().unwrap();
        let mut statuses = Vec::new();
        for query in queries {
            let query = query.replace("STATE", &asked["state"]);
            let answer = http.get(format!("{}?{query}", asked["redirect_uri"]));
            statuses.push(answer.send().await.unwrap().status().as_u16());
        }
        statuses
    };
    join(sign_in.finish(), browser).await
}

/// Numbers its tokens from 1, and takes only those from `first_good` on.
async fn snowflake(first_good: u32, life_seconds: u32) -> Mock {
    let mut issued = 0;
    Mock::start(move |seen: &Seen, _| {
        if seen.target == "/oauth/token-request" {
            issued += 1;
            let [access, refresh] = ["access", "refresh"].map(|kind| format!("{kind}-{issued}"));
            let tokens =
                json!({"access_token": access, "refresh_token": refresh, "expires_in": life_seconds});
            return reply(200, tokens);
        }
        let number = seen.header("authorization").rsplit('-').next().unwrap();
        match number.parse::<u32>().unwrap() >= first_good {
            true => reply(422, json!({"code": "002003", "message": "Let in."})),
            false => reply(401, json!({"code": "390318", "message": "Expired."})),
        }
    })
    .await
}

async fn is_let_in(client: &Client) -> bool {
    let statement = Statement {
        sql: "SHOW TASKS",
        tag: "test",
        warehouse: None,
        timeout: Duration::from_secs(30),
    };
    let outcome = client.query(statement).await;
    outcome.err().is_none_or(|error| error.is_statement())
}

/// The code or refresh token of each request for tokens.
fn redeemed(mock: &Mock) -> Vec<String> {
    let forms = mock.seen().into_iter().map(|seen| form(&seen.body));
    forms
        .filter_map(|form| form.get("code").or(form.get("refresh_token")).cloned())
        .collect()
}

#[tokio::test]
async fn code_of_another_sign_in_is_turned_away_and_the_wait_goes_on() {
    let mock = snowflake(1, 600).await;
    let client = mock.client_with(Credential::Browser);
    let returns = ["code=old&state=other", "code=bare", "code=ours&state=STATE"];
    let (outcome, statuses) = sign_in(&client, &returns).await;
    assert!(outcome.is_ok() && is_let_in(&client).await);
    assert_eq!(
        (statuses, redeemed(&mock)),
        (vec![400, 400, 200], vec!["ours".to_owned()])
    );
}

#[tokio::test]
async fn requests_that_are_refused_together_share_one_renewal() {
    let mock = snowflake(2, 600).await;
    let client = mock.client_with(Credential::Browser);
    sign_in(&client, &["code=c&state=STATE"]).await.0.unwrap();
    assert_eq!(
        join_all((0..5).map(|_| is_let_in(&client))).await,
        [true; 5]
    );
    assert_eq!(redeemed(&mock), ["c", "refresh-1"]);
}

#[tokio::test]
async fn token_is_renewed_at_its_end_with_the_latest_refresh_token() {
    let mock = snowflake(1, 0).await;
    let client = mock.client_with(Credential::Browser);
    sign_in(&client, &["code=c&state=STATE"]).await.0.unwrap();
    assert!(is_let_in(&client).await && is_let_in(&client).await);
    assert_eq!(redeemed(&mock), ["c", "refresh-1", "refresh-2"]);
}

#[tokio::test]
async fn sign_in_outlasts_the_simulators_tokens() {
    let options = Options {
        speed: Speed::Manual,
        token: Some("another".to_owned()),
        ..Options::default()
    };
    let sim = Simulator::start(Account::new(1, Timestamp::now()), options)
        .await
        .unwrap();
    let connection = Connection {
        account: ACCOUNT.to_owned(),
        user: String::new(),
        role: None,
        url: Some(sim.url()),
        credential: Credential::Browser,
    };
    let client = Client::new(&connection, Clock::System).unwrap();
    assert!(!is_let_in(&client).await);
    let sign_in = client.start_sign_in().await.unwrap().unwrap();
    let http = frostwatch_sim::loopback_client().build().unwrap();
    let consent = http.post(sign_in.url.clone()).form(&[("allow", "true")]);
    join(sign_in.finish(), consent.send()).await.0.unwrap();
    for _ in 0..2 {
        sim.advance_to(sim.now() + SignedDuration::from_mins(11));
        let before = sim.with(|account| account.traffic().requests);
        assert!(is_let_in(&client).await);
        // The old token is refused, and the new one is taken.
        assert_eq!(sim.with(|account| account.traffic().requests), before + 2);
    }
}

#[tokio::test]
async fn refusal_gives_its_cause_and_what_to_do_but_no_code() {
    let refusal = json!({"error": "invalid_client", "message": "No client for c0de-s3cret."});
    let mock = Mock::start(move |_, _| reply(400, &refusal)).await;
    let client = mock.client_with(Credential::Browser);
    let long = format!(
        "error=invalid_scope&error_description={}",
        "Blocked.".repeat(99)
    );
    for (query, cause, advice) in [
        (long.as_str(), "invalid_scope: Blocked", "--role"),
        (
            "code=c0de-s3cret&state=STATE",
            "No client",
            "network policy",
        ),
    ] {
        let error = sign_in(&client, &[query]).await.0.unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains(advice), "{error}");
        assert!(!error.contains("s3cret"), "{error}");
    }
}

#[test]
fn role_with_a_space_stays_one_scope() {
    assert_eq!(
        scope(Some("data team")),
        "refresh_token session:role-encoded:data%20team"
    );
}
