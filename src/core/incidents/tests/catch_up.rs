use super::support::*;
use crate::faults::Outcome;
use crate::kinds::table::model::Newest;
use crate::model::Expect;
use crate::testing::*;

/// A spent quota has suspended `A`, `B` and `C`. It has just been raised, and `A` works again.
fn raised_quota() -> (World, Memory) {
    let mut world = World::new();
    for task in ["A", "B", "C"] {
        suspend(
            fails(&mut world, task, QUOTA),
            NOW,
            "SUSPENDED_DUE_TO_ERRORS",
        );
    }
    show_monitor(&mut world, "100");
    let mut memory = incidents_of(&world);
    world.elapsed = span("1m");
    show_monitor(&mut world, "0");
    works(&mut world, "A", "");
    later(&mut memory, &mut world, "1m");
    (world, memory)
}

#[test]
fn what_does_not_catch_up_becomes_one_new_incident_as_the_old_alert_resolves() {
    let (mut world, mut memory) = raised_quota();
    later(&mut memory, &mut world, "34m");
    assert_eq!(alerts(&memory), ["M critical"]);
    let script = "-- Resume what has stopped:\nALTER TASK D.S.B RESUME;\nALTER TASK D.S.C RESUME;";
    assert_eq!(fix_of(&memory.open[0]), script);
    later(&mut memory, &mut world, "1m");
    assert_eq!(
        (alerts(&memory), fix_of(&memory.open[0])),
        (vec!["B and C critical".into()], script.into())
    );
    let old = &memory.just_closed[0];
    assert_eq!(old.outcome, Some(Outcome::Recovered));
    assert!(fix_of(old).contains("SET CREDIT_QUOTA"));
}

#[test]
fn quota_that_is_spent_again_alerts_again() {
    for (wait, expected) in [
        (
            "5m",
            ["M critical", "M (again at 2026-03-02 12:08 UTC) critical"],
        ),
        ("3h", ["B and C critical", "M critical"]),
    ] {
        let (mut world, mut memory) = raised_quota();
        later(&mut memory, &mut world, wait);
        show_monitor(&mut world, "100");
        later(&mut memory, &mut world, "1m");
        assert_eq!(alerts(&memory), expected);
    }
}

#[test]
fn script_never_resumes_what_a_person_stopped_meanwhile() {
    let mut world = World::new();
    suspend(
        fails(&mut world, "LOAD", QUOTA),
        NOW,
        "SUSPENDED_DUE_TO_ERRORS",
    );
    fails(&mut world, "RUNAWAY", QUOTA);
    let mut memory = incidents_of(&world);
    suspend(&mut world.tasks[1], NOW, "USER_SUSPENDED");
    later(&mut memory, &mut world, "2h");
    let fix = fix_of(&memory.open[0]);
    assert!(
        fix.contains("\nALTER TASK D.S.LOAD RESUME;")
            && fix.contains("\n-- ALTER TASK D.S.RUNAWAY RESUME;"),
        "{fix}"
    );
}

#[test]
fn downstream_team_gets_a_notice_and_an_alert_only_if_its_table_does_not_catch_up() {
    let mut world = World::new();
    team(&mut world, "A", "ingest");
    team(&mut world, "T", "finance");
    failing(&mut world, "A", "INSERT INTO t SELECT 1", DIVISION, &["2h"]);
    world.check("T", Newest::At(ago("2h")));
    let mut memory = incidents_of(&world);
    works(&mut world, "A", "INSERT INTO t SELECT 1");
    for wait in ["1m", "89m"] {
        later(&mut memory, &mut world, wait);
        assert_eq!(alerts(&memory), ["A warning ingest"]);
    }
    let [notice] = &memory.open[0].notices[..] else {
        panic!("{:?}", memory.open[0].notices)
    };
    assert_eq!(
        memory.open[0].held_up_for(&notice.labels),
        "It holds up 1 table: D.S.T"
    );
    later(&mut memory, &mut world, "1m");
    assert_eq!(alerts(&memory), ["T warning finance"]);
}

#[test]
fn notice_turns_critical_when_a_promise_of_its_team_is_broken() {
    let mut world = World::new();
    team(&mut world, "A", "finance");
    fails(&mut world, "A", QUOTA);
    let mut memory = incidents_of(&world);
    world.rule("A").expect = Some(Expect::Running);
    later(&mut memory, &mut world, "1m");
    let notices = memory.open[0].notices.iter();
    assert_eq!(
        Vec::from_iter(notices.map(|it| it.severity.as_str())),
        ["warning", "critical"]
    );
}

#[test]
fn second_dropped_column_alerts_anew() {
    let mut world = World::new();
    let fail = |world: &mut World, tasks: [&str; 2], column: &str, at: &str| {
        for task in tasks {
            let error = format!("invalid identifier '{column}'");
            failing(
                world,
                task,
                "INSERT INTO x SELECT * FROM orders",
                &error,
                &[at],
            );
        }
    };
    fail(&mut world, ["A", "B"], "NOTE", "5h");
    let mut memory = incidents_of(&world);
    fail(&mut world, ["C", "D"], "TAX", "5m");
    poll(&mut memory, &world);
    assert_eq!(
        alerts(&memory),
        ["ORDERS warning", "ORDERS (no column TAX) warning"]
    );
}
