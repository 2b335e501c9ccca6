use std::sync::Arc;

use crate::base::Span;
use crate::kinds::table::model::Newest;
use crate::testing::*;

fn stale(world: &mut World, bare: &str) {
    world.check(bare, Newest::At(ago("7h")));
}

#[test]
fn stale_data_is_traced_past_healthy_objects_to_the_pipe() {
    let mut world = World::new();
    world.pipe("PIPE", "PAUSED");
    world.stream("CHANGES", span("13d"));
    world.task("ROOT", None, "INSERT INTO staged SELECT * FROM changes");
    world
        .task("LAST", None, "INSERT INTO d.s.\"ORDERS\" SELECT 1")
        .finalizes = Some(name("ROOT"));
    world.table("REPORT", "10m", "1m", &["ORDERS"]);
    ["ORDERS", "REPORT"]
        .iter()
        .for_each(|bare| stale(&mut world, bare));
    assert_eq!(
        world.findings(),
        [
            "ORDERS data_stale critical <- PIPE",
            "PIPE pipe_stopped critical",
            "REPORT data_stale critical <- PIPE"
        ]
    );
    assert!(
        world
            .finding("PIPE")
            .message
            .ends_with("It explains the findings of 2 objects downstream.")
    );
}

#[test]
fn feed_that_stopped_pages_at_the_first_stale_table() {
    let mut world = World::new();
    world.table("REPORT", "10m", "1m", &["SOURCE"]);
    ["SOURCE", "REPORT"]
        .iter()
        .for_each(|bare| stale(&mut world, bare));
    assert_eq!(
        world.findings(),
        [
            "REPORT data_stale critical <- SOURCE",
            "SOURCE data_stale critical"
        ]
    );
}

#[test]
fn symptom_pages_by_itself_when_what_is_upstream_does_not() {
    let mut world = World::new();
    world.suspended_task("IGNORED", "1d", "USER_SUSPENDED", "INSERT INTO a SELECT 1");
    world.rule("IGNORED").ignore = Some(true);
    world.suspended_task(
        "DEPLOYING",
        "1m",
        "USER_SUSPENDED",
        "INSERT INTO b SELECT 1",
    );
    world.suspended_task("UNPARSED", "1d", "USER_SUSPENDED", "CALL fill('c')");
    world.stream("NEAR", span("2d"));
    world.task("READER", None, "INSERT INTO d SELECT * FROM near");
    ["A", "B", "C", "D"]
        .iter()
        .for_each(|bare| stale(&mut world, bare));
    assert!(
        world.findings().iter().all(|line| !line.contains("<-")),
        "{:?}",
        world.findings()
    );
}

#[test]
fn stopped_task_explains_no_lag() {
    let mut world = World::new();
    world.suspended_task(
        "LOAD",
        "1d",
        "USER_SUSPENDED",
        "INSERT INTO source SELECT 1",
    );
    world.table("LATE", "10m", "15m", &["SOURCE"]);
    assert_eq!(
        world.findings(),
        [
            "LATE dynamic_table_lag warning",
            "LOAD task_suspended warning"
        ]
    );
}

#[test]
fn tables_own_failure_boundary_and_fresh_table_between_all_cut_the_trail() {
    let mut world = World::new();
    world.table("TOP", "1m", "5m", &[]);
    world.table("OWN_FAULT", "1h", "5m", &["TOP"]);
    world.refreshed("OWN_FAULT", "F", "1m", "1s");
    world.table("ACROSS", "10m", "15m", &["|TOP"]);
    world.table("FRESH", "1h", "5m", &["TOP"]);
    world.table("BELOW_FRESH", "10m", "15m", &["FRESH"]);
    assert_eq!(world.findings().len(), 4);
    assert!(
        world.findings().iter().all(|line| !line.contains("<-")),
        "{:?}",
        world.findings()
    );
}

#[test]
fn tables_that_were_suspended_together_page_once_even_with_no_reason_known() {
    let mut world = World::new();
    world.suspended_table("TOP", "1h", None, &[]);
    world.suspended_table("WITH_IT", "1h", None, &["TOP"]);
    world.suspended_table("BEFORE_IT", "2h", None, &["TOP"]);
    let wanted = [
        "BEFORE_IT dynamic_table_suspended warning",
        "TOP dynamic_table_suspended warning",
        "WITH_IT dynamic_table_suspended warning <- TOP",
    ];
    assert_eq!(world.findings(), wanted);
}

