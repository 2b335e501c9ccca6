use super::model::RefreshMode;
use super::refreshes::Refreshes;
use crate::model::Expect;
use crate::testing::*;

#[test]
fn suspension_is_critical_at_once_only_for_errors() {
    let mut world = World::new();
    world.suspended_table("ERRORS", "1m", Some("SUSPENDED_DUE_TO_ERRORS"), &[]);
    world.suspended_table("UNKNOWN", "31m", None, &[]);
    world.suspended_table("DEPLOYING", "29m", Some("USER_SUSPENDED"), &[]);
    world.suspended_table("REPLICA", "1d", None, &[]).is_replica = true;
    world.suspended_table("PARKED", "1d", Some("SUSPENDED_DUE_TO_ERRORS"), &[]);
    world.rule("PARKED").expect = Some(Expect::Suspended);
    assert_eq!(
        world.findings(),
        [
            "ERRORS dynamic_table_suspended critical",
            "UNKNOWN dynamic_table_suspended warning"
        ]
    );
}

#[test]
fn reason_from_before_the_suspension_is_not_believed() {
    let mut world = World::new();
    world.suspended_table("AGAIN", "1m", Some("SUSPENDED_DUE_TO_ERRORS"), &[]);
    world.graph.as_of = ago("10m");
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn skips_and_empty_refreshes_are_no_failures() {
    let mut world = World::new();
    for (bare, letters) in [
        ("IDLE", "IKNNK"),
        ("REPAIRED", "FFFN"),
        ("ONCE", "IFK"),
        ("THRICE", "IFKUF"),
    ] {
        world.table(bare, "10m", "2m", &[]);
        world.refreshed(bare, letters, "1m", "5s");
    }
    assert_eq!(
        world.findings(),
        [
            "ONCE dynamic_table_failing warning",
            "THRICE dynamic_table_failing critical"
        ]
    );
}

#[test]
fn failure_is_over_when_show_has_newer_data_than_history() {
    let mut world = World::new();
    world.table("T", "10m", "1m", &[]);
    world.refreshed("T", "FFF", "9m", "5s");
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn lag_allows_for_the_sawtooth() {
    let mut world = World::new();
    for (bare, target, lag) in [
        ("A", "1m", "2m"),
        ("B", "1m", "121s"),
        ("C", "1h", "66m"),
        ("D", "1h", "67m"),
        ("E", "1h", "126m"),
    ] {
        world.table(bare, target, lag, &[]);
    }
    assert_eq!(
        world.findings(),
        [
            "B dynamic_table_lag warning",
            "D dynamic_table_lag warning",
            "E dynamic_table_lag critical"
        ]
    );
}

#[test]
fn lag_is_quiet_with_no_target_unless_max_lag_gives_one() {
    let mut world = World::new();
    world.table("DISABLED", "", "2d", &[]);
    world.table("UNREAD", "DOWNSTREAM", "2d", &[]);
    world.table("BEHIND_BOUNDARY", "DOWNSTREAM", "2d", &[]);
    world.table("ACROSS", "10m", "1m", &["|BEHIND_BOUNDARY"]);
    world.table("REPLICA", "1m", "2d", &[]).is_replica = true;
    assert_eq!(world.findings(), QUIET);
    world.rule("DISABLED").max_lag = Some(span("1d"));
    assert_eq!(world.findings(), ["DISABLED dynamic_table_lag warning"]);
}

#[test]
fn downstream_takes_the_shortest_target_among_running_consumers() {
    let mut world = World::new();
    world.table("TOP", "DOWNSTREAM", "25m", &[]);
    world.table("MIDDLE", "DOWNSTREAM", "1m", &["TOP"]);
    world.table("HOURLY", "1h", "1m", &["TOP"]);
    world.suspended_table("PAUSED", "1m", None, &["MIDDLE"]);
    assert_eq!(world.findings(), QUIET);
    world.table("OFTEN", "20m", "1m", &["MIDDLE"]);
    assert_eq!(world.findings(), ["TOP dynamic_table_lag warning"]);
}

#[test]
fn reinitialization_shows_for_an_hour_unless_adaptive_or_new() {
    let mut world = World::new();
    world.table("REBUILT", "10m", "1m", &[]);
    world.table("LONG_AGO", "10m", "1m", &[]);
    world.table("ADAPTS", "10m", "1m", &[]).mode = RefreshMode::Adaptive;
    world.table("NEW", "10m", "1m", &[]).header.created_on = Some(ago("10m"));
    for (bare, at) in [
        ("REBUILT", "59m"),
        ("LONG_AGO", "61m"),
        ("ADAPTS", "1m"),
        ("NEW", "1m"),
    ] {
        world.refreshed(bare, "R", at, "5s");
    }
    assert_eq!(
        world.findings(),
        ["REBUILT dynamic_table_reinitialized warning"]
    );
}

#[test]
fn slow_refresh_needs_three_that_did_work() {
    let mut world = World::new();
    for (bare, letters, takes) in [
        ("SLOW", "III", "481s"),
        ("FINE", "III", "8m"),
        ("TWO", "II", "9m"),
    ] {
        world.table(bare, "10m", "1m", &[]);
        world.refreshed(bare, letters, "1m", takes);
    }
    assert_eq!(
        world.findings(),
        ["SLOW dynamic_table_slow_refresh warning"]
    );
}

#[test]
fn full_refresh_is_info_unless_it_was_asked_for() {
    let mut world = World::new();
    for (bare, configured) in [
        ("FELL", RefreshMode::Auto),
        ("ASKED", RefreshMode::Full),
        ("OLD_ACCOUNT", RefreshMode::Unknown),
    ] {
        let table = world.table(bare, "10m", "1m", &[]);
        (table.mode, table.configured_mode, table.mode_reason) =
            (RefreshMode::Full, configured, Some("EXCEPT".into()));
    }
    assert_eq!(
        world.findings(),
        [
            "FELL dynamic_table_full_refresh info",
            "OLD_ACCOUNT dynamic_table_full_refresh info"
        ]
    );
}

#[test]
fn first_signal_names_the_finding_and_the_worst_sets_its_severity() {
    let mut world = World::new();
    world.table("T", "10m", "1h", &[]);
    world.refreshed("T", "F", "1m", "5s");
    assert_eq!(world.findings(), ["T dynamic_table_failing critical"]);
    assert!(
        world
            .finding("T")
            .message
            .contains("It also is behind its target lag. Its data is from 2026-03-02 11:00:00 UTC")
    );
}

#[test]
fn downstream_table_is_not_blamed_while_its_consumer_is_busy_with_its_data() {
    let mut world = World::new();
    world.table("INPUT", "DOWNSTREAM", "15m", &[]);
    world.table("SLOW", "10m", "20m", &["INPUT"]);
    assert_eq!(
        world.findings(),
        [
            "INPUT dynamic_table_lag warning <- SLOW",
            "SLOW dynamic_table_lag warning"
        ]
    );
    let busy = Refreshes {
        executing: Some(ago("15m")),
        ..Default::default()
    };
    world.refreshes.summaries.insert(name("SLOW"), busy.into());
    assert_eq!(world.findings(), ["SLOW dynamic_table_lag warning"]);
}

#[test]
fn cancelled_refreshes_in_a_row_are_failures_but_one_alone_is_not() {
    let mut world = World::new();
    for (bare, letters) in [("ONCE", "IC"), ("ALWAYS", "ICCC")] {
        world.table(bare, "10m", "2m", &[]);
        world.refreshed(bare, letters, "1m", "5s");
    }
    assert_eq!(world.findings(), ["ALWAYS dynamic_table_failing critical"]);
}
