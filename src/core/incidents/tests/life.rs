use super::support::*;
use crate::base::Span;
use crate::kinds::table::model::Newest;
use crate::testing::*;

#[test]
fn alert_outlasts_each_change_of_signal_and_a_restart() {
    let mut world = World::new();
    failing(&mut world, "A", "", DIVISION, &["15m"]);
    let mut incidents = incidents_of(&world);
    assert_eq!(alerts(&incidents), ["A warning"]);
    fails(&mut world, "A", DIVISION);
    poll(&mut incidents, &world);
    for reason in ["USER_SUSPENDED", "SUSPENDED_DUE_TO_ERRORS"] {
        suspend(&mut world.tasks[0], NOW, reason);
        incidents.restart();
        later(&mut incidents, &mut world, "1m");
        assert_eq!(alerts(&incidents), ["A warning", "A critical"]);
    }
    works(&mut world, "A", "");
    later(&mut incidents, &mut world, "1m");
    assert_eq!(
        (
            incidents.open.len(),
            incidents.all().next().unwrap().started_at
        ),
        (0, ago("15m"))
    );
}

#[test]
fn flapping_fault_reopens_once_and_must_then_stay_clear_for_an_hour() {
    let (mut world, mut incidents, mut firing) = (World::new(), Memory::default(), Vec::new());
    for (is_broken, wait) in [
        (true, "0m"),
        (false, "10m"),
        (true, "10m"),
        (false, "10m"),
        (true, "50m"),
        (false, "10m"),
        (false, "59m"),
        (false, "1m"),
    ] {
        if is_broken {
            fails_now(&mut world, "A", DIVISION);
        } else {
            works(&mut world, "A", "");
        }
        later(&mut incidents, &mut world, wait);
        firing.push(alerts(&incidents).len());
    }
    assert_eq!(
        (firing, incidents.all().count()),
        (vec![1, 0, 1, 1, 1, 1, 1, 0], 1)
    );
}

#[test]
fn incidents_that_turn_out_to_be_one_keep_their_alerts() {
    let (mut world, error) = (World::new(), "Unknown function TIDY");
    fails(&mut world, "A", error);
    fails(&mut world, "B", error);
    let mut incidents = incidents_of(&world);
    let second_id = incidents.open[1].id.clone();
    fails(&mut world, "C", error);
    poll(&mut incidents, &world);
    assert_eq!(groups(&incidents), ["error TIDY: A B C"]);
    works(&mut world, "A", "");
    poll(&mut incidents, &world);
    assert_eq!(
        (groups(&incidents), alerts(&incidents)),
        (
            vec!["error TIDY: B C".into()],
            vec!["A critical".into(), "B critical".into()]
        )
    );
    assert!(incidents.open[0].has_id(&second_id));
}

#[test]
fn incident_whose_findings_all_go_to_another_does_not_resolve() {
    let mut world = World::new();
    for (task, function) in [
        ("A", "TIDY"),
        ("B", "TIDY"),
        ("C", "TIDY"),
        ("X", "TRIM2"),
        ("Y", "TRIM2"),
        ("Z", "TRIM2"),
    ] {
        fails(&mut world, task, &format!("Unknown function {function}"));
    }
    let mut incidents = incidents_of(&world);
    for task in ["X", "Y", "Z"] {
        fails(&mut world, task, "Unknown function TIDY");
    }
    poll(&mut incidents, &world);
    assert_eq!(groups(&incidents), ["error TIDY: A B C X Y Z"]);
    assert_eq!(alerts(&incidents), ["TIDY critical", "TRIM2 critical"]);
}

#[test]
fn fault_of_its_own_leaves_a_large_incident_and_an_earlier_one_never_joins() {
    let mut world = World::new();
    fails(&mut world, "EARLIER", DIVISION);
    let mut incidents = incidents_of(&world);
    for task in ["A", "EARLIER", "LATER"] {
        fails(&mut world, task, QUOTA);
    }
    poll(&mut incidents, &world);
    assert_eq!(
        groups(&incidents),
        ["resource_monitor M: A LATER", "task EARLIER: EARLIER"]
    );
    fails(&mut world, "LATER", DIVISION);
    poll(&mut incidents, &world);
    assert_eq!(
        alerts(&incidents),
        ["EARLIER critical", "M critical", "LATER critical"]
    );
}

#[test]
fn shared_cause_alerts_again_when_it_spreads_past_the_labels_of_its_alert() {
    let mut world = World::new();
    team(&mut world, "A", "ingest");
    team(&mut world, "B", "ingest");
    let mut incidents = Memory::default();
    for (task, expected) in [("A", 1), ("B", 1), ("OTHER", 2), ("ANOTHER", 2)] {
        fails(&mut world, task, NO_EXECUTE);
        poll(&mut incidents, &world);
        assert_eq!(
            alerts(&incidents),
            ["ETL critical ingest", "ETL critical"][..expected]
        );
    }
}

#[test]
fn cause_that_begins_after_its_supposed_symptom_alerts_by_itself() {
    let mut world = World::new();
    world.check("T", Newest::At(ago("7h")));
    let mut incidents = incidents_of(&world);
    failing(&mut world, "A", "INSERT INTO t SELECT 1", DIVISION, &["5m"]);
    poll(&mut incidents, &world);
    assert_eq!(groups(&incidents), ["table T: T", "task A: A"]);
}

#[test]
fn record_keeps_ninety_days_and_counts_durations() {
    let mut world = World::new();
    fails(&mut world, "A", DIVISION);
    let mut incidents = incidents_of(&world);
    works(&mut world, "A", "");
    for (wait, kept) in [("5m", 1), ("89d", 1), ("2d", 0)] {
        later(&mut incidents, &mut world, wait);
        assert_eq!(incidents.all().count(), kept);
    }
    assert_eq!(
        (
            incidents.totals.closed["task"],
            incidents.totals.lasted["task"]
        ),
        (1, Span::minutes(20))
    );
}

#[test]
fn changes_are_those_on_its_own_objects_that_may_have_come_before_it() {
    let mut world = World::new();
    healthy(&mut world, "A", "SELECT 1");
    healthy(&mut world, "ELSEWHERE", "SELECT 1");
    let before = world.snapshot();
    healthy(&mut world, "ELSEWHERE", "SELECT 2");
    failing(&mut world, "A", "SELECT 1 / 0", DIVISION, &["0m"]).warehouse = Some("BIG".into());
    world.elapsed = span("5m");
    let mut now = world.snapshot();
    let update = std::mem::replace(&mut now, before);
    crate::polling::take_listings(&mut now, update, Some(NOW + world.elapsed));
    world.rest = now;
    let incidents = incidents_of(&world);
    let texts = Vec::from_iter(
        incidents.open[0]
            .changes
            .iter()
            .map(|change| change.text.as_str()),
    );
    assert_eq!(
        texts,
        [
            "Its definition changed",
            "Its warehouse changed from W to BIG"
        ]
    );
}
