use std::sync::Arc;

use super::model::{FailureLimits, Resumes};
use crate::base::Span;
use crate::kinds::table::listing::{Gain, Table, Tables};
use crate::model::Databases;
use crate::model::Listing;
use crate::model::{Database, Expect, LookedUp};
use crate::testing::*;

#[test]
fn suspension_is_judged_by_who_did_it() {
    let mut world = World::new();
    world.suspended_task("ERRORS", "1s", "SUSPENDED_DUE_TO_ERRORS", "");
    world.suspended_task("NEW_REASON", "1s", "SOMETHING_NEW", "");
    world
        .suspended_task("ORPHAN", "1s", "CHILD_BECAME_ROOT", "")
        .schedule = None;
    world.suspended_task("PERSON", "31m", "USER_SUSPENDED", "");
    world.suspended_task("EXPECTED", "8d", "USER_SUSPENDED", "");
    world.suspended_task("JUNK", "8d", "SUSPENDED_DUE_TO_ERRORS", "");
    world.rule("EXPECTED").expect = Some(Expect::Running);
    let wanted = [
        ("ERRORS", "critical"),
        ("EXPECTED", "critical"),
        ("JUNK", "info"),
        ("NEW_REASON", "critical"),
        ("ORPHAN", "critical"),
        ("PERSON", "warning"),
    ];
    assert_eq!(
        world.findings(),
        wanted.map(|(bare, severity)| format!("{bare} task_suspended {severity}"))
    );
}

