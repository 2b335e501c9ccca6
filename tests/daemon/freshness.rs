//! Freshness checks, as people have them.

use frostwatch_sim::{Account, ColumnType, Speed, Table};
use jiff::Timestamp;
use serde_json::json;

use crate::accounts::freshness;
use crate::rig::{Rig, findings, minutes, monday};

#[tokio::test]
async fn every_type_zone_and_filter_gives_the_true_time() {
    let mut account = Account::new(1, monday() - minutes(600));
    let table = |name: &str, kind| {
        Table::new(&format!("D.S.{name}"))
            .column("AT", kind)
            .zone("Asia/Tokyo")
            .empty()
    };
    let kinds = [
        ("LTZ", ColumnType::TimestampLtz),
        ("TZ", ColumnType::TimestampTz),
        ("NTZ", ColumnType::TimestampNtz),
        ("DAY", ColumnType::Date),
    ];
    let (newest, mut tables) = (monday() - minutes(120), String::new());
    account.advance_to(monday());
    for (name, kind) in kinds {
        account
            .add_table(table(name, kind))
            .insert_rows(&format!("D.S.{name}"), newest);
        tables += &(freshness(&format!("d.s.{name}"), "1h", "6h").replace("loaded_at", "at")
            + "timezone = \"Asia/Tokyo\"\n");
    }
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = tables;
    rig.start().await;
    let series = rig
        .daemon()
        .series("snowflake_freshness_newest_row_timestamp_seconds")
        .await;
    let read: Vec<i64> = series.iter().map(|(_, seconds)| *seconds as i64).collect();
    let midnight_in_tokyo: Timestamp = "2026-03-02T00:00+09:00".parse().unwrap();
    assert_eq!(
        read,
        [newest, newest, newest, midnight_in_tokyo].map(Timestamp::as_second)
    );
}

#[tokio::test]
async fn dbt_sources_are_checked_with_their_filters() {
    let mut account = Account::new(1, Timestamp::now() - minutes(600));
    account
        .add_table(Table::new("D.S.ORDERS").fed_every(minutes(1)))
        .add_table(Table::new("D.S.USERS").fed_every(minutes(1)));
    account
        .advance_by(minutes(480))
        .stop_region("D.S.ORDERS", "EU")
        .stop_region("D.S.USERS", "EU")
        .advance_by(minutes(120));
    let mut rig = Rig::of(account, Speed::default()).await;
    let source = |name: &str, filter: Option<&str>| {
        let limits = json!({"warn_after": {"count": 1, "period": "hour"}, "error_after": {"count": null, "period": null}, "filter": filter});
        json!({"relation_name": format!("d.s.{name}"), "loaded_at_field": "loaded_at", "freshness": limits})
    };
    let manifest = json!({"nodes": {}, "sources": {"a": source("orders", Some("region = 'EU'")), "b": source("users", None)}});
    std::fs::write(
        rig.folder.path().join("manifest.json"),
        manifest.to_string(),
    )
    .unwrap();
    rig.tables = "[[dbt]]\nmanifest = \"manifest.json\"".to_owned();
    let (code, status) = rig.check().await;
    assert_eq!(
        (code, findings(&status)),
        (1, vec!["ORDERS data_stale warning".to_owned()])
    );
}

#[tokio::test]
async fn hundreds_of_checks_fit_one_billed_minute_and_unchanged_tables_are_not_scanned() {
    let mut account = Account::new(1, monday());
    account.add_table(Table::new("D.S.BUSY").fed_every(minutes(1)));
    let mut tables = freshness("D.S.BUSY", "1h", "6h") + &freshness("D.S.ABSENT", "1h", "6h");
    for n in 0..400 {
        account.add_table(Table::new(&format!("D.S.T{n}")));
        tables += &freshness(&format!("D.S.T{n}"), "1d", "2d");
    }
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = tables;
    rig.start().await;
    assert_eq!(
        rig.daemon().findings().await,
        ["ABSENT freshness_unknown warning"]
    );
    rig.run_for(minutes(5)).await;
    let billed_seconds = rig.sim.with(|account| account.monitor_credits()) * 3600.0;
    println!("402 checks billed {billed_seconds:.1} s");
    assert!(
        billed_seconds < 60.0 + 60.0,
        "the work took over a minute: {billed_seconds}"
    );
    rig.run_for(minutes(60)).await;
    assert_eq!(
        rig.sim
            .with(|account| [account.scans("D.S.BUSY"), account.scans("D.S.T7")]),
        [5, 1]
    );
    let ages = rig.daemon().series("snowflake_freshness_age_seconds").await;
    assert!(
        ages.iter()
            .any(|(labels, age)| labels["name"] == "T7" && *age > 3000.0)
    );
}
