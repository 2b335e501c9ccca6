//! One incident is one notification a severity, through real Prometheus and Alertmanager with the shipped files.

use std::collections::BTreeSet;

use frostwatch_sim::{Account, DynamicTable, Size, Speed, Table, Task};
use serde_json::Value;

use crate::accounts::{ERROR, MASKED_ERROR};
use crate::pager::{Pager, let_it_look, prometheus};
use crate::rig::{Rig, eventually, frostwatch, minutes, monday};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/alerts.yml");

fn names(prefix: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |n| format!("D.S.{prefix}{n}"))
}

/// Tasks and dynamic tables that read one table, on a warehouse whose monitor the role cannot see.
fn account(tasks: usize, tables: usize) -> Account {
    let mut account = Account::new(1, monday() - minutes(60));
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_resource_monitor("ETL_QUOTA", 100.0, &["ETL"])
        .hide_resource_monitor("ETL_QUOTA")
        .add_table(Table::new("D.S.ORDERS").fed_every(minutes(1)));
    for name in names("LOAD", tasks) {
        account.add_task(
            Task::new(&name)
                .schedule("10 MINUTE")
                .warehouse("ETL")
                .reads("ORDERS")
                .failure_limit(6),
        );
    }
    for name in names("MART", tables) {
        account.add_dynamic_table(
            DynamicTable::new(&name, "ETL")
                .reads("ORDERS")
                .target_lag(minutes(30)),
        );
    }
    account.advance_to(monday());
    account
}

fn fail(account: &mut Account, (tasks, tables): (usize, usize), error: &str) {
    names("LOAD", tasks).for_each(|name| _ = account.fail_task(&name, error));
    names("MART", tables).for_each(|name| _ = account.fail_dynamic_table(&name, error));
}

fn repair(account: &mut Account, (tasks, tables): (usize, usize)) {
    account.set_quota("ETL_QUOTA", 1000.0);
    names("LOAD", tasks).for_each(|name| _ = account.repair_task(&name).resume_task(&name));
    names("MART", tables).for_each(|name| {
        _ = account
            .repair_dynamic_table(&name)
            .resume_dynamic_table(&name)
    });
}

/// Plays a fault until all has suspended itself, with a crash on the way, and then its repair.
async fn assert_one_incident(
    size: (usize, usize),
    begin: impl FnOnce(&mut Account),
    words: &[&str],
) {
    let (mut rig, pager) = (
        Rig::of(account(size.0, size.1), Speed::Manual).await,
        Pager::as_shipped().await,
    );
    rig.start().await;
    let prometheus = prometheus(&mut rig, &pager, RULES).await;
    rig.sim.with(begin);
    for quarter in 0..7 {
        if quarter == 3 {
            rig.start().await;
        }
        rig.run_for(minutes(15)).await;
        let_it_look(&prometheus).await;
    }
    let firing = pager.notifications();
    let text = |notification: &Value| notification["alerts"][0]["annotations"].to_string();
    for notification in &firing {
        assert_eq!(
            (
                notification["status"].as_str(),
                notification["alerts"].as_array().map(Vec::len)
            ),
            (Some("firing"), Some(1)),
            "{firing:?}"
        );
        words.iter().for_each(|word| {
            assert!(
                text(notification).contains(word),
                "{word} is not in {}",
                text(notification)
            )
        });
    }
    let receivers = |notifications: &[Value]| {
        Vec::from_iter(
            notifications
                .iter()
                .filter_map(|one| one["receiver"].as_str())
                .map(str::to_owned),
        )
    };
    assert!(
        [&["working-hours", "on-call"][..], &["on-call"]]
            .iter()
            .any(|right| receivers(&firing) == *right),
        "{firing:?}"
    );

    for (path, receiver) in [("/slack", "working-hours"), ("/pagerduty", "on-call")] {
        let sent = pager.receiver.bodies(path);
        assert_eq!(
            sent.len(),
            firing
                .iter()
                .filter(|one| one["receiver"] == receiver)
                .count(),
            "{path}"
        );
        for message in sent.iter().map(Value::to_string) {
            assert!(
                words.iter().all(|word| message.contains(word)) && !message.contains(ERROR),
                "{message}"
            );
        }
    }

    rig.sim.with(|account| repair(account, size));
    rig.run_for(minutes(45)).await;
    eventually("it resolves", async || {
        pager.notifications().len() >= firing.len() * 2
    })
    .await;
    let_it_look(&prometheus).await;
    let resolved = pager.notifications().split_off(firing.len());
    assert!(
        resolved
            .iter()
            .all(|notification| notification["status"] == "resolved")
            && resolved.len() == firing.len(),
        "{resolved:?}"
    );
    assert_eq!(
        BTreeSet::from_iter(receivers(&resolved)),
        BTreeSet::from_iter(receivers(&firing))
    );

    rig.run_for(minutes(70)).await;
    rig.start().await;
    let record: Value = serde_json::from_str(
        &rig.daemon()
            .get("/api/v1/incidents?state=closed&since=1d")
            .await,
    )
    .expect("JSON");
    let id = record["incidents"][0]["id"].as_str().expect("an incident");
    assert!(
        record["incidents"][1].is_null() && text(&firing[0]).contains(id),
        "{record}"
    );
    rig.assert_no_offences();
}

