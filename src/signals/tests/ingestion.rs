use super::world::*;
use crate::model::{Expect, LoadErrors, Newest, QueueError};

#[test]
fn pipe_states_are_quiet_for_clones_replicas_parked_pipes_and_new_words() {
    let mut world = World::new();
    for state in [
        "RUNNING",
        "STOPPED_CLONED",
        "READ_ONLY",
        "FAILING_OVER",
        "HIBERNATING",
        "PAUSED",
        "STALLED_X",
        "STOPPED_X",
    ] {
        world.pipe(state, state);
    }
    world.pipe("PARKED", "PAUSED");
    world.rule("PARKED").expect = Some(Expect::Suspended);
    world.pipe("JUNK", "PAUSED").last_ingested = Some(ago("8d"));
    let wanted = [
        "JUNK pipe_stopped info",
        "PAUSED pipe_stopped warning",
        "STALLED_X pipe_stopped critical",
        "STOPPED_X pipe_stopped critical",
    ];
    assert_eq!(world.findings(), wanted);
}

#[test]
fn fix_of_a_stopped_pipe_follows_its_state() {
    for (state, advice) in [
        (
            "PAUSED",
            "ALTER PIPE D.S.P SET PIPE_EXECUTION_PAUSED = FALSE;",
        ),
        ("STOPPED_STAGE_ALTERED", "and then the pipe"),
        ("STOPPED_BY_SNOWFLAKE_ADMIN", "Snowflake Support"),
        ("STOPPED_MISSING_TABLE", "Restore what its state names"),
    ] {
        let mut world = World::new();
        world.pipe("P", state);
        assert!(world.finding("P").fix.contains(advice), "{state}");
    }
}

#[test]
fn load_errors_and_backlog_have_their_windows() {
    let mut world = World::new();
    for (bare, at) in [("FAILS", "59m"), ("FAILED", "61m")] {
        world.pipe(bare, "RUNNING");
        world.loads.pipes.insert(
            name(bare),
            LoadErrors {
                read_at: NOW,
                files: 1,
                last_at: ago(at),
                ..LoadErrors::default()
            },
        );
    }
    world.pipe("BEHIND", "RUNNING").oldest_file = Some(ago("16m"));
    world.pipe("BUSY", "RUNNING").oldest_file = Some(ago("14m"));
    assert_eq!(
        world.findings(),
        [
            "BEHIND pipe_backlog warning",
            "FAILS pipe_load_errors warning"
        ]
    );
}

#[test]
fn channel_is_quiet_when_usable_gone_or_its_rejections_are_old() {
    let mut world = World::new();
    world.channel("BROKEN", "ERR_CHANNEL_MUST_BE_REOPENED");
    world.channel("REJECTS", "SUCCESS").last_rejection = Some(ago("59m"));
    world.channel("REJECTED", "SUCCESS").last_rejection = Some(ago("61m"));
    world.channel("SLOW", "ACTIVE").latency = Some(span("61s"));
    world.channel("QUICK", "ACTIVE").latency = Some(span("60s"));
    world.channel("EXPIRED", "ANYTHING");
    world.channels[5].status = None;
    assert_eq!(
        world.findings(),
        [
            "BROKEN channel_unhealthy critical",
            "REJECTS channel_rejecting_rows warning",
            "SLOW channel_slow warning"
        ]
    );
}

#[test]
fn freshness_is_unknown_for_what_cannot_be_a_newest_row() {
    let mut world = World::new();
    world.check("EMPTY", Newest::Empty);
    world.check("FUTURE", Newest::At(NOW + span("25h")));
    world.check("SOON", Newest::At(NOW + span("20m")));
    world.check("LOCAL_TIME", Newest::At(NOW + span("6h")));
    assert!(world.finding("LOCAL_TIME").fix.contains("timezone"));
    world.check("FRESH", Newest::At(ago("1h")));
    world.check("OLD", Newest::At(ago("7h")));
    assert_eq!(
        world.findings(),
        [
            "EMPTY freshness_unknown warning",
            "FUTURE freshness_unknown warning",
            "LOCAL_TIME freshness_unknown warning",
            "OLD data_stale critical"
        ]
    );
}

#[test]
fn running_pipe_is_stopped_while_it_cannot_read_its_queue() {
    let mut world = World::new();
    for (bare, at, received) in [
        ("DEAF", "1m", "5h"),
        ("JUST_NOW", "1m", "2m"),
        ("RECOVERED", "5m", "1m"),
        ("LONG_AGO", "2h", "5h"),
    ] {
        world.pipe(bare, "RUNNING").queue_error = Some(Box::new(QueueError {
            message: "refused".into(),
            at: Some(ago(at)),
            last_received: Some(ago(received)),
        }));
    }
    assert_eq!(
        world.findings(),
        [
            "DEAF pipe_stopped critical",
            "JUST_NOW pipe_stopped warning"
        ]
    );
}

#[test]
fn stale_data_is_blamed_on_a_downstream_table_that_nothing_pulls() {
    let mut world = World::new();
    world.table("UNPULLED", "DOWNSTREAM", "3d", &["SOURCE"]);
    world.table("BELOW", "", "3d", &["UNPULLED"]);
    world.table("BY_HAND", "DOWNSTREAM", "1m", &["SOURCE"]);
    for (bare, is_blamed) in [("UNPULLED", true), ("BELOW", true), ("BY_HAND", false)] {
        world.check(bare, Newest::At(ago("3d")));
        assert_eq!(
            world
                .finding(bare)
                .message
                .contains("Nothing refreshes D.S.UNPULLED"),
            is_blamed,
            "{bare}"
        );
    }
}
