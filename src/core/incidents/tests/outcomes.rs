use super::support::*;
use crate::faults::{Outcome, Pace};
use crate::incidents::assess;
use crate::kinds::table::model::Newest;
use crate::kinds::task::history::READER;
use crate::model::{Disclosure, Expect};
use crate::testing::*;

fn outcomes(memory: &Memory) -> Vec<(String, Outcome)> {
    let closed = memory
        .all()
        .filter_map(|it| Some((it.cause.name.name().to_owned(), it.outcome?)));
    closed.collect()
}

fn failing_task() -> (World, Memory) {
    let (mut world, mut memory) = (World::new(), Memory::default());
    fails(&mut world, "A", DIVISION);
    later(&mut memory, &mut world, "0m");
    (world, memory)
}

#[test]
fn only_a_good_run_or_a_skip_after_a_deployment_ends_a_failure() {
    for letter in ['S', 'K'] {
        let (mut world, mut memory) = failing_task();
        world.run("A", 'K', NOW, span("1s"), span("1s"));
        world.tasks[0].header.created_on = Some(NOW + span("1m"));
        later(&mut memory, &mut world, "9d");
        assert_eq!(alerts(&memory), ["A critical"]);
        assert!(
            memory.open[0]
                .message(Disclosure::Masked)
                .contains(DIVISION)
        );
        world.run("A", letter, NOW + world.elapsed, span("1s"), span("1s"));
        later(&mut memory, &mut world, "1m");
        assert_eq!(outcomes(&memory), [("A".into(), Outcome::Recovered)]);
    }
}

#[test]
fn resume_is_enough_after_a_persons_suspension_or_without_history() {
    for (reason, reads_history, is_enough) in [
        ("USER_SUSPENDED", true, true),
        ("SUSPENDED_DUE_TO_ERRORS", true, false),
        ("SUSPENDED_DUE_TO_ERRORS", false, true),
    ] {
        let mut world = World::new();
        if !reads_history {
            world.health.switch_off(READER.collector);
        }
        suspend(healthy(&mut world, "A", ""), ago("1h"), reason);
        let mut memory = incidents_of(&world);
        (world.tasks[0].suspended, world.tasks[0].schedule) = (Some(false), None);
        later(&mut memory, &mut world, "1m");
        assert_eq!(memory.open.is_empty(), is_enough, "{reason}");
    }
}

#[test]
fn dropped_object_is_removed_after_an_hour_and_keeps_its_alert_if_it_returns() {
    for returns in [false, true] {
        let (mut world, mut memory) = failing_task();
        let task = world.tasks.pop();
        for wait in ["1m", "59m"] {
            later(&mut memory, &mut world, wait);
            assert_eq!(alerts(&memory), ["A critical"]);
        }
        world.tasks.extend(task.filter(|_| returns));
        for _ in 0..2 {
            later(&mut memory, &mut world, "1m");
        }
        let expected = (!returns).then(|| ("A".to_owned(), Outcome::Removed));
        assert_eq!(outcomes(&memory), Vec::from_iter(expected));
    }
}

#[test]
fn ten_running_objects_that_vanish_together_are_hidden_until_they_return() {
    for (count, expected) in [
        (8, &[][..]),
        (9, &["A critical", "visibility_lost warning"]),
    ] {
        let (mut world, mut memory) = failing_task();
        (0..count).for_each(|n| _ = healthy(&mut world, &format!("T{n}"), ""));
        later(&mut memory, &mut world, "1m");
        let hidden = std::mem::take(&mut world.tasks);
        for wait in ["1m", "1h", "1m", "30d"] {
            later(&mut memory, &mut world, wait);
        }
        assert_eq!(alerts(&memory), expected);
        world.tasks = hidden[1..4].to_vec();
        for wait in ["1m", "2h"] {
            later(&mut memory, &mut world, wait);
        }
        assert_eq!(alerts(&memory), expected, "only some have returned");
        world.tasks = hidden;
        later(&mut memory, &mut world, "1m");
        assert_eq!(alerts(&memory), ["A critical"]);
    }
}

#[test]
fn what_is_expected_or_read_alerts_as_missing() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    world.rule("JOB_*").expect = Some(Expect::Running);
    healthy(&mut world, "JOB_1", "INSERT INTO t SELECT * FROM needed");
    healthy(&mut world, "JOB_2", "");
    world.stream("NEEDED", span("13d"));
    world.stream("SPARE", span("13d"));
    later(&mut memory, &mut world, "0m");
    world.tasks.pop();
    world.streams.clear();
    later(&mut memory, &mut world, "1m");
    assert_eq!(alerts(&memory), ["JOB_2 critical"]);
    for wait in ["1h", "30d"] {
        later(&mut memory, &mut world, wait);
        assert_eq!(alerts(&memory), ["JOB_2 critical", "NEEDED warning"]);
    }
}

#[test]
fn configuration_that_silences_a_fault_dismisses_it() {
    let edits: [fn(&mut World); 4] = [
        |world| world.rule("A").ignore = Some(true),
        |world| world.rule("A").expect = Some(Expect::Suspended),
        |world| world.rule("A").muted = Some(vec!["task_suspended".into()]),
        |world| world.databases = vec!["OTHER".into()],
    ];
    for edit in edits {
        let mut world = World::new();
        suspend(
            fails(&mut world, "A", DIVISION),
            NOW,
            "SUSPENDED_DUE_TO_ERRORS",
        );
        let mut memory = incidents_of(&world);
        edit(&mut world);
        later(&mut memory, &mut world, "1m");
        assert_eq!(outcomes(&memory), [("A".into(), Outcome::Dismissed)]);
    }
}

