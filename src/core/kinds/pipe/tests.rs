use super::model::{LoadErrors, QueueError};
use crate::model::Expect;
use crate::testing::*;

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