#[test]
fn suspension_is_quiet_when_deploying_parked_run_by_hand_or_over() {
    let mut world = World::new();
    world.suspended_task("DEPLOYING", "29m", "USER_SUSPENDED", "");
    world.suspended_task("PARKED", "1h", "SUSPENDED_DUE_TO_ERRORS", "");
    world.rule("PARKED").expect = Some(Expect::Suspended);
    world
        .suspended_task("BY_HAND", "1d", "USER_SUSPENDED", "")
        .schedule = None;
    world.ran("RESUMED", "5m", "S", "1m").reason_code = Some("SUSPENDED_DUE_TO_ERRORS".into());
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn suspended_finalizer_is_not_run_by_hand_and_its_fix_suspends_the_root_first() {
    let mut world = World::new();
    world.ran("ROOT", "5m", "S", "1m");
    let finalizer = world.suspended_task("LAST", "1h", "USER_SUSPENDED", "");
    (finalizer.schedule, finalizer.finalizes) = (None, Some(name("ROOT")));
    assert_eq!(
        world.finding("LAST").fix,
        "ALTER TASK D.S.ROOT SUSPEND;\nALTER TASK D.S.LAST RESUME;\nALTER TASK D.S.ROOT RESUME;"
    );
}

#[test]
fn skipped_run_does_not_end_a_failure_streak() {
    let mut world = World::new();
    world.ran("TWICE", "5m", "SFKFK", "1m");
    world.ran("THRICE", "5m", "SFKFKF", "1m");
    assert_eq!(
        world.findings(),
        ["THRICE task_failing critical", "TWICE task_failing warning"]
    );
}

#[test]
fn one_failure_is_critical_when_the_next_suspends_it_or_is_far_off() {
    let mut world = World::new();
    world.ran("NIGHTLY", "1d", "SF", "3h");
    for (bare, limit) in [("LAST_CHANCE", 2), ("ENDLESS", 0)] {
        world.ran(bare, "5m", "SF", "1m");
        world.rest.change_part::<FailureLimits>(|limits| {
            _ = limits.roots.insert(
                name(bare),
                LookedUp {
                    read_at: NOW,
                    value: Some(limit),
                },
            )
        });
    }
    assert_eq!(
        world.findings(),
        [
            "ENDLESS task_failing warning",
            "LAST_CHANCE task_failing critical",
            "NIGHTLY task_failing critical"
        ]
    );
}

#[test]
fn failure_is_quiet_after_a_success_a_retry_a_resume_or_a_replace() {
    let mut world = World::new();
    world.ran("LATER", "5m", "FFFS", "1m");
    for (bare, retry) in [("RETRIED", 's'), ("RETRYING", 'e')] {
        world.run(bare, retry, ago("3m"), span("1m"), span("1s"));
        world.ran(bare, "1d", "SF", "3m");
    }
    let resumed = world.ran("RESUMED", "5m", "FFF", "4m");
    (resumed.last_suspended_on, resumed.reason_code) =
        (Some(ago("3m")), Some("SUSPENDED_DUE_TO_ERRORS".into()));
    world.ran("REPLACED", "5m", "FFF", "4m").header.created_on = Some(ago("1m"));
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn stuck_needs_three_times_the_usual_and_fifteen_minutes() {
    let mut world = World::new();
    world.ran("HUNG", "2h", "SSSE", "16m");
    world.ran("BRIEF", "2h", "SSSE", "14m");
    world.ran("FIRST_LONG", "2h", "E", "61m");
    world.ran("FIRST_BRIEF", "2h", "E", "59m");
    world.ran("NEVER_STARTS", "2h", "SSSW", "61m");
    world.run("ALWAYS_LONG", 'S', ago("200m"), Span::ZERO, span("30m"));
    world.ran("ALWAYS_LONG", "2h", "E", "80m");
    assert_eq!(
        world.findings(),
        ["FIRST_LONG", "HUNG", "NEVER_STARTS"].map(|bare| format!("{bare} task_stuck warning"))
    );
}

#[test]
fn overdue_after_two_slots_and_five_minutes() {
    let mut world = World::new();
    world.ran("LATE", "5m", "S", "16m");
    world.ran("NOT_YET", "5m", "S", "14m");
    world.ran("SKIPPING", "5m", "SKKKKKKK", "1m");
    world.run("DAILY", 'S', ago("51h"), Span::ZERO, span("1m"));
    world.task("DAILY", Some("USING CRON 0 10 * * * Europe/Paris"), "");
    // Now is noon on a Monday, so no slot has passed since Friday.
    world.run("WEEKDAYS", 'S', ago("71h"), Span::ZERO, span("1m"));
    world.task(
        "WEEKDAYS",
        Some("USING CRON 0 14 * * MON-FRI Europe/Paris"),
        "",
    );
    assert_eq!(
        world.findings(),
        ["DAILY task_overdue critical", "LATE task_overdue critical"]
    );
}

#[test]
fn overdue_after_one_slot_and_fifteen_minutes_where_slots_are_over_an_hour_apart() {
    let mut world = World::new();
    world.ran("MISSED", "2h", "S", "2h16m");
    world.ran("NOT_YET", "2h", "S", "2h14m");
    world.ran("HOURLY", "1h", "S", "1h30m");
    assert_eq!(world.findings(), ["MISSED task_overdue critical"]);
}

#[test]
fn slot_that_a_deployment_swallowed_is_info_and_one_in_a_long_suspension_is_not() {
    let mut world = World::new();
    let cases = [
        ("SWALLOWED", "6h5m", "5h55m"),
        ("BEFORE_ITS_SLOT", "20h", "19h"),
        ("MEANT", "12h", "1h"),
    ];
    for (bare, suspended, resumed) in cases {
        let last_run = if bare == "BEFORE_ITS_SLOT" {
            "6h"
        } else {
            "30h"
        };
        world.run(bare, 'S', ago(last_run), Span::ZERO, span("1m"));
        let task = world.task(bare, Some("USING CRON 0 6 * * * UTC"), "");
        (task.last_suspended_on, task.last_committed_on) =
            (Some(ago(suspended)), Some(ago(resumed)));
    }
    world.run("REPLACED", 'S', ago("30h"), Span::ZERO, span("1m"));
    world
        .task("REPLACED", Some("USING CRON 0 6 * * * UTC"), "")
        .header
        .created_on = Some(ago("5h50m"));
    let restarted = world.ran("RESTARTED", "1d", "S", "25h");
    (restarted.last_suspended_on, restarted.last_committed_on) = (Some(ago("3h")), Some(ago("3h")));
    let frequent = world.ran("FREQUENT", "5m", "S", "81m");
    (frequent.last_suspended_on, frequent.last_committed_on) = (Some(ago("80m")), Some(ago("1m")));
    let overdue =
        ["REPLACED", "RESTARTED", "SWALLOWED"].map(|bare| format!("{bare} task_overdue info"));
    assert_eq!(world.findings(), overdue);
    assert!(
        world
            .finding("SWALLOWED")
            .fix
            .contains("EXECUTE TASK D.S.SWALLOWED")
    );
}

#[test]
fn triggered_task_is_found_only_when_new_rows_make_its_condition_true_for_certain() {
    let mut world = World::new();
    let mut tables = Vec::new();
    for (source, gained) in [
        ("BUSY", Some("40m")),
        ("RECENT", Some("20m")),
        ("QUIET", None),
    ] {
        world.stream(&format!("ON_{source}"), span("10d")).source = Some(name(source));
        let mut table = Table::default();
        table.header.name = name(source);
        table.last_gain = gained.map(|at| Gain {
            after: ago(at) - span("5m"),
            seen_at: ago(at),
        });
        tables.push(table);
    }
    world
        .rest
        .change_part::<Tables>(|all| all.listed = Listing::whole(tables));
    for (bare, condition, last_run) in [
        ("SILENT", "<BUSY>", "5h"),
        ("EITHER", "<QUIET> OR <BUSY>", "5h"),
        ("BOTH", "<QUIET> AND <BUSY>", "5h"),
        ("GUARDED", "<BUSY> AND HOUR(CURRENT_TIMESTAMP()) = 3", "5h"),
        ("RAN", "<BUSY>", "43m"),
        ("TOO_SOON", "<RECENT>", "5h"),
        ("IDLE", "<QUIET>", "5h"),
    ] {
        let condition = condition
            .replace('<', "SYSTEM$STREAM_HAS_DATA('ON_")
            .replace('>', "')");
        let task = world.ran(bare, "5m", "S", last_run);
        let code = Arc::make_mut(&mut task.code);
        code.waits_for = crate::sql::condition_streams(&condition, &name(bare));
        (code.condition, task.schedule) = (Some(condition), None);
    }
    world.learn(&world.snapshot());
    assert_eq!(
        world.findings(),
        [
            "EITHER task_not_triggered critical",
            "SILENT task_not_triggered critical"
        ]
    );
}

#[test]
fn overdue_is_quiet_when_just_resumed_triggered_a_child_or_waiting_for_its_graph() {
    let mut world = World::new();
    world.ran("RESUMED", "5m", "S", "1h").last_committed_on = Some(ago("1m"));
    world.ran("SEEN_TO_RESUME", "5m", "S", "1h");
    world.rest.change_part::<Resumes>(|resumes| {
        _ = resumes.tasks.insert(name("SEEN_TO_RESUME"), ago("1m"))
    });
    world.ran("TRIGGERED", "5m", "S", "1h").schedule = None;
    world.ran("ROOT", "20m", "S", "50m");
    let child = world.ran("CHILD", "5m", "E", "49m");
    (child.schedule, child.predecessors) = (None, vec![name("ROOT")]);
    assert_eq!(world.findings(), ["ROOT task_missed_runs warning"]);
}

#[test]
fn overdue_is_quiet_in_a_replica_and_beyond_what_was_read() {
    let mut world = World::new();
    world.task("SILENT", Some("1 HOUR"), "");
    assert_eq!(world.findings(), ["SILENT task_overdue critical"]);
    Arc::make_mut(world.runs.summaries.get_mut(&name("SILENT")).unwrap()).known_from = ago("1h");
    assert_eq!(world.findings(), QUIET);

    world.task("UNREAD", Some("1 HOUR"), "");
    world.runs.cursor.as_mut().unwrap().whole_from = ago("2h");
    assert_eq!(world.findings(), QUIET);

    world.ran("COPY", "5m", "S", "1h");
    let replica = Database {
        name: "D".into(),
        is_replica: true,
        ..Database::default()
    };
    world.rest.set_part(Databases {
        read_at: Some(NOW),
        all: vec![replica],
    });
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn missed_runs_need_two_of_the_last_eight_slots() {
    let mut world = World::new();
    for (bare, long_runs) in [("TWICE", ["10m", "30m"]), ("ONCE_LATELY", ["10m", "60m"])] {
        long_runs
            .iter()
            .for_each(|at| world.run(bare, 'S', ago(at), Span::ZERO, span("7m")));
        world.task(bare, Some("USING CRON */5 * * * * UTC"), "");
    }
    // A run at every slot, although each outlasts it.
    (1..9).for_each(|n| {
        world.run(
            "OVERLAPPING",
            'S',
            NOW - span("5m") * n,
            Span::ZERO,
            span("7m"),
        )
    });
    world.task("OVERLAPPING", Some("5 MINUTE"), "");
    world.ran("SKIPPING", "5m", "SKKSKKKK", "1m");
    assert_eq!(world.findings(), ["TWICE task_missed_runs warning"]);
}

#[test]
fn queue_drift_is_against_the_limit_or_the_usual_and_never_one_slow_start() {
    let mut world = World::new();
    let cases: [(&str, &[(usize, i64)]); 7] = [
        ("OVER_LIMIT", &[(3, 301)]),
        ("DRIFTED", &[(10, 2), (3, 61)]),
        ("DRIFTED_FOR_HOURS", &[(48, 2), (11, 100)]),
        ("DRIFTED_PAST_THE_RECENT_RUNS", &[(72, 2), (20, 100)]),
        ("TOO_FEW_BEFORE", &[(9, 2), (3, 61)]),
        ("ALWAYS_SO", &[(20, 200)]),
        ("ONE_SLOW_START", &[(12, 2), (1, 600)]),
    ];
    for (bare, stretches) in cases {
        let waits = stretches
            .iter()
            .flat_map(|(count, seconds)| std::iter::repeat_n(Span::seconds(*seconds), *count));
        for (back, wait) in waits.rev().enumerate() {
            world.run(
                bare,
                'S',
                ago("11m") - span("15m") * back as i64,
                wait,
                span("1s"),
            );
        }
        world.task(bare, Some("15 MINUTE"), "");
    }
    assert_eq!(
        world.findings(),
        [
            "DRIFTED",
            "DRIFTED_FOR_HOURS",
            "DRIFTED_PAST_THE_RECENT_RUNS",
            "OVER_LIMIT"
        ]
        .map(|bare| format!("{bare} task_queue_drift warning"))
    );
    assert!(world.finding("OVER_LIMIT").fix.contains("serverless"));
    world.tasks[0].warehouse = Some("ETL".into());
    assert!(
        world
            .finding("OVER_LIMIT")
            .fix
            .contains("ALTER WAREHOUSE ETL")
    );
}

#[test]
fn failure_is_over_once_its_stream_is_recreated() {
    let mut world = World::new();
    world.stream("CHANGES", span("13d"));
    Arc::make_mut(&mut world.ran("LOAD", "5m", "FFK", "1m").code).waits_for = vec![name("CHANGES")];
    assert_eq!(world.findings(), ["LOAD task_failing warning"]);
    world.streams[0].header.created_on = Some(ago("3m"));
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn suspension_in_a_replica_is_quiet() {
    let mut world = World::new();
    world.suspended_task("COPY", "1d", "MATCHING_OWNER_NOT_FOUND", "");
    world.table("REPLICATED", "10m", "1m", &[]).is_replica = true;
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn cancellations_in_a_row_are_failures_but_one_alone_is_not() {
    let mut world = World::new();
    for (bare, letters) in [
        ("ONCE", "SC"),
        ("NOW_AND_THEN", "CSC"),
        ("TWICE", "SCKC"),
        ("ALWAYS", "CCC"),
        ("MIXED", "SFC"),
    ] {
        world.ran(bare, "5m", letters, "1m");
    }
    assert_eq!(
        world.findings(),
        [
            "ALWAYS task_failing critical",
            "MIXED task_failing warning",
            "TWICE task_failing warning"
        ]
    );
    assert!(
        world
            .finding("ALWAYS")
            .message
            .starts_with("Was cancelled 3 times")
    );
}

#[test]
fn task_that_gave_up_long_ago_is_abandoned_unless_it_alone_feeds_what_still_runs() {
    let mut world = World::new();
    for bare in ["NEEDED", "REPLACED", "UNREAD", "READ_BY_ABANDONED"] {
        world.suspended_task(
            bare,
            "11d",
            "SUSPENDED_DUE_TO_ERRORS",
            &format!("INSERT INTO {bare}_rows SELECT 1"),
        );
    }
    world.task("SUCCESSOR", None, "INSERT INTO replaced_rows SELECT 1");
    world.table("BOARD", "10m", "1m", &["NEEDED_ROWS", "REPLACED_ROWS"]);
    world.suspended_table("OLD_BOARD", "20d", None, &["READ_BY_ABANDONED_ROWS"]);
    world.suspended_task(
        "DRAINED",
        "11d",
        "SUSPENDED_DUE_TO_ERRORS",
        "INSERT INTO inbox SELECT 1",
    );
    world.task(
        "DRAIN",
        None,
        "INSERT INTO orders SELECT * FROM inbox; TRUNCATE inbox",
    );
    let mut loud = world.findings();
    loud.retain(|line| !line.ends_with("info"));
    assert_eq!(
        loud,
        [
            "DRAINED task_suspended critical",
            "NEEDED task_suspended critical"
        ]
    );
    assert!(world.finding("NEEDED").message.contains("D.S.BOARD"));
}
