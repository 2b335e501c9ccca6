use crate::base::Span;
use crate::diagnosis::judge::signals_that_hold;
use crate::diagnosis::tracker::{Pace, Tracker};
use crate::kinds::table::model::Newest;
use crate::testing::*;

const PACE: Pace = Pace {
    withhold_after: None,
    patience: Span::minutes(15),
};

struct Watch {
    world: World,
    tracker: Tracker,
}

impl Watch {
    fn of(world: World) -> Self {
        Self {
            world,
            tracker: Tracker::default(),
        }
    }

    fn poll(&mut self, minute: i64, pace: Pace) -> Vec<String> {
        self.world.elapsed = Span::minutes(minute);
        self.world.with_context(|context| {
            self.tracker
                .observe(signals_that_hold(context), context, context.snapshot.as_of);
            lines(&self.tracker.findings(context, pace))
        })
    }

    /// Polls at `minute`, when every dynamic table has this lag.
    fn lag(&mut self, minute: i64, lag: &str) -> Vec<String> {
        self.world
            .tables
            .iter_mut()
            .for_each(|table| table.data_time = Some(ago(lag) + Span::minutes(minute)));
        self.poll(minute, PACE)
    }
}

fn one_table() -> Watch {
    let mut world = World::new();
    world.table("T", "10m", "1m", &[]);
    Watch::of(world)
}

#[test]
fn lag_must_last_to_appear_and_stay_away_to_clear() {
    let mut watch = one_table();
    let polls = [
        (0, "15m"),
        (1, "1m"),
        (2, "15m"),
        (3, "15m"),
        (4, "15m"),
        (5, "1m"),
        (6, "15m"),
        (7, "1m"),
        (11, "1m"),
        (12, "1m"),
    ];
    assert_eq!(
        polls.map(|(minute, lag)| watch.lag(minute, lag).len()),
        [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]
    );
}

#[test]
fn severity_of_lag_rises_at_once_and_falls_slowly() {
    let mut watch = one_table();
    let polls = [
        (0, "15m"),
        (2, "15m"),
        (3, "30m"),
        (4, "15m"),
        (8, "15m"),
        (9, "15m"),
    ];
    assert_eq!(
        polls.map(|(minute, lag)| watch.lag(minute, lag).concat().ends_with("critical")),
        [false, false, true, true, true, false]
    );
}

#[test]
fn dropped_table_clears_at_once() {
    let mut watch = one_table();
    assert_eq!(
        [watch.lag(0, "15m").len(), watch.lag(2, "15m").len()],
        [0, 1]
    );
    watch.world.tables.clear();
    assert_eq!(watch.poll(3, PACE), QUIET);
}

#[test]
fn lag_that_lingers_behind_a_mended_failure_does_not_page() {
    let mut watch = one_table();
    watch.world.refreshed("T", "F", "1m", "1s");
    watch.lag(0, "15m");
    assert_eq!(watch.lag(2, "15m"), ["T dynamic_table_failing warning"]);
    assert_eq!(watch.lag(3, "1m"), QUIET);
}

#[test]
fn new_suspension_waits_for_the_look_that_it_asked_for() {
    let mut world = World::new();
    world.suspended_task("T", "1s", "SUSPENDED_DUE_TO_ERRORS", "");
    let mut watch = Watch::of(world);
    assert_eq!(
        watch.poll(
            0,
            Pace {
                withhold_after: Some(ago("5m")),
                ..PACE
            }
        ),
        QUIET
    );
    assert!(
        watch.tracker.needs_history(Some(ago("5m"))) && !watch.tracker.needs_history(Some(NOW))
    );
    assert_eq!(
        watch.poll(
            1,
            Pace {
                withhold_after: Some(NOW),
                ..PACE
            }
        ),
        ["T task_suspended critical"]
    );
}

#[test]
fn cause_does_not_wait_out_its_hold_while_its_symptom_pages() {
    let mut watch = one_table();
    watch.world.table("BELOW", "1d", "1m", &["T"]);
    watch.world.check("BELOW", Newest::At(ago("2h")));
    assert_eq!(
        watch.lag(0, "15m"),
        [
            "BELOW data_stale warning <- T",
            "T dynamic_table_lag warning"
        ]
    );
}

#[test]
fn mended_cause_stays_open_until_its_symptom_catches_up_or_patience_ends() {
    const OPEN: [&str; 2] = [
        "LOAD task_suspended critical",
        "ORDERS data_stale warning <- LOAD",
    ];
    for (newest, at_last) in [("0s", &[][..]), ("2h", &["ORDERS data_stale warning"])] {
        let mut world = World::new();
        world.suspended_task(
            "LOAD",
            "1h",
            "GRANT_OWNERSHIP",
            "INSERT INTO orders SELECT 1",
        );
        world.check("ORDERS", Newest::At(ago("2h")));
        let mut watch = Watch::of(world);
        assert_eq!(watch.poll(0, PACE), OPEN);
        (
            watch.world.tasks[0].suspended,
            watch.world.tasks[0].schedule,
        ) = (Some(false), None);
        assert_eq!([watch.poll(1, PACE), watch.poll(60, PACE)], [OPEN, OPEN]);
        let reading = watch.world.readings.get_mut("ORDERS").unwrap();
        (reading.read_at, reading.newest) = (NOW + span("1h"), Newest::At(ago(newest)));
        assert_eq!(watch.poll(61, PACE), at_last);
    }
}
