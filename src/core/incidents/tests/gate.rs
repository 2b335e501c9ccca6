use super::support::*;
use crate::incidents::gate::{Verdict, judge};
use crate::kinds::task::model::Task;
use crate::model::Report;
use crate::testing::*;
use crate::watch::Listed;

fn gate(world: &World, bare: &str) -> String {
    let incidents = incidents_of(world);
    world.with_context(|context| {
        match judge(&name(bare), context, &incidents.faults, &incidents.open) {
            Verdict::Open => "open".to_owned(),
            Verdict::Closed(by) => format!("closed by {}", by[0].cause.name.name()),
            Verdict::Unseen(_) => "unseen".to_owned(),
            Verdict::NoSuchObject => "no such object".to_owned(),
        }
    })
}

#[test]
fn gate_closes_for_what_stops_data_upstream_and_never_opens_blind() {
    let mut world = World::new();
    world.stream("NEAR_STALE", span("1h"));
    failing(
        &mut world,
        "LOAD",
        "INSERT INTO raw SELECT 1",
        DIVISION,
        &["5m"],
    );
    healthy(&mut world, "TIDY", "INSERT INTO clean SELECT * FROM raw");
    healthy(
        &mut world,
        "OTHER",
        "INSERT INTO apart SELECT * FROM near_stale",
    );
    assert_eq!(
        ["CLEAN", "APART", "TYPO"].map(|bare| gate(&world, bare)),
        ["closed by LOAD", "open", "no such object"]
    );
    let report = Report {
        collector: Task::COLLECTOR,
        error: Some("refused".into()),
        took: span("1s"),
    };
    world.health.record(report, NOW);
    assert_eq!(gate(&world, "APART"), "unseen");
    show_monitor(&mut world, "100");
    assert_eq!(gate(&world, "APART"), "closed by M");
}
