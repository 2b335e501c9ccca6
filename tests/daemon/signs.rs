//! Failures that are found between the timed reads of history.

use frostwatch_sim::{Account, DynamicTable, Speed, Table, Task};

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, minutes, monday};

/// Ends a minute after a timed read, so that the next is 14 minutes away.
async fn run_past_a_timed_read(rig: &Rig, at_least: i64) {
    let minute = rig.sim.now().as_second() / 60 + at_least;
    let to_go = at_least + (1 - minute).rem_euclid(15);
    rig.run_for(minutes(to_go)).await;
}

async fn event_table_state(rig: &Rig) -> String {
    let mut states = rig.daemon().series("frostwatch_event_table").await;
    states.retain(|(_, value)| *value == 1.0);
    states[0].0["state"].clone()
}

async fn history_reads_in_an_hour(rig: &Rig) -> u64 {
    rig.sim.with(|account| account.take_traffic());
    rig.run_for(minutes(60)).await;
    let traffic = rig.sim.with(|account| account.take_traffic());
    traffic.count("DYNAMIC_TABLE_GRAPH_HISTORY")
}

#[tokio::test]
async fn missing_effects_are_read_at_once_also_after_a_restart() {
    let mut account = pipeline(monday(), "5 MINUTE");
    account
        .add_table(Table::new("D.S.COPY"))
        .add_task(Task::new("D.S.CHILD").after(LOAD).writes("COPY"))
        .add_dynamic_table(
            DynamicTable::new("D.S.TOTALS", "ETL")
                .reads("RAW")
                .target_lag(minutes(5)),
        );
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    run_past_a_timed_read(&rig, 45).await;
    rig.start().await;
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    let coverage = "for 2 of 2 started tasks and 1 of 1 active dynamic table.";
    assert!(doctor.contains(coverage), "{doctor}");
    assert!(doctor.contains("LOG_EVENT_LEVEL = ERROR"), "{doctor}");

    rig.sim.with(|account| {
        account
            .fail_task("D.S.CHILD", ERROR)
            .fail_dynamic_table("D.S.TOTALS", ERROR);
    });
    rig.run_for(minutes(8)).await;
    let findings = rig.daemon().findings().await.join("; ");
    assert!(
        findings.contains("CHILD task_failing")
            && findings.contains("TOTALS dynamic_table_failing"),
        "{findings}"
    );
    let daemon = rig.daemon();
    assert_eq!(daemon.sum("frostwatch_failures_found_total").await, 2.0);
    assert!(daemon.sum("frostwatch_failure_delay_seconds_total").await < 2.0 * 120.0);
    assert_eq!(daemon.sum("frostwatch_empty_early_reads_total").await, 0.0);
    rig.assert_no_offences();
}

#[tokio::test]
async fn event_table_slows_timed_reads_until_it_misses_a_failure() {
    let mut account = Account::new(1, monday());
    account
        .add_event_table(Table::new("OPS.LOGS.EVENTS"))
        .record_failures(true)
        .add_task(Task::new(LOAD).schedule("5 MINUTE"));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    run_past_a_timed_read(&rig, 1).await;
    assert_eq!(event_table_state(&rig).await, "unproven");

    rig.sim.with(|it| _ = it.fail_next_runs(LOAD, 1, ERROR));
    rig.run_for(minutes(6)).await;
    assert_eq!(rig.daemon().sum("frostwatch_early_reads_total").await, 1.0);
    assert_eq!(event_table_state(&rig).await, "trusted");
    assert_eq!(history_reads_in_an_hour(&rig).await, 2);

    (rig.sim).with(|it| _ = it.lose_events(true).fail_next_runs(LOAD, 1, ERROR));
    rig.run_for(minutes(40)).await;
    assert!(
        rig.daemon()
            .log()
            .contains("did not change after a failure")
    );
    rig.start().await;
    assert_eq!(event_table_state(&rig).await, "unreliable");
    assert_eq!(history_reads_in_an_hour(&rig).await, 4);
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    assert!(doctor.contains("when D.S.LOAD failed"), "{doctor}");
}

#[tokio::test]
async fn outage_that_reaches_one_task_after_another_takes_four_early_reads() {
    let mut account = Account::new(1, monday() - minutes(120));
    account.add_warehouse("ETL", frostwatch_sim::Size::XSmall, 60);
    for minute in 0..15 {
        let task = Task::new(&format!("D.S.T{minute}"))
            .schedule(&format!("USING CRON {minute}-59/15 * * * * UTC"))
            .writes(&format!("OUT{minute}"));
        account
            .add_table(Table::new(&format!("D.S.OUT{minute}")))
            .add_task(task.warehouse("ETL"));
    }
    account.advance_to(monday());
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    run_past_a_timed_read(&rig, 70).await;
    rig.sim.with(|account| {
        (0..15).for_each(|number| _ = account.fail_task(&format!("D.S.T{number}"), ERROR))
    });
    rig.run_for(minutes(30)).await;
    assert_eq!(rig.daemon().sum("frostwatch_early_reads_total").await, 4.0);
}
