//! With nothing set, nothing is lost or leaked, and Frostwatch's own failures are told.

use std::collections::BTreeMap;
use std::fs;

use frostwatch_sim::{Speed, Task};

use crate::accounts::{ERROR, LOAD, MASKED_ERROR, freshness, pipeline};
use crate::pager::Receiver;
use crate::prometheus::free_address;
use crate::rig::{Rig, eventually, minutes, monday};

async fn rig() -> Rig {
    Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await
}

#[tokio::test]
async fn whole_error_is_only_for_a_local_request() {
    let mut rig = rig().await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.start().await;
    rig.run_for(minutes(20)).await;
    let id = rig.daemon().status().await["incidents"][0]["id"].clone();
    let incident = format!("/incident?id={}", id.as_str().unwrap());
    let label = rig.daemon().status().await["incidents"][0]["account"].clone();
    let object = format!(
        "/object?account={}&kind=task&database=D&schema=S&name=LOAD",
        label.as_str().unwrap()
    );
    let http = frostwatch_sim::loopback_client().build().unwrap();
    for path in [
        "/",
        &incident,
        &object,
        "/api/v1/status",
        "/api/v1/incidents",
        "/api/v1/gate?name=D.S.LOAD",
    ] {
        assert!(rig.daemon().get(path).await.contains("n/a"), "{path}");
        let request = http.get(format!("http://{}{path}", rig.daemon().address));
        let forwarded = request.header("X-Forwarded-For", "192.0.2.1").send().await;
        let page = forwarded.unwrap().text().await.unwrap();
        assert!(
            !page.contains("n/a") && page.contains("is not recognized"),
            "{path}: {page}"
        );
    }
    let metrics = rig.daemon().get("/metrics").await;
    assert!(metrics.contains(MASKED_ERROR) && !metrics.contains(ERROR));
}

#[tokio::test]
async fn error_of_a_freshness_check_is_masked_and_still_says_what_is_wrong() {
    let mut rig = rig().await;
    rig.tables = freshness("D.S.ORDERS", "20m", "40m").replace("loaded_at", "secret_at");
    rig.start().await;
    rig.run_for(minutes(20)).await;
    let metrics = rig.daemon().get("/metrics").await;
    assert!(
        metrics.contains("nvalid identifier 'SECRET_AT'"),
        "{metrics}"
    );
    let path = "/object?account=prod&kind=table&database=D&schema=S&name=ORDERS";
    assert!(
        rig.daemon()
            .get(path)
            .await
            .contains("SQL compilation error")
    );
    let request = rig
        .daemon()
        .http
        .get(format!("http://{}{path}", rig.daemon().address));
    let forwarded = request.header("X-Forwarded-For", "192.0.2.1").send().await;
    let page = forwarded.unwrap().text().await.unwrap();
    assert!(
        page.contains("SECRET_AT") && !page.contains("SQL compilation error"),
        "{page}"
    );
}

#[tokio::test]
async fn failed_save_is_an_incident_until_a_retry_works() {
    let mut rig = rig().await;
    rig.start().await;
    rig.run_for(minutes(2)).await;
    let state = rig.folder.path().join("state");
    fs::remove_dir_all(&state).unwrap();
    fs::write(&state, "").unwrap();
    rig.run_for(minutes(20)).await;
    let status = rig.daemon().status().await;
    assert_eq!(
        status["incidents"][0]["findings"][0]["signal"],
        "state_not_saved"
    );
    fs::remove_file(&state).unwrap();
    rig.run_for(minutes(3)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn heartbeat_follows_good_polls_and_a_failing_push_is_an_incident() {
    let (mut rig, switch) = (rig().await, Receiver::start().await);
    rig.top += &format!("heartbeat_url = \"{}beat\"\n", switch.url);
    rig.tables = format!(
        "[alertmanager]\nurls = [\"http://{}\"]\nresend = \"1s\"",
        free_address()
    );
    rig.start().await;
    for count in 1..=2 {
        rig.run_for(minutes(1)).await;
        eventually("it is called", async || {
            switch.bodies("/beat").len() >= count
        })
        .await;
    }
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    eventually("the push is reported", async || {
        rig.run_for(minutes(1)).await;
        rig.daemon().get("/").await.contains("takes no alerts")
    })
    .await;
    let beats = switch.bodies("/beat").len();
    rig.run_for(minutes(3)).await;
    assert_eq!(switch.bodies("/beat").len(), beats);
}

#[tokio::test]
async fn state_is_kept_with_no_setting_and_across_edits_of_databases() {
    let mut account = pipeline(monday() - minutes(120), "1 MINUTE");
    account
        .add_task(
            Task::new("OTHER.S.HOURLY")
                .schedule("60 MINUTE")
                .warehouse("ETL"),
        )
        .fail_task("OTHER.S.HOURLY", ERROR)
        .advance_to(monday() + minutes(10))
        .fail_task(LOAD, ERROR);
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.top.clear();
    let keys = rig.account_keys.clone();
    let mut incidents_in = async |databases: &str| {
        rig.account_keys = format!("{keys}databases = [{databases}]\n");
        rig.start().await;
        rig.run_for(minutes(12)).await;
        let status = rig.daemon().status().await;
        let incidents = status["incidents"].as_array().unwrap().iter();
        BTreeMap::from_iter(
            incidents.map(|it| (it["name"].as_str().unwrap().to_owned(), it["id"].clone())),
        )
    };
    let before = incidents_in("'D'").await;
    let after = incidents_in("'D', 'OTHER'").await;
    assert_eq!(Vec::from_iter(before.keys()), ["LOAD"]);
    // HOURLY last failed before its database was added.
    assert_eq!(Vec::from_iter(after.keys()), ["HOURLY", "LOAD"]);
    assert_eq!(after["LOAD"], before["LOAD"]);
}
