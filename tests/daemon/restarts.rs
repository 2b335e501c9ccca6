//! What survives a crash or a reload.

use std::fs;

use frostwatch_sim::{DynamicTable, Speed};
use jiff::Timestamp;

use crate::accounts::{ERROR, LOAD, freshness, pipeline};
use crate::rig::{Rig, eventually, minutes, monday};

const OPEN: [&str; 3] = [
    "LATE dynamic_table_lag critical",
    "LOAD task_suspended critical",
    "ORDERS data_stale critical <- D.S.LOAD",
];

/// Each `tests/fixtures/state-N` is what this left behind in that format.
async fn with_open_findings(start_daemon: bool) -> Rig {
    let mut rig = Rig::of(pipeline(monday(), "5 MINUTE"), Speed::Manual).await;
    rig.tables = freshness("D.S.ORDERS", "20m", "40m");
    let late = DynamicTable::new("D.S.LATE", "ETL")
        .reads("RAW")
        .target_lag(minutes(5));
    rig.sim.with(|account| {
        _ = account
            .add_dynamic_table(late)
            .set_refresh_duration("D.S.LATE", minutes(600))
            .fail_task(LOAD, ERROR)
    });
    if start_daemon {
        rig.start().await;
        rig.run_for(minutes(70)).await;
        assert_eq!(rig.daemon().findings().await, OPEN);
    } else {
        rig.sim.advance_to(monday() + minutes(70));
    }
    rig
}

#[tokio::test]
async fn crash_resolves_no_page_even_while_snowflake_is_down() {
    let mut rig = with_open_findings(true).await;
    let counted = rig.daemon().series("snowflake_task_runs_total").await;
    rig.sim.faults(|faults| faults.outage(true));
    rig.start().await;
    assert_eq!(rig.daemon().findings().await, OPEN);
    rig.sim.faults(|faults| faults.clear());
    rig.run_for(minutes(1)).await;
    assert_eq!(rig.daemon().findings().await, OPEN);
    assert_eq!(
        rig.daemon().series("snowflake_task_runs_total").await,
        counted
    );
    assert!(
        !rig.daemon().log().contains("a finding"),
        "{}",
        rig.daemon().log()
    );
}

#[tokio::test]
async fn restart_during_an_outage_keeps_the_start_of_its_incident() {
    let mut rig = Rig::of(pipeline(monday(), "5 MINUTE"), Speed::Manual).await;
    rig.sim.faults(|faults| faults.outage(true));
    let mut starts = Vec::new();
    for _ in 0..2 {
        rig.start().await;
        rig.run_for(minutes(5)).await;
        let record: serde_json::Value =
            serde_json::from_str(&rig.daemon().get("/api/v1/incidents").await).unwrap();
        let start = record["incidents"][0]["started_at"].as_str().unwrap();
        starts.push(start.parse::<Timestamp>().unwrap());
    }
    assert!(
        starts[0] >= monday() && starts[1] == starts[0],
        "{starts:?}"
    );
}

async fn started_on_fixture(folder: &str) -> Rig {
    let mut rig = with_open_findings(false).await;
    let state = rig.folder.path().join("state");
    fs::create_dir(&state).expect("a new folder");
    let fixture = format!("{}/tests/fixtures/{folder}", env!("CARGO_MANIFEST_DIR"));
    for file in fs::read_dir(fixture).expect("a fixture").flatten() {
        fs::copy(file.path(), state.join(file.file_name())).expect("a copy");
    }
    rig.start().await;
    assert!(
        !rig.daemon().log().contains("damaged"),
        "{}",
        rig.daemon().log()
    );
    // The lag shows with no hold, and the runs are known although no history was read.
    assert_eq!(rig.daemon().findings().await, OPEN);
    assert_eq!(
        rig.sim.with(|account| account.traffic().on_warehouse.len()),
        0
    );
    assert!(rig.daemon().sum("snowflake_task_runs_total").await > 20.0);
    assert!(rig.daemon().sum("frostwatch_estimated_credits_total").await > 0.05);
    rig
}

#[tokio::test]
async fn state_of_format_1_opens_whole() {
    started_on_fixture("state-1").await;
}

