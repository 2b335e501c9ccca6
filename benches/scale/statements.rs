//! How many statements a day an account takes, and how soon a mass failure is seen when each statement is slow.

use std::time::{Duration, Instant};

use frostwatch_sim::{Account, DynamicTable, Pipe, Setup, Size, Speed, Stream, Table, Task};
use futures_util::future::join_all;

use crate::fleet::Fleet;
use crate::rig::{Rig, minutes, monday};
use crate::table::{Table as Figures, Target, seconds};

const DATABASES: usize = 200;
const MASS_FAILURE: usize = 10_000;
const NO_EXECUTE: &str =
    "Cannot execute task, EXECUTE TASK privilege must be granted to owner role";

fn name(kind: &str, number: usize) -> String {
    format!("DB{:03}.S.{kind}{number}", number % DATABASES)
}

/// With `flows` it also has as many streams and as many dynamic tables.
fn account(tasks: usize, pipes: usize, flows: usize) -> Account {
    let mut account = Account::new(1, monday());
    account
        .keep_history(minutes(150))
        .add_warehouse("ETL", Size::Small, 60)
        .add_resource_monitor("QUOTA", 100.0, &["ETL"]);
    for number in 0..tasks {
        account.add_task(
            Task::new(&name("TASK", number))
                .schedule("60 MINUTE")
                .warehouse("ETL"),
        );
    }
    for number in 0..pipes.max(flows) {
        account.add_table(Table::new(&name("T", number)));
    }
    for number in 0..pipes {
        account.add_pipe(
            Pipe::new(&name("PIPE", number), &format!("T{number}")).file_every(minutes(30)),
        );
    }
    for number in 0..flows {
        let table = format!("T{number}");
        account
            .add_stream(Stream::new(&name("STREAM", number), &table))
            .add_dynamic_table(
                DynamicTable::new(&name("DT", number), "ETL")
                    .reads(&table)
                    .target_lag(minutes(60)),
            );
    }
    account
}

/// The most that signs can take: an event table, and tasks that write tables in every minute.
fn with_signs(mut account: Account, tasks: usize) -> Account {
    account
        .add_event_table(Table::new("OPS.LOGS.EVENTS"))
        .record_failures(true);
    for number in 0..tasks {
        let (task, output) = (Task::new(&name("TASK", number)), name("OUT", number));
        account
            .add_table(Table::new(&output))
            .add_task(task.schedule("60 MINUTE").warehouse("ETL").writes(&output))
            .advance_by(minutes(60) / tasks as i32);
    }
    account
}

async fn watch(account: Account, objects: usize) -> Fleet {
    Fleet::of(
        Setup {
            account,
            config: String::new(),
            account_config: String::new(),
            length: minutes(0),
        },
        objects,
        "",
    )
    .await
}

pub async fn measure(figures: &mut Figures) {
    for (tasks, pipes, flows, has_signs, target) in [
        (1_000, 200, 400, false, 15_000.0),
        (1_000, 200, 400, true, 17_000.0),
        (11_000, 2_000, 0, false, 70_000.0),
    ] {
        let objects = tasks + pipes + 2 * flows;
        let (account, measure) = match has_signs {
            true => (
                with_signs(account(0, pipes, flows), tasks),
                "Statements a day, with every sign",
            ),
            false => (account(tasks, pipes, flows), "Statements a day"),
        };
        let Fleet { rig, .. } = watch(account, objects).await;
        rig.run_for(minutes(60)).await;
        rig.sim.with(|account| account.take_traffic());
        rig.run_for(minutes(120)).await;
        let sent = rig.sim.with(|account| account.take_traffic());
        // Each task's parameters are read again once a day.
        let a_day = sent.total() as f64 * 12.0 + tasks as f64;
        figures.add(
            objects,
            measure,
            (a_day, ""),
            Target::AtMost(target),
            &format!("{:?} in 2 hours", sent.statements),
        );
        rig.sim.with(|account| {
            _ = account
                .suspend_task_because(&name("TASK", DATABASES - 1), "SUSPENDED_DUE_TO_ERRORS")
        });
        let mut waited = 0;
        while rig.daemon().sum("frostwatch_incident").await == 0.0 {
            rig.run_for(minutes(1)).await;
            waited += 1;
        }
        figures.add(
            objects,
            "Until a suspension alerts",
            (waited.into(), " min"),
            Target::AtMost(2.0),
            "",
        );
    }
    group_mass_failure(figures).await;
    see_mass_failure(figures).await;
}

/// The whole poll is timed, so the grouping takes less.
async fn group_mass_failure(figures: &mut Figures) {
    let mut account = account(MASS_FAILURE, 0, 0);
    (0..MASS_FAILURE).for_each(|number| _ = account.fail_task(&name("TASK", number), NO_EXECUTE));
    account.advance_by(minutes(62));
    let fleet = watch(account, MASS_FAILURE).await;
    let (cpu, daemon) = (fleet.state_poll().await.cpu, fleet.rig.daemon());
    let failing = format!("{} findings", daemon.sum("frostwatch_findings").await);
    figures.add(
        MASS_FAILURE,
        "Alerts when all fail",
        (daemon.sum("frostwatch_incident").await, ""),
        Target::AtMost(1.0),
        &failing,
    );
    figures.add(
        MASS_FAILURE,
        "CPU of a poll that groups them",
        seconds(cpu),
        Target::AtMost(1.0),
        "",
    );
}

/// By the real clock, with polls a minute apart. The wait depends on where in that minute they fail.
async fn see_mass_failure(figures: &mut Figures) {
    let waits = join_all([3, 13, 23, 43].map(wait_for_first_finding)).await;
    figures.add(
        MASS_FAILURE,
        "Until the first finding, when all suspend themselves",
        seconds(waits.iter().copied().max().unwrap_or_default()),
        Target::None,
        &format!("0.3 to 2 s a statement; the longest of {waits:.0?}"),
    );
}

async fn wait_for_first_finding(second_of_minute: i64) -> Duration {
    let mut rig = Rig::of(account(MASS_FAILURE, 0, 0), Speed::Times(1.0)).await;
    rig.sim.faults(|faults| faults.slow("", 300..=2000));
    rig.start().await;
    rig.daemon().wait_until_ready().await;
    let pause = (second_of_minute - rig.sim.now().as_second()).rem_euclid(60);
    tokio::time::sleep(Duration::from_secs(pause.unsigned_abs())).await;
    assert_eq!(rig.daemon().sum("frostwatch_findings").await, 0.0);
    rig.sim.with(|account| {
        (0..MASS_FAILURE).for_each(|number| {
            _ = account.suspend_task_because(&name("TASK", number), "SUSPENDED_DUE_TO_ERRORS")
        })
    });
    let failed = Instant::now();
    while rig.daemon().sum("frostwatch_findings").await == 0.0 {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    failed.elapsed()
}
