use serde_json::json;

use super::model::TaskGraph;
use crate::kinds::task::model::Task;
use crate::testing::*;

fn graph(name: &str, since: &str, reason: &str) -> serde_json::Value {
    json!({
        "name": name, "state": "SUSPENDED", "schedule": "5 MINUTE",
        "last_suspended_on": cell(ago(since)), "last_suspended_reason": reason,
    })
}

fn show_members(world: &mut World) {
    let (root, finalizer) = (r#"{"TaskGraph":"D.S.G"}"#, r#"{"FinalizedGraph":"D.S.G"}"#);
    world.show::<Task>([
        json!({"name": "FIRST", "state": "suspended", "task_relations": root}),
        json!({"name": "LAST", "state": "started", "task_relations": finalizer}),
    ]);
}

#[test]
fn suspension_is_judged_as_a_tasks_is() {
    let mut world = World::new();
    world.show::<TaskGraph>([
        graph("GAVE_UP", "1m", "SUSPENDED_DUE_TO_ERRORS"),
        graph("DEPLOYING", "5m", "USER_SUSPENDED"),
        graph("FORGOTTEN", "2h", "USER_SUSPENDED"),
        graph("JUNK", "90d", "SUSPENDED_DUE_TO_ERRORS"),
        json!({"name": "BY_HAND", "state": "SUSPENDED"}),
    ]);
    assert_eq!(
        world.findings(),
        [
            "FORGOTTEN task_graph_suspended warning",
            "GAVE_UP task_graph_suspended critical",
            "JUNK task_graph_suspended info"
        ]
    );
}

#[test]
fn root_is_overdue_by_the_graphs_schedule() {
    let mut world = World::new();
    world.run("FIRST", 'S', ago("1h"), span("1s"), span("5s"));
    world.show::<TaskGraph>([json!({"name": "G", "state": "STARTED", "schedule": "5 MINUTE"})]);
    show_members(&mut world);
    assert_eq!(world.findings(), ["FIRST task_overdue critical"]);
    assert!(
        world
            .finding("FIRST")
            .fix
            .ends_with("ALTER TASK GRAPH D.S.G RESUME;")
    );
}

#[test]
fn failing_finalizer_is_named_by_the_graph_that_it_suspended() {
    let mut world = World::new();
    world.ran("LAST", "5 MINUTE", "FFF", "1h");
    show_members(&mut world);
    world.show::<TaskGraph>([graph("G", "1h", "SUSPENDED_DUE_TO_ERRORS")]);
    assert_eq!(
        world.findings(),
        [
            "G task_graph_suspended critical",
            "LAST task_failing critical <- G"
        ]
    );
    assert!(
        world
            .finding("G")
            .message
            .contains("3 failures of D.S.LAST: boom")
    );
}

#[test]
fn fix_commits_a_graph_that_has_changes_or_has_never_run() {
    let (mut world, mut changed) = (World::new(), graph("CHANGED", "2h", "USER_SUSPENDED"));
    changed["has_pending_changes"] = "true".into();
    let new = json!({"name": "NEW", "state": "SUSPENDED", "schedule": "5 MINUTE"});
    world.show::<TaskGraph>([changed, new, graph("SAME", "2h", "USER_SUSPENDED")]);
    let commits =
        ["CHANGED", "NEW", "SAME"].map(|bare| world.finding(bare).fix.contains(" COMMIT;"));
    assert_eq!(commits, [true, true, false]);
}
