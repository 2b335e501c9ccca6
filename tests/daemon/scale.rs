//! More rows than one answer holds.

use frostwatch_sim::{Account, DynamicTable, ROW_LIMIT, Size, Speed, Stream, Table, Task};
use jiff::Timestamp;

use crate::accounts::ERROR;
use crate::rig::{Rig, findings, minutes, monday};

#[tokio::test]
async fn show_splits_pages_remembers_and_survives_a_dropped_database() {
    let mut account = Account::new(1, monday());
    for (schema, count) in [
        ("A.BIG", ROW_LIMIT + 5),
        ("A.SMALL", 3),
        ("B.SMALL", 3),
        ("C.SMALL", 3),
    ] {
        account.add_table(Table::new(&format!("{schema}.T")));
        (0..count)
            .for_each(|n| _ = account.add_stream(Stream::new(&format!("{schema}.S{n:05}"), "T")));
    }
    account.invalidate_stream("A.BIG.S10004", "Base table is dropped");
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.account_keys.clear();
    rig.start().await;
    assert_eq!(
        rig.daemon().series("snowflake_stream_stale").await.len(),
        ROW_LIMIT + 14
    );

    rig.sim.with(|account| {
        _ = account
            .before_statement("STREAMS IN DATABASE \"C\"", |account| _ = account.drop("C"))
            .take_traffic()
    });
    rig.run_for(minutes(1)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["S10004 stream_invalid critical"]
    );
    assert_eq!(
        rig.daemon().series("snowflake_stream_stale").await.len(),
        ROW_LIMIT + 11
    );
    assert!(
        rig.daemon()
            .series("frostwatch_collector_success")
            .await
            .iter()
            .all(|(_, value)| *value == 1.0)
    );
    let sent = rig.sim.with(|account| account.traffic().recent.clone());
    assert!(
        !sent
            .iter()
            .any(|sql| sql.contains("STREAMS IN ACCOUNT")
                || sql.contains("STREAMS IN DATABASE \"A\"")),
        "{sent:?}"
    );
}

#[tokio::test]
async fn instant_with_more_runs_than_one_answer_is_counted_whole() {
    let mut account = Account::new(1, monday());
    account.add_warehouse("ETL", Size::XSmall, 60);
    for n in 0..ROW_LIMIT + 500 {
        account.add_task(
            Task::new(&format!("D.S{}.T{n}", n % 2))
                .schedule("USING CRON 10,12 * * * * UTC")
                .warehouse("ETL"),
        );
    }
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = "[poll]\nstate = \"15m\"".to_owned();
    rig.start().await;
    rig.run_for(minutes(8)).await;
    assert_eq!(
        rig.daemon().sum("snowflake_task_runs_total").await,
        2.0 * (ROW_LIMIT + 500) as f64
    );
}

#[tokio::test]
async fn more_refreshes_than_one_answer_are_counted_whole() {
    let mut account = Account::new(1, monday() - minutes(120));
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_table(Table::new("D.S.RAW").fed_every(minutes(3)));
    for n in 0..150 {
        account.add_dynamic_table(
            DynamicTable::new(&format!("D.S.T{n}"), "ETL")
                .reads("RAW")
                .target_lag(minutes(1)),
        );
    }
    account.advance_to(monday());
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    let truth: u64 = rig
        .sim
        .with(|account| account.refresh_counts(..).values().sum());
    assert!(truth > 2 * ROW_LIMIT as u64);
    assert_eq!(
        rig.daemon()
            .sum("snowflake_dynamic_table_refreshes_total")
            .await,
        truth as f64
    );
}

#[tokio::test]
async fn bounded_first_read_finds_an_old_failure_and_not_one_that_was_repaired() {
    let (now, day) = (Timestamp::now(), minutes(24 * 60));
    let mut account = Account::new(1, now - day * 11);
    let every = |name: &str, hours: u32| {
        Task::new(name)
            .schedule(&format!("{hours} HOURS"))
            .warehouse("ETL")
    };
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_task(every("D.S.WEEKLY", 6 * 24))
        .fail_task("D.S.WEEKLY", ERROR);
    account
        .advance_to(now - day * 6)
        .add_task(every("D.S.REPAIRED", 50))
        .fail_next_runs("D.S.REPAIRED", 1, ERROR);
    account.advance_to(now - minutes(600));
    for n in 0..200 {
        account.add_task(
            Task::new(&format!("D.S.T{n}"))
                .schedule("1 MINUTE")
                .warehouse("ETL"),
        );
    }
    account.advance_to(now);
    let mut rig = Rig::of(account, Speed::default()).await;
    let (code, status) = rig.check().await;
    assert_eq!(
        (code, findings(&status)),
        (2, vec!["WEEKLY task_failing critical".to_owned()])
    );
    assert!(
        rig.sim
            .with(|account| account.take_traffic().count("TASK_HISTORY"))
            < 10
    );

    rig.sim
        .with(|account| _ = account.add_table(Table::new("QUIET.S.T")));
    rig.account_keys += "databases = [\"quiet\"]\n";
    assert_eq!(rig.check().await.0, 0);
    assert!(
        rig.sim
            .with(|account| account.traffic().count("TASK_HISTORY"))
            < 10
    );
}
