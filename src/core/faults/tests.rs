use crate::base::Span;
use crate::faults::{Faults, Pace};
use crate::incidents::{Incidents, assess};
use crate::kinds::table::model::Newest;
use crate::testing::*;

const PACE: Pace = Pace::Watching {
    withhold_after: None,
};

struct Watch {
    world: World,
    faults: Faults,
}

impl Watch {
    fn of(world: World) -> Self {
        Self {
            world,
            faults: Faults::default(),
        }
    }

    fn poll(&mut self, minute: i64, pace: Pace) -> Vec<String> {
        self.world.elapsed = Span::minutes(minute);
        self.world.with_context(|context| {
            let now = context.snapshot.as_of;
            self.faults.observe(context, pace, now);
            assess(
                &mut self.faults,
                &mut Incidents::default(),
                context,
                pace,
                now,
            );
            lines(&self.faults.findings())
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
fn lag_that_lingers_behind_a_fixed_failure_does_not_page() {
    let mut watch = one_table();
    watch.world.refreshed("T", "F", "1m", "1s");
    watch.lag(0, "15m");
    assert_eq!(watch.lag(2, "15m"), ["T dynamic_table_failing warning"]);
    assert_eq!(watch.lag(3, "1m"), QUIET);
}

#[test]
fn new_suspension_waits_for_the_history_that_it_asked_for() {
    let mut world = World::new();
    world.suspended_task("T", "1s", "SUSPENDED_DUE_TO_ERRORS", "");
    let mut watch = Watch::of(world);
    assert_eq!(
        watch.poll(
            0,
            Pace::Watching {
                withhold_after: Some(ago("5m"))
            }
        ),
        QUIET
    );
    assert!(watch.faults.needs_history(Some(ago("5m"))) && !watch.faults.needs_history(Some(NOW)));
    assert_eq!(
        watch.poll(
            1,
            Pace::Watching {
                withhold_after: Some(NOW)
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
fn one_failed_run_of_a_frequent_task_is_info_until_more_tells() {
    for (letters, last, severity) in [
        ("SSF", "1m", "info"),
        ("SFF", "1m", "warning"),
        ("SSF", "31m", "warning"),
        ("FSSSFSSSSSSF", "1m", "warning"),
    ] {
        let mut world = World::new();
        world.ran("T", "10m", letters, last);
        // A run that is still going keeps the task from being overdue.
        world.run("T", 'E', NOW, span("1s"), span("1s"));
        assert_eq!(
            Watch::of(world).poll(0, PACE),
            [format!("T task_failing {severity}")],
            "{letters}"
        );
    }
    let mut world = World::new();
    world.ran("HOURLY", "1h", "SSF", "1m");
    assert_eq!(
        Watch::of(world).poll(0, PACE),
        ["HOURLY task_failing warning"]
    );
}

#[test]
fn queue_is_judged_by_the_wait_from_before_it_began_until_it_becomes_normal() {
    let mut world = World::new();
    world.ran("T", "15m", &"S".repeat(30), "1m").schedule = None;
    let mut watch = Watch::of(world);
    let mut severities = Vec::new();
    for minute in (15..8 * 24 * 60).step_by(15) {
        let scheduled = NOW + Span::minutes(minute - 10);
        watch.world.run("T", 'S', scheduled, span("4m"), span("1s"));
        watch.world.runs.cursor.as_mut().unwrap().read_to = NOW + Span::minutes(minute);
        let alerts = watch.poll(minute, PACE) == ["T task_queue_drift warning"];
        severities.push((alerts, minute / (24 * 60)));
    }
    severities.dedup_by_key(|(alerts, _)| *alerts);
    assert_eq!(severities, [(false, 0), (true, 0), (false, 7)]);
}