#[test]
fn stale_stream_explains_its_failing_reader_and_what_that_fills() {
    let mut world = World::new();
    world.stream("CHANGES", Span::ZERO).stale = Some(true);
    let code = &mut world.ran("LOAD", "5m", "SF", "1m").code;
    Arc::make_mut(code).references =
        crate::sql::references("INSERT INTO orders SELECT * FROM changes", &name("LOAD"));
    stale(&mut world, "ORDERS");
    assert_eq!(
        world.findings(),
        [
            "CHANGES stream_stale critical",
            "LOAD task_failing warning <- CHANGES",
            "ORDERS data_stale critical <- CHANGES"
        ]
    );
}

#[test]
fn stale_data_is_traced_through_a_task_that_drains_a_plain_table() {
    let mut world = World::new();
    world.stream("CHANGES", Span::ZERO).stale = Some(true);
    for (task, body) in [
        ("LAND", "INSERT INTO inbox SELECT * FROM changes"),
        (
            "TIDY",
            "INSERT INTO orders SELECT * FROM inbox; TRUNCATE inbox",
        ),
    ] {
        let code = &mut world.ran(task, "5m", "SS", "1m").code;
        Arc::make_mut(code).references = crate::sql::references(body, &name(task));
    }
    stale(&mut world, "ORDERS");
    assert_eq!(
        world.findings(),
        [
            "CHANGES stream_stale critical",
            "ORDERS data_stale critical <- CHANGES"
        ]
    );
}

#[test]
fn chain_twenty_thousand_deep_has_one_cause() {
    let mut world = World::new();
    (1..=20_000)
        .for_each(|n| _ = world.table(&format!("T{n}"), "10m", "15m", &[&format!("T{}", n - 1)]));
    assert_eq!(
        world
            .findings()
            .iter()
            .filter(|line| line.ends_with("<- T1"))
            .count(),
        19_999
    );
}

#[test]
fn cycle_leaves_exactly_one_finding_to_alert() {
    for length in 1..6 {
        let mut world = World::new();
        (0..length).for_each(|n| {
            _ = world.table(
                &format!("T{n}"),
                "10m",
                "15m",
                &[&format!("T{}", (n + 1) % length)],
            )
        });
        world.task("A", None, "").predecessors = vec![name("B")];
        world.task("B", None, "").predecessors = vec![name("A")];
        assert_eq!(
            world
                .findings()
                .iter()
                .filter(|line| !line.contains("<-"))
                .count(),
            1,
            "{:?}",
            world.findings()
        );
    }
}

#[test]
fn failing_child_or_finalizer_pages_once_with_the_root_that_it_suspended() {
    let mut world = World::new();
    world.suspended_task("ROOT", "1m", "SUSPENDED_DUE_TO_ERRORS", "");
    world.ran("CHILD", "5m", "FFF", "2m").predecessors = vec![name("ROOT")];
    world.ran("LAST", "5m", "FFF", "2m").finalizes = Some(name("ROOT"));
    assert_eq!(
        world.findings(),
        [
            "CHILD task_failing critical <- ROOT",
            "LAST task_failing critical <- ROOT",
            "ROOT task_suspended critical"
        ]
    );
    world.stream("CHANGES", Span::ZERO).stale = Some(true);
    Arc::make_mut(&mut world.tasks[1].code).waits_for = vec![name("CHANGES")];
    let mut alerting = world.findings();
    alerting.retain(|line| !line.ends_with("<- CHANGES"));
    assert_eq!(alerting, ["CHANGES stream_stale critical"]);
}

#[test]
fn upstream_failure_that_is_spelt_as_failed_is_a_symptom() {
    let mut world = World::new();
    for (bare, letters, input) in [("TOP", "IF", "SOURCE"), ("BELOW", "IP", "TOP")] {
        world.table(bare, "10m", "2m", &[input]);
        world.refreshed(bare, letters, "1m", "5s");
    }
    assert_eq!(
        world.findings(),
        [
            "BELOW dynamic_table_failing warning <- TOP",
            "TOP dynamic_table_failing warning"
        ]
    );
}

#[test]
fn abandoned_object_takes_no_blame_from_a_live_one() {
    let mut world = World::new();
    world.pipe("JUNK", "PAUSED").last_ingested = Some(ago("180d"));
    world.stream("CHANGES", span("13d"));
    world.suspended_task(
        "LOAD",
        "7h",
        "USER_SUSPENDED",
        "INSERT INTO orders SELECT * FROM changes",
    );
    stale(&mut world, "ORDERS");
    assert_eq!(
        world.findings(),
        [
            "JUNK pipe_stopped info",
            "LOAD task_suspended critical",
            "ORDERS data_stale critical <- LOAD"
        ]
    );
}
