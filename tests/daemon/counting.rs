//! Random accounts, faults and crashes: the counters still equal the simulator's own truth.

use std::collections::BTreeMap;

use frostwatch_sim::{Account, DynamicTable, Fault, Size, Speed, Stream, Table, Task};
use jiff::SignedDuration;

use crate::accounts::ERROR;
use crate::rig::{Rig, minutes, monday};

const FAULTS: [Fault; 9] = [
    Fault::Status(429),
    Fault::Status(503),
    Fault::Status(408),
    Fault::Html(403),
    Fault::Html(502),
    Fault::LostAnswer,
    Fault::CutBody,
    Fault::LostPartition,
    Fault::Pending,
];

/// Gives the account, and how many pipelines it has.
fn random_account(random: &mut fastrand::Rng) -> (Account, usize) {
    let mut account = Account::new(random.u64(..), monday() - minutes(random.i64(0..180)));
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .set_partition_rows(random.usize(5..50));
    let count = random.usize(3..9);
    for n in 0..count {
        let schedule = [
            "30 SECONDS",
            "2 MINUTE",
            "7 MINUTE",
            "USING CRON */5 * * * * UTC",
        ][random.usize(..4)];
        let mut seconds = |most: i64| SignedDuration::from_secs(random.i64(1..most));
        let root = Task::new(&format!("D.S.ROOT{n}"))
            .schedule(schedule)
            .warehouse("ETL")
            .takes(seconds(90));
        let child = Task::new(&format!("D.S.CHILD{n}"))
            .after(&format!("ROOT{n}"))
            .warehouse("ETL")
            .takes(seconds(1500));
        let first = DynamicTable::new(&format!("D.S.FIRST{n}"), "ETL")
            .reads(&format!("RAW{n}"))
            .takes(seconds(900));
        account
            .add_table(Table::new(&format!("D.S.RAW{n}")).fed_every(seconds(900)))
            .add_table(Table::new(&format!("D.S.OUT{n}")))
            .add_stream(Stream::new(&format!("D.S.CHANGES{n}"), &format!("RAW{n}")))
            .add_task(
                root.consumes(&format!("CHANGES{n}"))
                    .writes(&format!("OUT{n}"))
                    .retries(random.u8(..3)),
            )
            .add_task(child)
            .add_dynamic_table(first.target_lag(minutes(random.i64(1..20))))
            .add_dynamic_table(
                DynamicTable::new(&format!("D.S.SECOND{n}"), "ETL")
                    .reads(&format!("FIRST{n}"))
                    .target_lag(minutes(20)),
            );
    }
    account.advance_to(monday());
    (account, count)
}

async fn disturb(rig: &mut Rig, random: &mut fastrand::Rng, pipelines: usize) {
    let n = random.usize(..pipelines);
    let (task, table) = (
        format!("D.S.{}{n}", ["ROOT", "CHILD"][random.usize(..2)]),
        format!("D.S.FIRST{n}"),
    );
    match random.u8(..10) {
        0 => rig.sim.with(|account| _ = account.fail_task(&task, ERROR)),
        1 => rig.sim.with(|account| _ = account.hang_task(&task)),
        2 => rig
            .sim
            .with(|account| _ = account.fail_dynamic_table(&table, ERROR)),
        3 => rig.sim.with(|account| {
            _ = account
                .repair_task(&task)
                .resume_task(&task)
                .repair_dynamic_table(&table)
                .resume_dynamic_table(&table)
        }),
        4 => rig
            .sim
            .faults(|faults| faults.share(random.f64() / 2.0, &FAULTS)),
        5 => rig.sim.faults(|faults| faults.outage(true)),
        6 => rig.sim.faults(|faults| faults.clear()),
        7 => {
            // The crash comes somewhere inside a poll that reads history.
            let boundary = (rig.sim.now().as_second() / 900 + 1) * 900;
            rig.sim
                .advance_to(jiff::Timestamp::from_second(boundary).expect("a time"));
            tokio::time::sleep(std::time::Duration::from_millis(random.u64(..30))).await;
            rig.start().await;
        }
        _ => {
            rig.kill();
            rig.sim
                .advance_to(rig.sim.now() + minutes(random.i64(0..50)));
            rig.start().await;
        }
    }
}

async fn counters(rig: &Rig, metric: &str) -> BTreeMap<String, u64> {
    let series = rig
        .daemon()
        .series(metric)
        .await
        .into_iter()
        .filter(|(_, count)| *count > 0.0);
    let key = |labels: BTreeMap<String, String>| {
        let action = labels
            .get("action")
            .filter(|action| *action != "unknown")
            .cloned()
            .unwrap_or_default();
        format!("D.S.{} {} {action}", labels["name"], labels["state"]).to_uppercase()
    };
    series
        .map(|(labels, count)| (key(labels), count as u64))
        .collect()
}

#[tokio::test]
async fn counters_equal_the_truth_through_faults_and_crashes() {
    for seed in 0..10 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (account, pipelines) = random_account(random);
        let mut rig = Rig::of(account, Speed::Manual).await;
        rig.start().await;
        for _ in 0..16 {
            disturb(&mut rig, random, pipelines).await;
            rig.run_for(minutes(random.i64(1..25))).await;
        }
        rig.sim.faults(|faults| faults.clear());
        rig.run_for(SignedDuration::from_secs(
            1800 - rig.sim.now().as_second() % 900,
        ))
        .await;

        let (runs, refreshes) = rig
            .sim
            .with(|account| (account.run_counts(..), account.refresh_counts(..)));
        let runs: BTreeMap<_, _> = runs
            .into_iter()
            .map(|((name, state), count)| (format!("{name} {state} "), count))
            .collect();
        let refreshes = refreshes
            .into_iter()
            .map(|((name, state, action), count)| (format!("{name} {state} {action}"), count));
        assert!(runs.values().sum::<u64>() > 20, "seed {seed}");
        assert_eq!(
            counters(&rig, "snowflake_task_runs_total").await,
            runs,
            "seed {seed}"
        );
        assert_eq!(
            counters(&rig, "snowflake_dynamic_table_refreshes_total").await,
            refreshes.collect(),
            "seed {seed}"
        );
        rig.assert_no_offences();
    }
}
