use super::support::*;
use crate::kinds::task::model::Task;
use crate::model::Expect;
use crate::testing::*;

fn never_resumed<'a>(world: &'a mut World, bare: &str) -> &'a mut Task {
    let task = healthy(world, bare, "");
    suspend(task, NOW, "");
    (task.last_suspended_on, task.reason_code) = (None, None);
    task.header.created_on = Some(ago("2h"));
    task
}

#[test]
fn task_that_was_never_resumed_is_excused_only_where_nothing_runs() {
    let nothing = |_: &mut World| {};
    let neighbour_runs = |world: &mut World| _ = healthy(world, "OTHER", "");
    let is_expected = |world: &mut World| world.rule("A").expect = Some(Expect::Running);
    let took_a_running_name =
        |world: &mut World| world.run("A", 'S', ago("3h"), span("1s"), span("1s"));
    let came_with_a_clone = |world: &mut World| {
        healthy(world, "OTHER", "");
        let table = world.suspended_table("DT", "2h", Some("CLONED_AUTO_SUSPENDED"), &[]);
        table.header.created_on = Some(ago("2h"));
    };
    type Arrange = fn(&mut World);
    let cases: [(Arrange, usize); 5] = [
        (nothing, 0),
        (neighbour_runs, 1),
        (is_expected, 1),
        (took_a_running_name, 1),
        (came_with_a_clone, 0),
    ];
    for (position, (arrange, expected)) in cases.into_iter().enumerate() {
        let (mut world, mut memory) = (World::new(), Memory::default());
        never_resumed(&mut world, "A");
        arrange(&mut world);
        later(&mut memory, &mut world, "0m");
        assert_eq!(alerts(&memory).len(), expected, "case {position}");
    }
}

#[test]
fn suspension_is_excused_while_execute_task_runs_it_and_its_failures_are_not() {
    for (letters, last, expected) in [
        ("SSS", "10m", "A task_suspended info"),
        ("SSS", "3h", "A task_suspended warning"),
        ("FFF", "10m", "A task_failing critical"),
    ] {
        let mut world = World::new();
        suspend(
            world.ran("A", "1h", letters, last),
            ago("1d"),
            "USER_SUSPENDED",
        );
        assert_eq!(world.findings(), [expected]);
    }
}

#[test]
fn new_task_that_feeds_nothing_is_a_warning_at_most() {
    for (body, severity) in [
        ("INSERT INTO scratch SELECT 1", "warning"),
        ("INSERT INTO source SELECT 1", "critical"),
        ("CALL hidden()", "critical"),
    ] {
        let mut world = World::new();
        world.table("MART", "1h", "1m", &["SOURCE"]);
        failing(&mut world, "A", body, DIVISION, &["15m", "10m", "5m"])
            .header
            .created_on = Some(ago("1h"));
        assert_eq!(
            world.findings(),
            [format!("A task_failing {severity}")],
            "{body}"
        );
    }
}

#[test]
fn fewer_failures_than_the_user_allows_are_not_critical() {
    let mut world = World::new();
    world.ran("NIGHTLY", "1d", "SF", "3h");
    assert_eq!(world.findings(), ["NIGHTLY task_failing critical"]);
    world.rule("NIGHTLY").failures = Some(2);
    assert_eq!(world.findings(), ["NIGHTLY task_failing warning"]);
}

#[test]
fn rebuild_is_news_only_the_first_time() {
    let mut world = World::new();
    world.table("T", "1h", "1m", &[]);
    world.refreshed("T", "R", "5m", "1s");
    assert_eq!(world.findings(), ["T dynamic_table_reinitialized warning"]);
    world.refreshed("T", "R", "1d", "1s");
    assert_eq!(world.findings(), ["T dynamic_table_reinitialized info"]);
}

#[test]
fn one_run_by_hand_does_not_start_a_pull_requests_schema() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    for bare in ["A", "B"] {
        never_resumed(&mut world, bare);
    }
    world.run("A", 'S', ago("1h"), span("1s"), span("1s"));
    later(&mut memory, &mut world, "0m");
    assert_eq!(alerts(&memory), [""; 0]);
}

#[test]
fn task_that_comes_back_suspended_hours_after_it_was_dropped_alerts() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    healthy(&mut world, "A", "");
    let before = world.snapshot();
    world.tasks.clear();
    world.learn(&before);
    for wait in ["1m", "2h", "1m"] {
        later(&mut memory, &mut world, wait);
    }
    never_resumed(&mut world, "A");
    later(&mut memory, &mut world, "1m");
    assert_eq!(alerts(&memory), ["A warning"]);
}

#[test]
fn task_suspended_long_ago_is_not_abandoned_when_its_orchestrator_stops() {
    let mut world = World::new();
    suspend(healthy(&mut world, "A", ""), ago("20d"), "USER_SUSPENDED");
    for time in ["5h", "4h", "3h"] {
        world.run("A", 'S', ago(time), span("1s"), span("1s"));
    }
    assert_eq!(world.findings(), ["A task_suspended warning"]);
    assert_eq!(incidents_of(&world).open[0].started_at, ago("3h"));
}

#[test]
fn experiment_that_suspends_itself_is_still_a_warning() {
    let mut world = World::new();
    let task = fails(&mut world, "A", DIVISION);
    task.header.created_on = Some(ago("1h"));
    suspend(task, ago("4m"), "SUSPENDED_DUE_TO_ERRORS");
    assert_eq!(world.findings(), ["A task_suspended warning"]);
}