#[test]
fn stale_table_that_turns_unreadable_or_empty_has_not_recovered() {
    let mut world = World::new();
    world.check("T", Newest::At(ago("7h")));
    let mut memory = incidents_of(&world);
    for newest in [Newest::Empty, Newest::Unreadable("refused".into())] {
        world.readings.get_mut("T").unwrap().newest = newest;
        later(&mut memory, &mut world, "1m");
        assert_eq!(alerts(&memory)[0], "T critical");
    }
    world.checks[0].error_after = Some(span("1d"));
    world.checks[0].warn_after = None;
    world.readings.get_mut("T").unwrap().newest = Newest::At(ago("7h"));
    later(&mut memory, &mut world, "1m");
    assert!(outcomes(&memory).contains(&("T".into(), Outcome::Dismissed)));
}

#[test]
fn task_that_fails_now_and_then_is_one_fault_until_it_stays_well() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    healthy(&mut world, "A", "");
    let mut firing = Vec::new();
    for letter in "FSSFSSFSSFSSFSSSSSSSSSSS".chars() {
        world.run("A", letter, NOW + world.elapsed, span("1s"), span("1s"));
        later(&mut memory, &mut world, "10m");
        firing.push(memory.faults.iter().count());
    }
    assert_eq!(firing[6..18], [1; 12]);
    assert_eq!(firing.last(), Some(&0));
}

#[test]
fn failures_with_a_pause_between_them_do_not_come_back_as_flakiness() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    failing(&mut world, "A", "", DIVISION, &["100m", "10m", "5m"]);
    for _ in 0..30 {
        world.run("A", 'S', NOW + world.elapsed, span("1s"), span("1s"));
        later(&mut memory, &mut world, "5m");
        assert_eq!(alerts(&memory), [""; 0]);
    }
}

#[test]
fn two_spent_quotas_do_not_make_a_task_flaky() {
    for (error, faults) in [(QUOTA, 0), (DIVISION, 1)] {
        let mut world = World::new();
        failing(&mut world, "A", "", error, &["60m", "55m", "10m"]);
        for time in ["30m", "5m"] {
            world.run("A", 'S', ago(time), span("1s"), span("1s"));
        }
        assert_eq!(incidents_of(&world).faults.iter().count(), faults);
    }
}

#[test]
fn spent_quota_stays_open_while_its_only_user_is_hidden() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    show_monitor(&mut world, "100");
    suspend(
        fails(&mut world, "A", QUOTA),
        ago("1m"),
        "SUSPENDED_DUE_TO_ERRORS",
    );
    later(&mut memory, &mut world, "1m");
    let before = world.snapshot();
    world.tasks.clear();
    world.learn(&before);
    later(&mut memory, &mut world, "1m");
    assert_eq!(groups(&memory), ["resource_monitor M: M A"]);
}

#[test]
fn resumed_table_gets_time_to_work_off_its_lag() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    let pace = Pace::Watching {
        withhold_after: None,
    };
    let mut alerts_of = |world: &World| {
        world.with_context(|context| {
            memory.faults.observe(context, pace, NOW);
            assess(
                &mut memory.faults,
                &mut memory.incidents,
                context,
                pace,
                NOW,
            );
        });
        alerts(&memory)
    };
    world.suspended_table("DT", "4h", Some("USER_SUSPENDED"), &[]);
    assert_eq!(alerts_of(&world), ["DT warning"]);
    world.tables.clear();
    world.table("DT", "1h", "4h", &[]);
    world.elapsed = span("1m");
    assert_eq!(alerts_of(&world), [""; 0]);
    world.elapsed = span("4m");
    assert_eq!(alerts_of(&world), [""; 0]);
    world.elapsed = span("2h");
    assert_eq!(alerts_of(&world), ["DT critical"]);
}

#[test]
fn muted_suspension_does_not_silence_the_failures_that_led_to_it() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    world.rule("A").muted = Some(vec!["task_suspended".to_owned()]);
    fails(&mut world, "A", DIVISION);
    later(&mut memory, &mut world, "0m");
    suspend(&mut world.tasks[0], ago("1m"), "SUSPENDED_DUE_TO_ERRORS");
    later(&mut memory, &mut world, "1m");
    assert_eq!(alerts(&memory), ["A critical"]);
}

#[test]
fn root_that_a_person_stops_for_its_failing_child_is_the_same_alert_and_is_not_resumed() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    works(&mut world, "ROOT", "");
    fails(&mut world, "CHILD", DIVISION).predecessors = vec![name("ROOT")];
    later(&mut memory, &mut world, "1m");
    suspend(&mut world.tasks[0], NOW + span("1m"), "USER_SUSPENDED");
    for wait in ["1m", "1h"] {
        later(&mut memory, &mut world, wait);
    }
    assert_eq!(alerts(&memory), ["CHILD critical"]);
    let fix = fix_of(&memory.open[0]);
    assert!(fix.contains("-- ALTER TASK D.S.ROOT RESUME"), "{fix}");
}
