//! Many objects, many databases and slow statements.

use frostwatch_sim::{Account, Pipe, ROW_LIMIT, Size, Speed, Stream, Table, Task};

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, eventually, findings, minutes, monday};

fn sent(rig: &Rig, text: &str) -> u64 {
    rig.sim.with(|account| account.traffic().count(text))
}

fn daily_task(name: &str) -> Task {
    Task::new(name).schedule("24 HOURS")
}

#[tokio::test]
async fn configured_databases_share_one_statement_and_others_are_left_out() {
    let mut account = Account::new(1, monday());
    for database in ["A", "B", "C", "OTHER"] {
        account.add_task(daily_task(&format!("{database}.S.T")));
    }
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.account_keys += "databases = ['a', 'b', 'c']\n";
    rig.start().await;
    rig.sim.with(|account| _ = account.take_traffic());
    rig.run_for(minutes(10)).await;
    assert_eq!(sent(&rig, "SHOW TASKS"), 10);
    assert_eq!(rig.daemon().series("snowflake_task_info").await.len(), 3);
}

#[tokio::test]
async fn cut_answer_of_tasks_is_asked_again_only_from_its_last_database() {
    let mut account = Account::new(1, monday());
    for n in 0..ROW_LIMIT + 1000 {
        account.add_task(daily_task(&format!("D{:02}.S.T{n}", n / 550)));
    }
    account.add_table(Table::new("EMPTY.S.T"));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.account_keys.clear();
    rig.tables = "[thresholds]\nsuspend_grace = '0s'".to_owned();
    // The catalog's statement for each task is beside the point.
    rig.sim.faults(|faults| faults.time_out("SHOW PARAMETERS"));
    rig.start().await;
    rig.sim
        .with(|account| _ = account.suspend_task("D19.S.T10999").take_traffic());
    rig.run_for(minutes(1)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["T10999 task_suspended warning"]
    );
    assert_eq!(
        rig.daemon().series("snowflake_task_info").await.len(),
        ROW_LIMIT + 1000
    );
    assert_eq!(sent(&rig, "SHOW TASKS"), 3, "the account, D18 and D19");
}

#[tokio::test]
async fn show_that_times_out_is_split() {
    let mut account = pipeline(monday(), "5 MINUTE");
    account
        .fail_task(LOAD, ERROR)
        .advance_to(monday() + minutes(30));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.account_keys.clear();
    rig.sim.faults(|faults| {
        faults
            .time_out("TASKS IN ACCOUNT")
            .time_out("TASKS IN DATABASE")
    });
    let (code, status) = rig.check().await;
    assert_eq!(
        (code, findings(&status)),
        (2, vec!["LOAD task_suspended critical".to_owned()])
    );
}

#[tokio::test]
async fn healthy_pipes_take_turns_and_a_stopped_one_is_found_within_five_polls() {
    let mut account = Account::new(1, monday());
    account.add_table(Table::new("D.S.T"));
    for n in 0..450 {
        account.add_pipe(Pipe::new(&format!("D.S.P{n:03}"), "T"));
    }
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.account_keys.clear();
    rig.start().await;
    rig.sim
        .with(|account| _ = account.stop_pipe("D.S.P449", "PAUSED").take_traffic());
    rig.run_for(minutes(5)).await;
    assert_eq!(rig.daemon().findings().await, ["P449 pipe_stopped warning"]);
    assert_eq!(sent(&rig, "SYSTEM$PIPE_STATUS"), 5);
}

#[tokio::test]
async fn findings_do_not_wait_for_parameters_that_never_come() {
    let now = jiff::Timestamp::now();
    let mut account = Account::new(1, now - minutes(13 * 24 * 60 + 600));
    account.add_warehouse("ETL", Size::XSmall, 60);
    for n in 0..40 {
        account
            .add_table(Table::new(&format!("D.S.T{n}")))
            .add_stream(Stream::new(&format!("D.S.C{n}"), &format!("T{n}")));
    }
    account.advance_to(now - minutes(6));
    for n in 0..40 {
        let name = format!("D.S.L{n}");
        account
            .add_task(Task::new(&name).schedule("5 MINUTE").warehouse("ETL"))
            .fail_task(&name, ERROR);
    }
    account.advance_to(now);
    let mut rig = Rig::of(account, Speed::default()).await;
    rig.sim
        .faults(|faults| faults.slow("SHOW PARAMETERS", 600_000..=600_000));
    rig.start().await;
    rig.daemon().wait_until_ready().await;
    assert_eq!(rig.daemon().findings().await.len(), 80);
    assert!(rig.daemon().sum("frostwatch_estimated_credits_total").await < 0.02);
}

#[tokio::test]
async fn reload_reads_the_history_that_it_interrupted() {
    let now = jiff::Timestamp::now();
    let mut account = pipeline(now - minutes(6), "5 MINUTE");
    account.fail_task(LOAD, ERROR).advance_to(now);
    let mut rig = Rig::of(account, Speed::default()).await;
    rig.tables = "[poll]\nhistory = '6d'".to_owned();
    rig.sim
        .faults(|faults| faults.slow("TASK_HISTORY", 600_000..=600_000));
    rig.start().await;
    eventually("history is being read", async || {
        sent(&rig, "DYNAMIC_TABLE_REFRESH_HISTORY") > 0
    })
    .await;
    rig.sim.faults(|faults| faults.clear());
    rig.daemon().signal("HUP");
    eventually("the failure shows", async || {
        !rig.daemon().findings().await.is_empty()
    })
    .await;
}
