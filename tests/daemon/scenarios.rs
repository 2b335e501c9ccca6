//! Every signal fires and clears in its scenario, with the default thresholds and intervals.

use std::collections::BTreeSet;

use frostwatch_sim::{Setup, Speed, scenario_names};
use jiff::Timestamp;

use crate::rig::{Daemon, Rig, eventually, frostwatch, minutes, monday};

async fn play(name: &str, start: Timestamp) -> Result<(), String> {
    let setup = Setup::scenario(name, start).expect("a scenario");
    let length = setup.length.as_mins();
    let mut rig = Rig::new(setup, Speed::Manual).await;
    rig.top.clear();
    rig.start().await;
    let (at_first, mut seen) = (rig.daemon().findings().await, BTreeSet::new());
    for _ in 0..length {
        rig.run_for(minutes(1)).await;
        seen.extend(rig.daemon().findings().await);
    }
    rig.assert_no_offences();
    let at_last = rig.daemon().findings().await;
    let has_fired = seen
        .iter()
        .any(|finding| finding.split(' ').any(|word| word == name));
    let is_right = at_first.is_empty() && has_fired && at_last.is_empty();
    if is_right {
        Ok(())
    } else {
        Err(format!(
            "{name}: first {at_first:?}, then {seen:?}, last {at_last:?}"
        ))
    }
}

#[tokio::test]
async fn each_signal_fires_and_clears() {
    let mut wrong = Vec::new();
    for name in scenario_names() {
        wrong.extend(play(name, monday()).await.err());
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_signal_has_a_scenario() {
    // Frostwatch's own failures do not come from Snowflake, and have tests of their own.
    let signals: BTreeSet<&str> = frostwatch_core::registry::signals()
        .map(|signal| signal.as_str())
        .filter(|name| !["state_not_saved", "push_failing"].contains(name))
        .collect();
    assert_eq!(signals, BTreeSet::from_iter(scenario_names()));
}

#[tokio::test]
async fn demo_plays_a_scenario_on_a_fast_clock() {
    let (folder, mut demo) = (tempfile::tempdir().unwrap(), frostwatch());
    demo.args(["demo", "--scenario", "pipe_stopped", "--speed", "120"]);
    let demo = Daemon::start(demo, "127.0.0.1:0", folder.path()).await;
    eventually("it fires", async || {
        demo.findings().await == ["RETURNS_PIPE pipe_stopped critical"]
    })
    .await;
    eventually("it clears", async || demo.findings().await.is_empty()).await;
}

#[tokio::test]
async fn demo_shows_its_failures_in_clean_metrics() {
    let (folder, mut demo) = (tempfile::tempdir().unwrap(), frostwatch());
    demo.arg("demo");
    let demo = Daemon::start(demo, "127.0.0.1:0", folder.path()).await;
    demo.wait_until_ready().await;
    let signals: BTreeSet<String> = demo
        .series("frostwatch_finding")
        .await
        .into_iter()
        .map(|(labels, _)| labels["signal"].clone())
        .collect();
    for signal in [
        "stream_near_stale",
        "task_suspended",
        "task_queue_drift",
        "dynamic_table_lag",
        "data_stale",
        "deadline_at_risk",
    ] {
        assert!(
            signals.contains(signal),
            "{signal} is not among {signals:?}"
        );
    }
    let incidents = demo.get("/api/v1/incidents").await;
    assert!(
        incidents.contains("board_dashboard (Finance)"),
        "{incidents}"
    );
    let metrics = folder.path().join("metrics");
    std::fs::write(&metrics, demo.get("/metrics").await).unwrap();
    let mut promtool = std::process::Command::new("promtool");
    let lint = promtool
        .args(["check", "metrics"])
        .stdin(std::fs::File::open(metrics).unwrap())
        .output();
    let lint = lint.expect("cannot run promtool; scripts/test installs it");
    assert!(lint.status.success() && lint.stderr.is_empty(), "{lint:?}");
}
