use super::*;
use crate::base::Span;
use crate::incidents::tests::support::*;
use crate::kinds::table::learning::{Allowances, Learner, Reading};
use crate::kinds::table::listing::{Gain, Table, Tables};
use crate::kinds::table::model::Newest;
use crate::kinds::task::model::Task;
use crate::model::{DbtGraph, Expect, Exposure, Header, Kind, Listing, ObjectId, Report};
use crate::testing::*;
use crate::watch::Listed;

const LOADS_RAW: &str = "INSERT INTO raw SELECT 1";

/// The state, and how many minutes ago its data is from and from now more is due.
fn status(world: &World, bare: &str) -> String {
    let (faults, id) = (
        incidents_of(world).faults,
        ObjectId::new(Kind::TABLE, &name(bare)),
    );
    world.with_context(|context| {
        let status = DataStatuses::default().of(&id, context, &faults);
        let minutes = |span: Span| span.0 / Span::MINUTE.0;
        let as_of = status
            .as_of
            .map(|at| format!(", {} old", minutes(NOW - at)));
        let next = next_at(&id, &status, context, &faults);
        let next = next.map(|at| format!(", more in {}", minutes(at - NOW)));
        format!(
            "{}{}{}",
            status.state(),
            as_of.unwrap_or_default(),
            next.unwrap_or_default()
        )
    })
}

fn state(world: &World, bare: &str) -> String {
    status(world, bare).split(',').next().unwrap().to_owned()
}

/// It has run hourly, and last 20 minutes ago.
fn hourly<'a>(world: &'a mut World, bare: &str, letters: &str, body: &str) -> &'a mut Task {
    world.ran(bare, "60 MINUTE", letters, "20m");
    world.tasks.pop();
    let task = world.task(bare, Some("60 MINUTE"), body);
    std::sync::Arc::make_mut(&mut task.code).body = body.to_owned();
    task
}

fn loaded(world: &mut World, bare: &str, after: &str) {
    let table = Table {
        header: Header {
            name: name(bare),
            seen_at: NOW,
            ..Header::default()
        },
        learner: Box::new(Learner::new(Reading {
            at: NOW,
            ..Reading::default()
        })),
        last_gain: Some(Gain {
            after: ago(after),
            seen_at: NOW,
        }),
        is_dynamic: false,
    };
    world.rest.set_part(Tables {
        listed: Listing::whole(vec![table]),
        ..Tables::default()
    });
}

#[test]
fn good_run_is_evidence_and_tells_when_more_comes() {
    let mut world = World::new();
    hourly(&mut world, "LOAD", "SSS", LOADS_RAW);
    assert_eq!(status(&world, "RAW"), "open, 19 old, more in 40");
    assert_eq!(status(&world, "OTHER"), "unknown");
}

#[test]
fn refresh_that_brings_nothing_does_not_make_data_newer() {
    let mut world = World::new();
    world.ran("LOAD", "5 MINUTE", "SFF", "170m");
    world.tasks.clear();
    world.suspended_task("LOAD", "169m", "SUSPENDED_DUE_TO_ERRORS", LOADS_RAW);
    world.table("MART", "10m", "3m", &["RAW", "COUNTRIES"]);
    world.refreshed("MART", "NNN", "3m", "1s");
    assert_eq!(status(&world, "MART"), "closed, 179 old");
}

#[test]
fn lookup_table_does_not_hold_data_back() {
    let mut world = World::new();
    world.check("COUNTRIES", Newest::At(ago("50m")));
    world.table("MART", "10m", "3m", &["EVENTS", "COUNTRIES"]);
    world.refreshed("MART", "III", "3m", "1s");
    assert!(status(&world, "MART").starts_with("open, 3 old"));
}

#[test]
fn grace_and_info_close_it_but_intent_does_not() {
    for since in ["1m", "20d"] {
        let mut world = World::new();
        world.suspended_task("LOAD", since, "USER_SUSPENDED", LOADS_RAW);
        world.check("RAW", Newest::At(ago("5m")));
        assert_eq!(state(&world, "RAW"), "closed");
        world.rule("LOAD").expect = Some(Expect::Suspended);
        assert_eq!(state(&world, "RAW"), "open");
    }
}

#[test]
fn stopped_writer_does_not_count_once_its_table_is_loaded_without_it() {
    let mut world = World::new();
    world.suspended_task("LOAD", "2h", "USER_SUSPENDED", LOADS_RAW);
    world.check("RAW", Newest::At(ago("5m")));
    loaded(&mut world, "RAW", "3h");
    assert_eq!(state(&world, "RAW"), "closed");
    loaded(&mut world, "RAW", "1h");
    assert_eq!(state(&world, "RAW"), "open");
}

#[test]
fn load_after_a_failure_proves_a_good_run_only_of_one_statement() {
    let two = "BEGIN INSERT INTO raw SELECT 1; DELETE FROM queue; END";
    for (body, expected) in [(LOADS_RAW, "open"), (two, "closed")] {
        let mut world = World::new();
        hourly(&mut world, "LOAD", "SSF", body);
        loaded(&mut world, "RAW", "10m");
        assert_eq!(state(&world, "RAW"), expected, "{body}");
    }
}

#[test]
fn run_that_was_due_is_unknown_downstream_until_history_tells() {
    let mut world = World::new();
    hourly(&mut world, "LOAD", "SSS", LOADS_RAW);
    world.table("MART", "1h", "1m", &["RAW"]);
    assert_eq!(state(&world, "MART"), "open");
    world.elapsed = span("41m");
    assert_eq!(state(&world, "MART"), "unknown");
}

