//! From Snowflake to a page, through real Prometheus and Alertmanager.

use std::fs;
use std::process::Command;

use frostwatch_sim::{DynamicTable, Speed, Table, Task};
use serde_json::Value;

use crate::accounts::{ERROR, LOAD, MASKED_ERROR, freshness, pipeline};
use crate::pager::{Pager, let_it_look, prometheus};
use crate::prometheus::free_address;
use crate::rig::{Rig, eventually, frostwatch, minutes, monday};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/alerts.yml");

#[tokio::test]
async fn task_that_suspends_itself_pages_once_across_a_crash_and_resolves() {
    let (mut rig, pager) = (
        Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await,
        Pager::start().await,
    );
    rig.start().await;
    let prometheus = prometheus(&mut rig, &pager, RULES).await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.run_for(minutes(5)).await;
    assert_eq!(pager.pages(1).await, ["firing SnowflakeIncident LOAD"]);
    let annotations = pager.alerts()[0]["annotations"].clone();
    assert!(
        annotations["fix"]
            .as_str()
            .unwrap()
            .contains("ALTER TASK D.S.LOAD RESUME;")
    );
    for link in ["page_url", "runbook_url"] {
        let path = annotations[link]
            .as_str()
            .unwrap()
            .strip_prefix("http://127.0.0.1:9976")
            .unwrap();
        assert!(rig.daemon().get(path).await.contains("RESUME"));
    }

    rig.kill();
    let_it_look(&prometheus).await;
    assert_eq!(
        prometheus
            .query("ALERTS{alertname='SnowflakeIncident'}")
            .await
            .len(),
        1
    );
    rig.start().await;
    let_it_look(&prometheus).await;
    assert_eq!(pager.alerts().len(), 1);

    rig.sim
        .with(|account| _ = account.repair_task(LOAD).resume_task(LOAD));
    rig.run_for(minutes(30)).await;
    assert_eq!(
        pager.pages(2).await,
        [
            "firing SnowflakeIncident LOAD",
            "resolved SnowflakeIncident LOAD"
        ]
    );
}

/// Plays over an hour of an incident, and gives every page. No symptom may alert at any minute.
async fn one_incident(mut rig: Rig, cause: &str, symptoms: usize) -> Vec<String> {
    let pager = Pager::start().await;
    rig.start().await;
    for _ in 0..75 {
        rig.run_for(minutes(1)).await;
        let mut alerting = rig.daemon().findings().await;
        alerting.retain(|finding| !finding.contains(" <- ") && !finding.starts_with(cause));
        assert_eq!(alerting, [""; 0]);
    }
    let findings = rig.daemon().findings().await;
    assert_eq!(findings.len(), symptoms + 1, "{findings:?}");
    let prometheus = prometheus(&mut rig, &pager, RULES).await;
    pager.pages(1).await;
    let_it_look(&prometheus).await;
    let mut pages = pager.pages(1).await;
    // An incident that got worse has an alert for each severity.
    pages.dedup();
    pages
}

#[tokio::test]
async fn dynamic_table_above_twenty_others_and_three_checks_is_one_notification() {
    let mut account = pipeline(monday() - minutes(30), "1 MINUTE");
    account.add_dynamic_table(
        DynamicTable::new("D.S.ROOT", "ETL")
            .reads("RAW")
            .target_lag(minutes(1)),
    );
    for n in 0..20 {
        let input = if n < 4 {
            "ROOT".to_owned()
        } else {
            format!("T{}", n - 4)
        };
        account.add_dynamic_table(
            DynamicTable::new(&format!("D.S.T{n}"), "ETL")
                .reads(&input)
                .target_lag(minutes(10)),
        );
    }
    // Its five failures come before the first poll, so that the first thing to see is the suspension.
    account
        .advance_to(monday())
        .fail_dynamic_table("D.S.ROOT", ERROR)
        .advance_by(minutes(6));
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = ["T17", "T18", "T19"]
        .map(|table| freshness(&format!("D.S.{table}"), "30m", "45m"))
        .concat();
    assert_eq!(
        one_incident(rig, "ROOT ", 23).await,
        ["firing SnowflakeIncident ROOT"]
    );
}

