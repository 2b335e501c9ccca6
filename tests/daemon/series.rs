//! Between reads of history, its series still follow the objects and the settings.

use frostwatch_sim::{DynamicTable, Speed};

use crate::accounts::{LOAD, pipeline};
use crate::rig::{Rig, eventually, minutes, monday};

const TABLE: &str = "D.S.TOTALS";

/// It has read history, and will not again for seven minutes.
async fn started() -> Rig {
    let mut account = pipeline(monday() - minutes(30), "1 MINUTE");
    account.add_dynamic_table(
        DynamicTable::new(TABLE, "ETL")
            .reads("ORDERS")
            .target_lag(minutes(5)),
    );
    account.advance_to(monday());
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    rig.run_for(minutes(1)).await;
    assert_eq!(are_counted(&rig).await, [true, true]);
    rig
}

async fn are_counted(rig: &Rig) -> [bool; 2] {
    let page = rig.daemon().get("/metrics").await;
    [
        "snowflake_task_runs_total{",
        "snowflake_dynamic_table_refreshes_total{",
    ]
    .map(|series| page.contains(series))
}

#[tokio::test]
async fn dropped_object_loses_its_counters_at_the_next_state_poll() {
    let rig = started().await;
    for (dropped, counted) in [(LOAD, [false, true]), (TABLE, [false, false])] {
        rig.sim.with(|account| _ = account.drop(dropped));
        rig.run_for(minutes(1)).await;
        assert_eq!(are_counted(&rig).await, counted);
    }
}

#[tokio::test]
async fn reload_hides_counters_at_once() {
    let mut rig = started().await;
    rig.tables = "[[objects]]\nmatch = \"*\"\nmetrics = false".to_owned();
    rig.configure();
    rig.daemon().signal("HUP");
    eventually("the counters are gone", async || {
        are_counted(&rig).await == [false, false]
    })
    .await;
}
