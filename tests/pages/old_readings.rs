//! What was read a while ago never passes for the present.

use frostwatch_sim::{Fault, Speed};
use jiff::Timestamp;

use crate::browser::Browser;
use crate::rig::{Rig, eventually, minutes};
use crate::site::{assert_says, object, small, small_account};

const BADGE: &str = ".heading .badge";

#[tokio::test]
async fn nothing_claims_to_see_while_logins_are_refused_and_a_restart_keeps_the_objects() {
    let (mut rig, browser) = small().await;
    rig.start().await;
    rig.sim
        .with(|account| _ = account.suspend_task("D.S.LOAD_US"));
    rig.run_for(minutes(35)).await;
    let table = object("table", "D.S.ORDERS");
    assert_eq!(browser.read(&rig, &table, BADGE).await, "✓ healthy");
    let objects = browser.read(&rig, "/?objects=1", "#objects .name").await;

    rig.sim.faults(|faults| faults.expire_credentials(true));
    rig.run_for(minutes(80)).await;
    for _ in ["before a restart", "after it"] {
        let status = rig.daemon().status().await;
        let collectors = status["collectors"].as_array().unwrap();
        assert!(
            collectors.iter().all(|it| it["status"] != "ok"),
            "{collectors:?}"
        );
        assert_eq!(rig.daemon().sum("frostwatch_collector_success").await, 0.0);

        assert_eq!(
            browser
                .read(&rig, "/?objects=1&findings=1", "#objects .name")
                .await,
            objects
        );
        assert_eq!(
            browser.read_here(".badge.healthy, .state.healthy").await,
            ""
        );
        assert_says(
            &browser.read_here(".banner").await,
            &["Nothing has been read from Snowflake for 1 hour"],
        );
        assert_says(
            &browser.read_here("#collectors").await,
            &["stale", "Last read 1 hour"],
        );
        assert_says(
            &browser
                .read_here("#findings article:has([href*=LOAD_US]) .meta")
                .await,
            &["first seen 1 hour"],
        );
        for path in [&table, &object("task", "D.S.LOAD_EU")] {
            assert_eq!(browser.read(&rig, path, BADGE).await, "? unknown");
            assert_says(
                &browser.read_here("#doubt").await,
                &["Snowflake does not answer", " ago"],
            );
        }
        rig.start().await;
    }

    rig.sim.faults(|faults| faults.expire_credentials(false));
    rig.run_for(minutes(20)).await;
    assert_eq!(
        browser.read(&rig, "/?objects=1", "#objects .name").await,
        objects
    );
    assert_eq!(browser.read(&rig, &table, ".banner, #doubt").await, "");
}

#[tokio::test]
async fn reading_that_the_budget_holds_back_is_unknown_with_its_age() {
    let (mut rig, browser) = small().await;
    rig.account_keys += "daily_credit_budget = 0.03\n";
    rig.start().await;
    let table = object("table", "D.S.ORDERS");
    assert_eq!(browser.read(&rig, &table, BADGE).await, "✓ healthy");
    rig.run_for(minutes(125)).await;
    assert_eq!(browser.read(&rig, &table, BADGE).await, "? unknown");
    assert_says(
        &browser.read_here("#doubt").await,
        &["Its freshness was last read 2 hours"],
    );
    assert_says(&browser.read_here(".chart").await, &["Not known"]);
}

#[tokio::test]
async fn with_no_warehouse_a_pipe_or_task_that_may_be_failing_is_unknown() {
    let (mut rig, browser) = small().await;
    (rig.account_keys, rig.tables) = Default::default();
    rig.sim
        .with(|account| _ = account.fail_loads("D.S.FILES", "Bad JSON"));
    rig.start().await;
    for path in [object("pipe", "D.S.FILES"), object("task", "D.S.LOAD_EU")] {
        assert_eq!(browser.read(&rig, &path, BADGE).await, "? unknown");
        assert_says(&browser.read_here("#doubt").await, &["without a warehouse"]);
    }
}

#[tokio::test]
async fn hang_raises_a_banner_before_any_statement_times_out() {
    let (mut rig, browser) = tokio::join!(
        Rig::of(small_account(Timestamp::now()), Speed::default()),
        Browser::start()
    );
    rig.tables = "[poll]\nstate = \"1s\"".to_owned();
    rig.start().await;
    rig.daemon().wait_until_ready().await;
    eventually("all is seen", async || {
        browser.read(&rig, "/", ".banner").await.is_empty()
    })
    .await;
    rig.sim.faults(|faults| faults.share(1.0, &[Fault::Hang]));
    eventually("a banner shows", async || {
        browser
            .read(&rig, "/", ".banner")
            .await
            .contains("Nothing has been read")
    })
    .await;
    assert_says(
        &browser.read_here("h1").await,
        &["Not everything can be seen"],
    );
    assert_eq!(
        browser
            .read_here(".collectors .healthy, .collectors .critical")
            .await,
        ""
    );
}