#[tokio::test]
async fn root_task_above_three_checks_is_one_notification() {
    let mut account = pipeline(monday() - minutes(30), "1 MINUTE");
    account.suspend_task(LOAD);
    for table in ["A", "B", "C"] {
        let child = Task::new(&format!("D.S.FILL_{table}"))
            .after("LOAD")
            .warehouse("ETL")
            .reads("ORDERS")
            .writes(table);
        account
            .add_table(Table::new(&format!("D.S.{table}")))
            .add_task(child);
    }
    account
        .resume_task(LOAD)
        .advance_to(monday())
        .fail_task(LOAD, ERROR);
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = ["A", "B", "C"]
        .map(|table| freshness(&format!("D.S.{table}"), "30m", "45m"))
        .concat();
    assert_eq!(
        one_incident(rig, "LOAD ", 3).await,
        ["firing SnowflakeIncident LOAD"]
    );
}

#[tokio::test]
async fn pushed_alert_reaches_every_member_with_the_rules_labels_and_resolves() {
    let (mut rig, members) = (
        Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await,
        [Pager::start().await, Pager::start().await],
    );
    let (dead, [first, second]) = (
        free_address(),
        members.each_ref().map(|member| member.address),
    );
    rig.tables = format!(
        "[alertmanager]\nurls = [\"http://{dead}\", \"http://{first}\", \"http://{second}/\"]\nresend = \"1s\"\n\
         [[objects]]\nmatch = \"*\"\nlabels = {{ team = \"data\" }}"
    );
    rig.start().await;
    let by_rules = Pager::start().await;
    let _prometheus = prometheus(&mut rig, &by_rules, RULES).await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.run_for(minutes(5)).await;
    by_rules.pages(1).await;
    let mut labels = by_rules.alerts()[0]["labels"].clone();
    labels.as_object_mut().unwrap().remove("job");
    for member in &members {
        member.pages(1).await;
        assert_eq!(member.alerts()[0]["labels"], labels);
        assert!(
            member.alerts()[0]["annotations"]["description"]
                .as_str()
                .unwrap()
                .contains(MASKED_ERROR)
        );
    }
    let http = frostwatch_sim::loopback_client().build().unwrap();
    let ends_at = async || {
        http.get(format!("http://{first}/api/v2/alerts"))
            .send()
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()[0]["endsAt"]
            .clone()
    };
    let at_first = ends_at().await;
    eventually("it is resent", async || ends_at().await != at_first).await;

    rig.sim
        .with(|account| _ = account.repair_task(LOAD).resume_task(LOAD));
    rig.run_for(minutes(30)).await;
    for member in &members {
        assert_eq!(
            member.pages(2).await,
            [
                "firing SnowflakeIncident LOAD",
                "resolved SnowflakeIncident LOAD"
            ]
        );
    }
}

#[test]
fn rules_file_is_current_and_passes_its_cases() {
    let generated = frostwatch().arg("rules").output().unwrap().stdout;
    assert!(
        generated == fs::read(RULES).unwrap(),
        "run `cargo run -- rules > config/alerts.yml`"
    );
    let cases = Command::new("promtool")
        .args(["test", "rules", &RULES.replace(".yml", ".test.yml")])
        .output();
    let cases = cases.expect("cannot run promtool; scripts/test installs it");
    assert!(
        cases.status.success(),
        "{}{}",
        String::from_utf8_lossy(&cases.stdout),
        String::from_utf8_lossy(&cases.stderr)
    );
}

#[tokio::test]
async fn renamed_account_keeps_its_incident_and_resolves_the_alert_with_the_old_name() {
    let mut rig = Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await;
    let member = Pager::start().await;
    rig.tables = format!("[alertmanager]\nurls = [\"http://{}\"]\n", member.address);
    rig.start().await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.run_for(minutes(5)).await;
    member.pages(1).await;
    let incident = rig.daemon().status().await["incidents"][0].clone();

    rig.label = "production";
    rig.start().await;
    let renamed = rig.daemon().status().await["incidents"][0].clone();
    assert_eq!(renamed["events"], incident["events"]);
    let http = frostwatch_sim::loopback_client().build().unwrap();
    eventually("only the new name fires", async || {
        let answer = http.get(format!("http://{}/api/v2/alerts", member.address));
        let alerts: Vec<Value> = answer.send().await.unwrap().json().await.unwrap();
        Vec::from_iter(alerts.iter().map(|it| &it["labels"]["account"])) == ["production"]
    })
    .await;
}
