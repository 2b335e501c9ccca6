use frostwatch_sim::{Channel, Fault, MONITOR_WAREHOUSE, Offence};
use reqwest::Method;
use serde_json::json;

use crate::client::{Client, history, send, tagged};
use crate::{account, loader, minutes, start};

#[tokio::test]
async fn answers_are_dated_by_the_simulated_clock() {
    let client = Client::of(account()).await;
    let response = client
        .request(Method::POST, "/api/v2/statements")
        .json(&tagged("SELECT 1"))
        .send()
        .await
        .unwrap();
    assert_eq!(response.headers()["date"], "Mon, 02 Mar 2026 12:00:00 GMT");
    assert_eq!(
        response.json::<serde_json::Value>().await.unwrap()["createdOn"],
        start().as_millisecond()
    );
}

#[tokio::test]
async fn a_malformed_request_is_refused() {
    let client = Client::of(account()).await;
    for body in [
        json!({"statement": "SELECT 1", "role": "frostwatch"}),
        json!({"statement": "SELECT 1", "parameters": {"statement_timeout_in_seconds": 1}}),
        json!({"statement": "SELECT 1", "query_tag": "x"}),
    ] {
        assert_eq!(client.submit("", body).await.0, 400);
    }
    let url = client.sim.url() + "/api/v2/statements";
    assert_eq!(
        send(
            client
                .http
                .post(url)
                .bearer_auth("any")
                .json(&tagged("SELECT 1"))
        )
        .await
        .0,
        400
    );
    assert_eq!(
        send(
            client
                .request(Method::POST, "/api/v2/statements")
                .body("{}")
        )
        .await
        .0,
        415
    );
}

#[tokio::test]
async fn an_omitted_warehouse_is_the_default_and_a_misspelt_one_is_none() {
    let client = Client::of(account()).await;
    let sql = history("TASK_HISTORY", "");
    assert_eq!(
        client
            .submit("", json!({"statement": sql, "warehouse": "wh"}))
            .await
            .1["code"],
        "391920"
    );
    client.rows("SHOW TASKS IN ACCOUNT").await;
    client
        .rows("SELECT CURRENT_ROLE(), CURRENT_USER(), CURRENT_TIMESTAMP(), 1")
        .await;
    assert_eq!(
        client.column("SHOW WAREHOUSES", "state").await,
        ["SUSPENDED", "SUSPENDED"]
    );
    client.rows(&sql).await;
    assert_eq!(
        client.column("SHOW WAREHOUSES", "state").await,
        ["STARTED", "SUSPENDED"]
    );
    client
        .sim
        .with(|account| _ = account.set_default_warehouse(None));
    assert_eq!(client.error(&sql).await, "391920");
}

#[tokio::test]
async fn waking_an_x_small_every_quarter_hour_costs_1_6_credits_a_day_and_riding_along_nothing() {
    let mut account = account();
    account.keep_busy("WH", true);
    let client = Client::of(account).await;
    for quarter in 1..=96 {
        for warehouse in [MONITOR_WAREHOUSE, "WH"] {
            client
                .submit(
                    "",
                    json!({"statement": history("TASK_HISTORY", ""), "warehouse": warehouse}),
                )
                .await;
        }
        client.sim.advance_to(start() + minutes(15 * quarter));
    }
    let (own, added) = client.sim.with(|account| {
        (
            account.credits(MONITOR_WAREHOUSE),
            account.monitor_credits(),
        )
    });
    assert!(
        (1.599..1.62).contains(&own) && (own - added).abs() < 1e-6,
        "{own} {added}"
    );
}

#[tokio::test]
async fn a_resent_request_runs_once_only_with_retry() {
    let client = Client::of(account()).await;
    client
        .sim
        .faults(|faults| faults.next(1, Fault::LostAnswer));
    let mut seen = Vec::new();
    for query in ["?requestId=a", "?requestId=a&retry=true", "?requestId=a"] {
        let (status, _) = client.submit(query, tagged("SELECT 1")).await;
        seen.push((status, client.sim.with(|account| account.traffic().total())));
    }
    assert_eq!(seen, [(504, 1), (200, 1), (200, 2)]);
}

#[tokio::test]
async fn a_pending_statement_ends_or_is_cancelled() {
    let client = Client::of(account()).await;
    client.sim.faults(|faults| faults.next(2, Fault::Pending));
    for (cancel, statuses) in [(false, [202, 200]), (true, [422, 422])] {
        let (status, body) = client.run("SELECT 1").await;
        assert_eq!((status, &body["code"]), (202, &json!("333334")));
        let path = body["statementStatusUrl"].as_str().unwrap();
        if cancel {
            assert_eq!(
                send(client.request(Method::POST, &format!("{path}/cancel")))
                    .await
                    .0,
                200
            );
        }
        for status in statuses {
            assert_eq!(send(client.request(Method::GET, path)).await.0, status);
        }
    }
}

