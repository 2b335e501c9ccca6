//! `frostwatch audit` and the daemon's catalog, on the real binary.

#[allow(dead_code, reason = "other tests use other parts")]
#[path = "support/rig.rs"]
mod rig;

use frostwatch_sim::{Account, DynamicTable, RefreshMode, Size, Speed, Stream, Table, Task};
use rig::{Rig, minutes, monday};
use serde_json::Value;

async fn rig() -> Rig {
    let mut account = Account::new(1, monday());
    let load = Task::new("D.S.LOAD")
        .schedule("10 MINUTE")
        .warehouse("WH")
        .consumes("CHANGES")
        .writes("ORDERS");
    account
        .add_warehouse("WH", Size::Small, 60)
        .add_table(Table::new("D.S.RAW").fed_every(minutes(1)))
        .add_table(Table::new("D.S.ORDERS"))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"))
        .add_task(load.calls("APPLY"))
        .add_dynamic_table(
            DynamicTable::new("D.S.TOTALS", "WH")
                .reads("RAW")
                .target_lag(minutes(10))
                .mode(RefreshMode::Full)
                .takes(minutes(1)),
        )
        .advance_by(minutes(60));
    Rig::of(account, Speed::Manual).await
}

async fn audit(rig: &Rig, flags: &[&str]) -> (i32, Value) {
    let output = rig
        .command(&[&["audit", "--format", "json"], flags].concat())
        .await;
    (
        output.status.code().expect("an exit code"),
        serde_json::from_slice(&output.stdout).expect("JSON"),
    )
}

fn result<'a>(document: &'a Value, check: &str) -> &'a Value {
    document["results"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|result| result["check"] == check)
        .expect("a result")
}

fn parameter_reads(rig: &Rig) -> u64 {
    rig.sim
        .with(|account| account.traffic().statements["SHOW PARAMETERS"])
}

#[tokio::test]
async fn a_failure_exits_1_a_waiver_0_and_an_unread_account_3() {
    let mut rig = rig().await;
    let (code, document) = audit(&rig, &[]).await;
    assert_eq!(
        (code, &result(&document, "freshness_watched")["status"]),
        (1, &"fail".into())
    );
    assert_eq!(
        result(&document, "merge_deduplicates")["status"],
        "pass",
        "the procedure is read"
    );
    rig.tables =
        "[[objects]]\nmatch = '*'\nkind = 'account'\nwaive = { freshness_watched = 'A sandbox' }"
            .into();
    let (code, document) = audit(&rig, &[]).await;
    assert_eq!(
        (code, &result(&document, "freshness_watched")["waived"]),
        (0, &"A sandbox".into()),
        "{document:#}"
    );
    rig.assert_no_offences();
    rig.sim.faults(|faults| faults.refuse("SHOW STREAMS"));
    assert_eq!(audit(&rig, &[]).await.0, 3);
    rig.tables = rig.tables.replace("freshness_watched", "freshness");
    let refused = rig.command(&["audit"]).await;
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("waive: \"freshness\" is not one of"),
        "{refused:?}"
    );
}

#[tokio::test]
async fn credits_are_ranked_in_every_format_or_left_out_with_a_note() {
    let mut rig = rig().await;
    let (_, document) = audit(&rig, &[]).await;
    let [first, second] = [0, 1].map(|rank| &document["credits"]["objects"][rank]);
    assert_eq!([&first["name"], &second["name"]], ["TOTALS", "LOAD"]);
    assert_eq!(first["full_refresh_share"], 1.0);
    let [seconds, credits] =
        ["seconds", "estimated_credits"].map(|key| first[key].as_f64().unwrap());
    assert!((credits - seconds * 2.0 / 3600.0).abs() < 1e-9);
    for (format, row) in [
        ("text", "dynamic table  D.S.TOTALS"),
        ("markdown", "| dynamic table | `D.S.TOTALS` |"),
    ] {
        let text =
            String::from_utf8(rig.command(&["audit", "--format", format]).await.stdout).unwrap();
        assert!(
            text.contains(row) && text.contains("This is an estimate"),
            "{text}"
        );
    }
    rig.account_keys.clear();
    let (_, document) = audit(&rig, &[]).await;
    assert_eq!(document["credits"]["left_out"][0]["account"], "prod");
    assert_eq!(result(&document, "dedicated_warehouse")["status"], "pass");
}

#[tokio::test]
async fn the_stored_catalog_is_used_until_the_scope_changes_or_all_is_asked_for() {
    let mut rig = rig().await;
    audit(&rig, &[]).await;
    audit(&rig, &[]).await;
    assert_eq!(parameter_reads(&rig), 1);
    audit(&rig, &["--full"]).await;
    assert_eq!(parameter_reads(&rig), 2);
    rig.account_keys += "databases = ['D']";
    audit(&rig, &[]).await;
    assert_eq!(parameter_reads(&rig), 3);
}

#[tokio::test]
async fn the_daemon_counts_a_change_that_is_told_late_and_shares_its_catalog() {
    let mut rig = rig().await;
    let failures = async |rig: &Rig| {
        let series = rig.daemon().series("frostwatch_audit_results").await;
        series
            .iter()
            .find(|(labels, _)| {
                labels["check"] == "task_failure_limit" && labels["status"] == "fail"
            })
            .unwrap()
            .1
    };
    rig.tables = "[poll]\nstate = '15m'".into();
    rig.start().await;
    rig.sim.with(|account| {
        _ = account
            .grant_account_usage()
            .set_failure_limit("D.S", 0, minutes(180))
    });
    rig.run_for(minutes(170)).await;
    assert_eq!(failures(&rig).await, 0.0);
    rig.run_for(minutes(135)).await;
    assert_eq!(failures(&rig).await, 1.0);

    let stored = || {
        std::fs::metadata(rig.folder.path().join("state/prod.catalog.state"))
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = (parameter_reads(&rig), stored());
    assert_eq!(
        result(&audit(&rig, &[]).await.1, "task_failure_limit")["status"],
        "fail"
    );
    assert_eq!((parameter_reads(&rig), stored()), before);
    rig.assert_no_offences();
}
