//! Failures that Snowflake does not spell as such.

use frostwatch_sim::{DynamicTable, Pipe, Speed};
use jiff::Timestamp;

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, findings, minutes};

#[tokio::test]
async fn cancelled_work_a_deaf_pipe_and_a_failed_input_each_alert_once() {
    let now = Timestamp::now();
    let mut account = pipeline(now - minutes(12), "1 MINUTE");
    let table = |name, input| {
        DynamicTable::new(name, "ETL")
            .reads(input)
            .target_lag(minutes(10))
    };
    account
        .add_pipe(Pipe::new("D.S.FILES", "RAW"))
        .add_dynamic_table(table("D.S.CANCELLED", "RAW").target_lag(minutes(1)))
        .add_dynamic_table(table("D.S.TOP", "RAW"))
        .add_dynamic_table(table("D.S.BELOW", "TOP"))
        .cancel_next_runs(LOAD, u32::MAX)
        .cancel_refreshes("D.S.CANCELLED")
        .break_pipe_queue("D.S.FILES", "The queue refused the request.")
        .fail_dynamic_table("D.S.TOP", ERROR)
        .spell_upstream_failure_as_failed("D.S.BELOW")
        .advance_to(now);
    let (_, status) = Rig::of(account, Speed::default()).await.check().await;
    let found = findings(&status);
    let has = |start: &str| found.iter().any(|line| line.starts_with(start));
    assert!(has("LOAD task_failing critical"), "{found:?}");
    assert!(has("CANCELLED dynamic_table_failing critical"), "{found:?}");
    assert!(has("FILES pipe_stopped critical"), "{found:?}");
    let below = found
        .iter()
        .find(|line| line.starts_with("BELOW dynamic_table_failing"));
    assert!(below.is_some_and(|line| line.ends_with("TOP")), "{found:?}");
}
