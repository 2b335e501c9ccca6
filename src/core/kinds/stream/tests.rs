use super::model::Windows;
use crate::base::Span;
use crate::model::LookedUp;
use crate::testing::*;

#[test]
fn near_stale_grows_more_severe() {
    let mut world = World::new();
    for (bare, left) in [
        ("A", span("72h")),
        ("B", span("71h")),
        ("C", span("23h")),
        ("D", Span::ZERO - Span::HOUR),
    ] {
        world.stream(bare, left);
    }
    assert_eq!(
        world.findings(),
        [
            "B stream_near_stale warning",
            "C stream_near_stale critical",
            "D stream_near_stale critical"
        ]
    );
}

#[test]
fn short_window_is_quiet_while_it_is_consumed() {
    let mut world = World::new();
    world.rest.change_part::<Windows>(|windows| {
        _ = windows.tables.insert(
            name("SOURCE"),
            LookedUp {
                read_at: NOW,
                value: Some(Span::DAY),
            },
        )
    });
    for (bare, left) in [("A", "23h"), ("B", "11h"), ("C", "5h")] {
        world.stream(bare, span(left));
    }
    assert_eq!(
        world.findings(),
        [
            "B stream_near_stale warning",
            "C stream_near_stale critical"
        ]
    );
}

#[test]
fn window_is_learned_when_stale_after_moves() {
    let mut world = World::new();
    world.stream("SHARED", span("23h")).source = None;
    let before = world.snapshot();
    assert_eq!(world.findings(), ["SHARED stream_near_stale critical"]);
    world.streams[0].stale_after = Some(NOW + span("23h 59m 30s"));
    world.learn(&before);
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn hidden_source_is_no_fault() {
    let mut world = World::new();
    world.stream("HIDDEN", span("13d")).source = None;
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn stale_and_invalid_is_one_finding_whose_fix_warns_of_the_loss() {
    let mut world = World::new();
    let stream = world.stream("GONE", Span::ZERO);
    (stream.stale, stream.stale_after, stream.invalid_reason) =
        (Some(true), None, Some("Base table is dropped".into()));
    assert_eq!(world.findings(), ["GONE stream_stale critical"]);
    assert!(
        world
            .finding("GONE")
            .message
            .contains("Base table is dropped")
            && world.finding("GONE").fix.contains("loses data")
    );
}

#[test]
fn long_stale_is_info_unless_a_started_task_reads_it() {
    let mut world = World::new();
    for bare in ["JUNK", "NEEDED"] {
        world.stream(bare, Span::ZERO - span("8d")).stale = Some(true);
    }
    world.task("READER", None, "INSERT INTO t SELECT * FROM needed");
    assert_eq!(
        world.findings(),
        ["JUNK stream_stale info", "NEEDED stream_stale critical"]
    );
}

#[test]
fn message_names_the_root_that_keeps_its_consumer_from_running() {
    let mut world = World::new();
    world.stream("CHANGES", span("2d"));
    world.suspended_task("ROOT", "1h", "USER_SUSPENDED", "SELECT 1");
    world
        .task("CHILD", None, "INSERT INTO t SELECT * FROM changes")
        .predecessors = vec![name("ROOT")];
    let finding = world.finding("CHANGES");
    assert!(
        finding.cause.is_none()
            && finding
                .message
                .ends_with("D.S.CHILD never runs, because its root D.S.ROOT is suspended.")
    );
}

#[test]
fn fixes_name_the_source_by_its_kind() {
    for (source_type, on, alter) in [
        ("Table", "TABLE", Some("TABLE")),
        ("Dynamic Table", "DYNAMIC TABLE", Some("DYNAMIC TABLE")),
        ("External Table", "EXTERNAL TABLE", None),
        ("directory table", "STAGE", None),
        ("View", "VIEW", None),
    ] {
        let mut world = World::new();
        world.stream("NEAR", span("1h"));
        world.stream("STALE", Span::ZERO).stale = Some(true);
        world
            .streams
            .iter_mut()
            .for_each(|stream| stream.source_type = Some(source_type.into()));
        assert!(
            world
                .finding("STALE")
                .fix
                .ends_with(&format!(" ON {on} D.S.SOURCE;")),
            "{source_type}"
        );
        let wanted = alter.map(|kind| {
            format!("ALTER {kind} D.S.SOURCE SET MAX_DATA_EXTENSION_TIME_IN_DAYS = 28;")
        });
        assert_eq!(
            world
                .finding("NEAR")
                .fix
                .lines()
                .find(|line| line.starts_with("ALTER")),
            wanted.as_deref()
        );
    }
}

#[test]
fn stream_in_a_replica_does_not_page_and_is_repaired_in_the_primary() {
    let mut world = World::new();
    world.stream("COPIED", Span::ZERO).stale = Some(true);
    world.table("ALSO_COPIED", "10m", "1m", &[]).is_replica = true;
    assert_eq!(world.findings(), ["COPIED stream_stale info"]);
    assert!(world.finding("COPIED").fix.contains("primary"));
}
