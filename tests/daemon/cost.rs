//! What a simulated day costs.

use frostwatch_sim::{MONITOR_WAREHOUSE, Size, Speed};

use crate::accounts::{ERROR, LOAD, freshness, pipeline};
use crate::rig::{Rig, minutes, monday};

const DAY: i64 = 24 * 60;

async fn rig() -> Rig {
    let mut rig = Rig::of(pipeline(monday(), "5 MINUTE"), Speed::Manual).await;
    rig.tables = freshness("D.S.ORDERS", "1h", "6h");
    rig
}

fn billed(rig: &Rig) -> f64 {
    rig.sim.with(|account| account.monitor_credits())
}

fn history_reads(rig: &Rig) -> u64 {
    rig.sim
        .with(|account| account.traffic().count("DYNAMIC_TABLE_GRAPH_HISTORY"))
}

async fn assert_estimate_is_close(rig: &Rig) {
    let (billed, estimate) = (
        billed(rig),
        rig.daemon().sum("frostwatch_estimated_credits_total").await,
    );
    println!(
        "billed {billed:.3}, estimated {estimate:.3}, {} reads",
        history_reads(rig)
    );
    assert!(
        (estimate / billed - 1.0).abs() < 0.1,
        "estimated {estimate}, billed {billed}"
    );
}

#[tokio::test]
async fn day_on_an_x_small_costs_under_two_credits_with_no_poll_held_back() {
    let mut rig = rig().await;
    rig.start().await;
    rig.run_for(minutes(DAY)).await;
    assert!(billed(&rig) <= 2.0, "{}", billed(&rig));
    assert_eq!(history_reads(&rig), 1 + 96);
    assert_estimate_is_close(&rig).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn warehouse_that_idles_a_minute_is_woken_every_twenty_minutes() {
    let mut rig = rig().await;
    rig.sim
        .with(|account| _ = account.add_warehouse(MONITOR_WAREHOUSE, Size::XSmall, 60));
    rig.start().await;
    rig.run_for(minutes(120)).await;
    assert_eq!(history_reads(&rig), 1 + 6);
    assert_estimate_is_close(&rig).await;
}

#[tokio::test]
async fn refused_ride_falls_back_to_the_own_warehouse() {
    let mut rig = rig().await;
    rig.account_keys += "ride_along = [\"bi\"]\n";
    rig.sim.with(|account| {
        account
            .add_warehouse("BI", Size::Medium, 600)
            .keep_busy("BI", true)
            .deny_warehouse("BI");
        account
            .fail_next_runs(LOAD, 2, ERROR)
            .advance_to(monday() + minutes(6));
    });
    assert_eq!(
        crate::rig::findings(&rig.check().await.1),
        ["LOAD task_failing critical"]
    );
    rig.start().await;
    assert_eq!(
        rig.daemon().findings().await,
        ["LOAD task_failing critical"]
    );
    rig.run_for(minutes(30)).await;
    assert_eq!(rig.daemon().findings().await, [""; 0]);
}

#[tokio::test]
async fn day_with_no_warehouse_costs_nothing() {
    let mut rig = rig().await;
    rig.account_keys.clear();
    rig.start().await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.run_for(minutes(DAY)).await;
    assert_eq!(
        (
            billed(&rig),
            rig.sim.with(|account| account.traffic().on_warehouse.len())
        ),
        (0.0, 0)
    );
    assert_eq!(
        rig.daemon().findings().await,
        ["LOAD task_suspended critical"]
    );
}

#[tokio::test]
async fn day_on_a_medium_that_idles_stays_within_the_budget_and_says_so() {
    let mut rig = rig().await;
    rig.sim
        .with(|account| _ = account.add_warehouse(MONITOR_WAREHOUSE, Size::Medium, 600));
    rig.start().await;
    rig.run_for(minutes(DAY)).await;
    assert!(billed(&rig) <= 2.0, "{}", billed(&rig));
    assert!(history_reads(&rig) >= 2);
    assert_estimate_is_close(&rig).await;
    assert_eq!(rig.daemon().findings().await, ["budget_exhausted warning"]);
}

#[tokio::test]
async fn crash_loop_spends_no_more() {
    let mut rig = rig().await;
    for _ in 0..30 {
        rig.start().await;
        rig.run_for(minutes(1)).await;
    }
    assert_eq!(history_reads(&rig), 1 + 2);
    assert_estimate_is_close(&rig).await;
}

#[tokio::test]
async fn rides_a_busy_warehouse_every_minute_and_never_an_idle_one() {
    let mut rig = rig().await;
    rig.account_keys += "ride_along = [\"bi\"]\n";
    rig.sim.with(|account| {
        _ = account
            .add_warehouse("BI", Size::Medium, 600)
            .keep_busy("BI", true)
    });
    rig.start().await;
    rig.run_for(minutes(60)).await;
    assert_eq!((history_reads(&rig), billed(&rig)), (61, 0.0));

    rig.sim
        .with(|account| _ = account.keep_busy("BI", false).take_traffic());
    rig.run_for(minutes(60)).await;
    let used = rig
        .sim
        .with(|account| Vec::from_iter(account.traffic().on_warehouse.keys().cloned()));
    assert_eq!(
        (used, history_reads(&rig)),
        (vec![MONITOR_WAREHOUSE.to_owned()], 4)
    );
}

#[tokio::test]
async fn suspicion_buys_a_look_so_the_first_page_has_the_error() {
    let mut rig = rig().await;
    rig.tables = "[poll]\nhistory = \"6h\"".to_owned();
    rig.start().await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    for _ in 0..20 {
        rig.run_for(minutes(1)).await;
        if let Some(finding) = rig.daemon().status().await["findings"].get(0) {
            assert!(
                finding["message"].as_str().unwrap().contains(ERROR),
                "{finding}"
            );
        }
    }
    assert_eq!(
        rig.daemon().findings().await,
        ["LOAD task_suspended critical"]
    );
    assert_eq!(history_reads(&rig), 2);
}