#[test]
fn blindness_and_a_spent_quota_reach_healthy_tables() {
    let mut world = World::new();
    works(&mut world, "LOAD", LOADS_RAW);
    assert_eq!(state(&world, "RAW"), "open");
    let report = Report {
        collector: Task::COLLECTOR,
        error: Some("refused".into()),
        took: span("1s"),
    };
    world.health.record(report, NOW);
    assert_eq!(state(&world, "RAW"), "unknown");
    show_monitor(&mut world, "100");
    assert_eq!(state(&world, "RAW"), "closed");
}

#[test]
fn news_goes_round_a_circle() {
    let mut world = World::new();
    works(&mut world, "THERE", "INSERT INTO b SELECT * FROM a");
    works(&mut world, "BACK", "INSERT INTO a SELECT * FROM b JOIN raw");
    failing(&mut world, "LOAD", LOADS_RAW, DIVISION, &["5m"]);
    let faults = incidents_of(&world).faults;
    world.with_context(|context| {
        let mut statuses = DataStatuses::default();
        for table in ["A", "B"] {
            let status = statuses.of(&ObjectId::new(Kind::TABLE, &name(table)), context, &faults);
            assert_eq!(status.state(), DataState::Closed, "{table}");
        }
    });
}

#[test]
fn maximum_age_is_a_need_and_also_evidence() {
    let seen = DataStatus {
        as_of: Some(ago("1h")),
        ..DataStatus::default()
    };
    let never_seen = DataStatus {
        unchanged_since: Some(ago("1h")),
        ..DataStatus::default()
    };
    let states = |status: &DataStatus| ["2h", "30m"].map(|age| status.state_for(span(age), NOW));
    assert_eq!(states(&seen), [DataState::Open, DataState::Closed]);
    assert_eq!(states(&never_seen), [DataState::Unknown, DataState::Closed]);
}

#[test]
fn impact_counts_what_has_no_finding_and_tells_its_team() {
    let mut world = World::new();
    failing(
        &mut world,
        "LOAD",
        LOADS_RAW,
        DIVISION,
        &["15m", "10m", "5m"],
    );
    team(&mut world, "REVENUE", "reports");
    world.rest.set_part(DbtGraph {
        models: vec![(name("REVENUE"), vec![name("RAW")])],
        exposures: vec![Exposure {
            name: "board".into(),
            owner: Some("Finance".into()),
            reads: vec![name("REVENUE")],
        }],
    });
    let incident = &incidents_of(&world).open[0].clone();
    let impact = &incident.wording.impact;
    assert_eq!(
        (impact.objects, impact.team_names()),
        (2, vec!["reports".to_owned()])
    );
    assert!(
        incident
            .message(crate::model::Disclosure::Masked)
            .contains("board (Finance)")
    );
    assert_eq!(
        incident.held_up_for(&incident.notices[0].labels),
        "It holds up 1 table: D.S.REVENUE"
    );
}

#[test]
fn purge_is_no_load() {
    for (rows, expected) in [(990, "closed"), (1010, "open")] {
        let mut world = World::new();
        world.suspended_task("OLD", "3h", "USER_SUSPENDED", LOADS_RAW);
        hourly(&mut world, "OTHER", "SSS", LOADS_RAW);
        loaded(&mut world, "RAW", "5h");
        let reading = |at, rows| Reading {
            at: ago(at),
            rows,
            ..Reading::default()
        };
        let mut table = world
            .rest
            .part::<Tables>()
            .listed
            .get(&name("RAW"))
            .unwrap()
            .clone();
        *table.learner = Learner::new(reading("10m", 1000));
        let allowances = Allowances {
            poll_interval: span("5m"),
            abandoned_after: span("7d"),
            holidays: &[],
            stagger: 0,
        };
        table.learner.observe(reading("5m", rows), &allowances);
        world
            .rest
            .change_part::<Tables>(|it| it.listed = Listing::whole(vec![table]));
        assert_eq!(state(&world, "RAW"), expected);
    }
}

#[test]
fn good_run_does_not_meet_a_stated_age_until_a_load_is_seen() {
    let mut world = World::new();
    hourly(&mut world, "LOAD", "SSS", LOADS_RAW);
    loaded(&mut world, "RAW", "5h");
    let (faults, id) = (
        incidents_of(&world).faults,
        ObjectId::new(Kind::TABLE, &name("RAW")),
    );
    let status = world.with_context(|context| DataStatuses::default().of(&id, context, &faults));
    assert_eq!(status.state(), DataState::Open);
    assert_eq!(status.state_for(span("2h"), NOW), DataState::Unknown);
}

#[test]
fn table_that_was_built_from_a_stopped_input_stays_that_old_after_the_repair() {
    let (mut world, mut memory) = (World::new(), Memory::default());
    world.check("RAW", Newest::At(ago("50m")));
    world.check("REPORT", Newest::At(ago("20m")));
    hourly(
        &mut world,
        "BUILD",
        "SSS",
        "INSERT INTO report SELECT * FROM raw",
    );
    world.suspended_task("LOAD", "49m", "SUSPENDED_DUE_TO_ERRORS", LOADS_RAW);
    later(&mut memory, &mut world, "0m");
    world.tasks.pop();
    assert!(status(&world, "REPORT").starts_with("open, 50 old"));
}

#[test]
fn replacing_a_task_that_failed_does_not_open_what_is_below_it() {
    let mut world = World::new();
    hourly(&mut world, "LOAD", "SSF", LOADS_RAW)
        .header
        .created_on = Some(ago("1m"));
    hourly(
        &mut world,
        "BUILD",
        "SSS",
        "INSERT INTO report SELECT * FROM raw",
    );
    assert_eq!(state(&world, "REPORT"), "unknown");
}