#[tokio::test]
async fn spent_quota_under_55_objects() {
    let words = [
        "The resource monitor ETL_QUOTA",
        "has exceeded its quota",
        "ALTER RESOURCE MONITOR ETL_QUOTA SET CREDIT_QUOTA",
    ];
    assert_one_incident(
        (40, 15),
        |account| _ = account.spend_credits("ETL_QUOTA", 100.0, 0.0),
        &words,
    )
    .await;
}

#[tokio::test]
async fn lost_grant_under_30_tasks() {
    let error = "Cannot execute task , EXECUTE TASK privilege must be granted to owner role";
    let words = [
        "The role PIPELINES lacks",
        "EXECUTE TASK privilege must be granted",
        "GRANT EXECUTE TASK ON ACCOUNT TO ROLE PIPELINES;",
    ];
    assert_one_incident((30, 0), |account| fail(account, (30, 0), error), &words).await;
}

#[tokio::test]
async fn column_dropped_from_a_source() {
    let error = "SQL compilation error: invalid identifier 'DISCOUNT'";
    let words = [
        "The table D.S.ORDERS has no column DISCOUNT",
        "invalid identifier 'DISCOUNT'",
        "ALTER TABLE D.S.ORDERS ADD COLUMN DISCOUNT",
    ];
    assert_one_incident((4, 3), |account| fail(account, (4, 3), error), &words).await;
}

#[tokio::test]
async fn task_that_fails_and_then_suspends_itself() {
    assert_one_incident(
        (1, 0),
        |account| fail(account, (1, 0), ERROR),
        &["The task D.S.LOAD0", MASKED_ERROR, "TASK D.S.LOAD0"],
    )
    .await;
}

#[tokio::test]
async fn push_has_the_masked_error_and_the_gate_closes() {
    let (mut rig, pager) = (
        Rig::of(account(2, 0), Speed::Manual).await,
        Pager::as_shipped().await,
    );
    rig.tables = format!("[alertmanager]\nurls = [\"http://{}\"]", pager.address);
    rig.sim.with(|account| fail(account, (1, 0), ERROR));
    rig.start().await;
    rig.run_for(minutes(30)).await;
    assert_eq!(pager.pages(1).await[0], "firing SnowflakeIncident LOAD0");
    assert!(
        pager.alerts()[0]["annotations"]
            .to_string()
            .contains(MASKED_ERROR)
    );

    let url = format!("http://{}", rig.daemon().address);
    let gate = |name: &str| {
        frostwatch()
            .args(["gate", name, "--url", &url])
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(
        ["d.s.load0", "D.S.LOAD1", "D.S.TYPO", "LOAD0"].map(gate),
        [2, 0, 3, 3].map(Some)
    );
    rig.kill();
    assert_eq!(gate("D.S.LOAD1"), Some(3));
}