#[tokio::test]
async fn state_of_format_2_opens_whole() {
    let rig = started_on_fixture("state-2").await;
    // Only the stored incident knows that the task was failing before it suspended itself.
    let incidents = rig.daemon().get("/api/v1/incidents").await;
    assert!(incidents.contains("D.S.LOAD is failing"), "{incidents}");
    assert_alerts_go_on(&rig).await;
}

#[tokio::test]
async fn state_of_format_3_opens_whole() {
    assert_alerts_go_on(&started_on_fixture("state-3").await).await;
}

/// An upgrade neither resolves nor repeats the stored alerts.
async fn assert_alerts_go_on(rig: &Rig) {
    let firing = rig.daemon().series("frostwatch_incident").await;
    assert!(firing.len() >= 2, "{firing:?}");
    for _ in 0..4 {
        rig.run_for(minutes(5)).await;
        assert_eq!(rig.daemon().series("frostwatch_incident").await, firing);
    }
    assert!(
        !rig.daemon().log().contains("an incident"),
        "{}",
        rig.daemon().log()
    );
}

#[tokio::test]
async fn damaged_files_are_set_aside_and_the_daemon_starts() {
    let mut rig = with_open_findings(true).await;
    rig.kill();
    let files = || {
        Vec::from_iter(
            fs::read_dir(rig.folder.path().join("state"))
                .unwrap()
                .flatten()
                .map(|file| file.path()),
        )
    };
    let damaged = files();
    for file in &damaged {
        fs::write(file, &fs::read(file).unwrap()[..40]).unwrap();
    }
    rig.start().await;
    rig.run_for(minutes(3)).await;
    assert_eq!(rig.daemon().findings().await, OPEN);
    assert_eq!(
        rig.daemon().log().matches("set aside").count(),
        damaged.len()
    );
}

#[tokio::test]
async fn second_process_on_one_folder_is_refused() {
    let rig = with_open_findings(true).await;
    let second = rig.command(&["run", "--listen", "127.0.0.1:0"]).await;
    assert_eq!(second.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&second.stderr).contains("is in use by another Frostwatch"));
}

#[tokio::test]
async fn incident_that_was_seen_to_begin_is_never_taken_for_abandoned() {
    let mut rig = with_open_findings(true).await;
    rig.tables.clear();
    rig.kill();
    rig.sim.with(|account| _ = account.drop("D.S.LATE"));
    rig.sim.advance_to(rig.sim.now() + minutes(8 * 24 * 60));
    rig.start().await;
    rig.run_for(minutes(65)).await;
    assert_eq!(
        rig.daemon().findings().await,
        ["LOAD task_suspended critical"]
    );
    rig.kill();
    fs::remove_dir_all(rig.folder.path().join("state")).unwrap();
    rig.start().await;
    assert_eq!(rig.daemon().findings().await, ["LOAD task_suspended info"]);
}

#[tokio::test]
async fn reload_applies_a_good_file_and_ignores_a_bad_one() {
    let mut rig = Rig::of(pipeline(Timestamp::now(), "1 MINUTE"), Speed::default()).await;
    rig.sim
        .with(|account| _ = account.suspend_task_because(LOAD, "GRANT_OWNERSHIP"));
    rig.start().await;
    let shows = async |rig: &Rig, count: usize| {
        eventually("the findings are right", async || {
            rig.daemon().findings().await.len() == count
        })
        .await;
    };
    shows(&rig, 1).await;
    let mut reload = async |tables: String, logged: &str| {
        rig.tables = tables;
        rig.configure();
        let before = rig.daemon().log().matches(logged).count();
        rig.daemon().signal("HUP");
        eventually(logged, async || {
            rig.daemon().log().matches(logged).count() > before
        })
        .await;
    };
    reload(
        "[[objects]]\nmatch = \"*\"\nignroe = true".to_owned(),
        "ignroe",
    )
    .await;
    reload(
        "[[objects]]\nmatch = \"*\"\nignore = true".to_owned(),
        "is reloaded",
    )
    .await;
    shows(&rig, 0).await;

    rig.tables = rig.account_table("second");
    rig.configure();
    rig.daemon().signal("HUP");
    shows(&rig, 2).await;
    rig.tables.clear();
    rig.configure();
    rig.daemon().signal("HUP");
    shows(&rig, 1).await;
}