#[tokio::test]
async fn later_partitions_are_gzipped_and_can_be_lost_or_expire() {
    let mut account = account();
    account
        .set_partition_rows(5)
        .add_task(loader())
        .advance_by(minutes(61));
    let client = Client::of(account).await;
    assert_eq!(client.rows(&history("TASK_HISTORY", "")).await.len(), 13);
    client
        .sim
        .faults(|faults| faults.next(1, Fault::LostPartition));
    let (_, first) = client.run(&history("TASK_HISTORY", "")).await;
    assert_eq!(first["data"].as_array().unwrap().len(), 5);
    let fetch = || {
        send(client.request(
            Method::GET,
            &format!(
                "{}?partition=2",
                first["statementStatusUrl"].as_str().unwrap()
            ),
        ))
    };
    assert_eq!([fetch().await.0, fetch().await.0], [422, 200]);
    for _ in 0..512 {
        client.run("SELECT 1").await;
    }
    assert_eq!(fetch().await.0, 422);
}

#[tokio::test]
async fn faults_strike_in_order_and_then_end() {
    let client = Client::of(account()).await;
    client.sim.faults(|faults| {
        faults
            .next(1, Fault::Status(429))
            .next(1, Fault::Html(502))
            .next(1, Fault::CutBody)
    });
    for expected in [(429, true), (502, false), (200, false), (200, true)] {
        let (status, body) = client.run("SELECT 1").await;
        assert_eq!((status, body.is_object()), expected);
    }
    client
        .sim
        .faults(|faults| faults.share(0.5, &[Fault::Status(500)]));
    let mut failed = 0;
    for _ in 0..100 {
        failed += u32::from(client.run("SELECT 1").await.0 == 500);
    }
    assert!((30..70).contains(&failed));
    client.sim.faults(|faults| faults.outage(true));
    assert_eq!(client.run("SELECT 1").await.0, 503);
    client.sim.faults(|faults| faults.clear().refuse("TASKS"));
    assert_eq!(client.error("SHOW TASKS IN ACCOUNT").await, "003001");
}

#[tokio::test]
async fn a_request_hangs_until_the_faults_are_cleared() {
    let client = Client::of(account()).await;
    client.sim.faults(|faults| faults.next(1, Fault::Hang));
    let clear = async {
        while client.sim.with(|account| account.traffic().requests) == 0 {
            tokio::task::yield_now().await;
        }
        client.sim.faults(|faults| faults.clear());
    };
    assert_eq!(tokio::join!(client.run("SELECT 1"), clear).0.0, 504);
}

#[tokio::test]
async fn channel_status_needs_a_scoped_token_and_opening_a_channel_is_an_offence() {
    let mut account = account();
    account
        .add_channel(Channel::new("D.S.OUT", "web"))
        .reject_rows("D.S.OUT", "web", "bad")
        .advance_by(minutes(5));
    let client = Client::of(account).await;
    let text = async |request: reqwest::RequestBuilder| {
        request.send().await.unwrap().text().await.unwrap()
    };
    let host = text(client.request(Method::GET, "/v2/streaming/hostname")).await;
    let form = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
        ("scope", &host),
    ];
    let token = text(client.request(Method::POST, "/oauth/token").form(&form)).await;
    let pipe = "/v2/streaming/databases/D/schemas/S/pipes/OUT-STREAMING";
    let ask = |token: &str| {
        let request = client
            .anonymous(Method::POST, &format!("{pipe}:bulk-channel-status"))
            .bearer_auth(token);
        send(request.json(&json!({"channel_names": ["web", "WEB"]})))
    };
    assert_eq!(ask("any").await.0, 401);
    let statuses = ask(&token).await.1["channel_statuses"].take();
    assert_eq!(
        (
            statuses.as_object().unwrap().len(),
            &statuses["web"]["last_error_message"]
        ),
        (1, &json!("bad"))
    );
    assert_eq!(
        send(
            client
                .anonymous(Method::PUT, &format!("{pipe}/channels/web"))
                .bearer_auth(&token)
        )
        .await
        .0,
        403
    );
    assert!(client.sim.with(|account| {
        account
            .traffic()
            .offences
            .contains_key(&Offence::OpenedChannel)
    }));
}

#[tokio::test]
async fn a_person_can_suspend_a_task_by_hand() {
    let mut account = account();
    account.add_task(loader());
    let client = Client::of(account).await;
    for (sql, status) in [
        ("alter task d.s.load suspend;", 200),
        ("ALTER TASK D.S.NONE RESUME", 400),
        ("DROP X", 400),
        (
            "-- Neither runs.\nALTER TASK D.S.LOAD RESUME;\nALTER WAREHOUSE NONE SET MAX_CLUSTER_COUNT = 2;",
            400,
        ),
    ] {
        assert_eq!(
            send(client.anonymous(Method::POST, "/sim/sql").body(sql))
                .await
                .0,
            status
        );
    }
    assert_eq!(
        client
            .column("SHOW TASKS IN ACCOUNT", "last_suspended_reason")
            .await,
        ["USER_SUSPENDED"]
    );
}
