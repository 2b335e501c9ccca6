use std::sync::Arc;

use crate::base::Span;
use crate::incidents::tests::support::{incidents_of, later};
use crate::kinds::table::model::Newest;
use crate::model::Disclosure;
use crate::testing::*;

/// It is 12:00. LEDGER is due at 13:20, after EXTRACT and POST, which take 90 minutes each from `hour` on.
fn nightly(hour: i64) -> World {
    let mut world = World::new();
    let schedule = format!("USING CRON 0 {hour} * * * UTC");
    world.task("EXTRACT", Some(&schedule), "INSERT INTO staged SELECT 1");
    world
        .task("POST", None, "INSERT INTO ledger SELECT * FROM staged")
        .predecessors = vec![name("EXTRACT")];
    for days in 1..6 {
        let slot = NOW - Span::days(days) + Span::hours(hour - 12);
        world.run("EXTRACT", 'S', slot, Span::ZERO, span("90m"));
        world.run("POST", 'S', slot + span("90m"), Span::ZERO, span("90m"));
    }
    world.check("LEDGER", Newest::At(ago("1d") + Span::hours(hour - 9)));
    let check = &mut world.checks[0];
    (check.warn_after, check.error_after) = (None, Some(span("5h")));
    check.due = Some("USING CRON 20 13 * * * UTC".to_owned().into());
    world
}

#[test]
fn step_that_overruns_is_named_with_the_expected_time() {
    let mut world = nightly(9);
    world.run("EXTRACT", 'E', ago("3h"), Span::ZERO, Span::ZERO);
    assert_eq!(world.findings(), ["LEDGER deadline_at_risk warning"]);
    let message = world.finding("LEDGER").message;
    assert!(
        message.contains("13:30:00") && message.contains("EXTRACT has been running"),
        "{message}"
    );
}

#[test]
fn slow_night_that_is_still_in_time_is_nothing() {
    let mut world = nightly(9);
    world.run("EXTRACT", 'S', ago("3h"), Span::ZERO, span("160m"));
    world.run("POST", 'E', ago("20m"), Span::ZERO, Span::ZERO);
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn failed_step_is_the_cause() {
    let mut world = nightly(9);
    world.run("EXTRACT", 'F', ago("3h"), Span::ZERO, span("1m"));
    assert_eq!(
        world.findings(),
        [
            "EXTRACT task_failing critical",
            "LEDGER deadline_at_risk warning <- EXTRACT"
        ]
    );
}

#[test]
fn writer_that_never_meets_the_deadline_is_not_counted_on() {
    let mut world = nightly(11);
    world.readings.get_mut("LEDGER").unwrap().newest = Newest::At(ago("24h"));
    world.run("EXTRACT", 'E', ago("1h"), span("50m"), Span::ZERO);
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn missed_deadline_is_the_same_incident_and_keeps_the_step() {
    let mut world = nightly(9);
    world.run("EXTRACT", 'E', ago("3h"), Span::ZERO, Span::ZERO);
    let mut memory = incidents_of(&world);
    Arc::make_mut(world.runs.summaries.get_mut(&name("EXTRACT")).unwrap())
        .unfinished
        .clear();
    world.run("EXTRACT", 'S', ago("3h"), Span::ZERO, span("185m"));
    world.run("POST", 'E', NOW + span("5m"), Span::ZERO, Span::ZERO);
    later(&mut memory, &mut world, "85m");
    let messages = Vec::from_iter(memory.all().map(|it| it.message(Disclosure::Masked)));
    assert_eq!(messages.len(), 1);
    assert!(
        messages[0].contains("no recent rows, because of the task D.S.EXTRACT"),
        "{messages:?}"
    );
}

#[test]
fn writer_that_has_run_and_brought_nothing_does_not_hide_the_one_that_is_late() {
    let mut world = nightly(9);
    world.run("EXTRACT", 'E', ago("3h"), Span::ZERO, Span::ZERO);
    world.task("ADJUST", Some("60 MINUTE"), "INSERT INTO ledger SELECT 1");
    for time in ["130m", "70m", "10m"] {
        world.run("ADJUST", 'S', ago(time), Span::ZERO, span("1m"));
    }
    assert_eq!(world.findings(), ["LEDGER deadline_at_risk warning"]);
}
