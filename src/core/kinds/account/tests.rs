use crate::base::Span;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::{Collector, Expect, Report};
use crate::signals::BudgetDelay;
use crate::testing::*;
use crate::watch::Listed;

#[test]
fn three_failed_polls_in_a_row_are_one_finding_for_the_account() {
    let mut world = World::new();
    let mut poll = |error: Option<&str>| {
        for collector in [Stream::COLLECTOR, Task::COLLECTOR] {
            world.health.record(
                Report {
                    collector,
                    error: error.map(Into::into),
                    took: Span::ZERO,
                },
                NOW,
            );
        }
        world.findings()
    };
    for error in [Some("503"), Some("503"), None, Some("503"), Some("503")] {
        assert_eq!(poll(error), QUIET);
    }
    assert_eq!(poll(Some("503")), ["collector_failing critical"]);
}

#[test]
fn expected_object_is_missing_only_from_the_shard_that_should_see_it() {
    let mut world = World::new();
    world.ran("THERE", "5m", "S", "1m");
    world.rule("THERE").expect = Some(Expect::Running);
    world.rule("GONE").expect = Some(Expect::Running);
    assert_eq!(world.findings(), ["D.S.GONE object_missing critical"]);
    world.databases = vec!["OTHER".into()];
    assert_eq!(world.findings(), QUIET);
}

#[test]
fn budget_is_exhausted_past_four_intervals() {
    let mut world = World::new();
    for (waited, count) in [("60m", 0), ("61m", 1)] {
        world.budget_delay = Some(BudgetDelay {
            unread_for: span(waited),
            interval: span("15m"),
            credits_per_read: 1.0,
            budget: 2.0,
        });
        assert_eq!(world.findings().len(), count);
    }
}

fn poll_thrice(world: &mut World, collectors: &[Collector], error: Option<&str>) -> Vec<String> {
    for collector in collectors.repeat(3) {
        let error = error.map(Into::into);
        world.health.record(
            Report {
                collector,
                error,
                took: Span::ZERO,
            },
            NOW,
        );
    }
    world.findings()
}

#[test]
fn outage_is_a_new_finding_when_a_collector_was_already_failing() {
    const LISTINGS: [Collector; 3] = [Stream::COLLECTOR, Task::COLLECTOR, DynamicTable::COLLECTOR];
    const HISTORY: [Collector; 2] = [
        crate::kinds::task::history::READER.collector,
        crate::kinds::dynamic_table::history::READER.collector,
    ];
    let world = &mut World::new();
    poll_thrice(world, &LISTINGS, None);
    let before = poll_thrice(world, &[Pipe::COLLECTOR], Some("bad pipe"));
    assert_eq!(before, ["pipes collector_failing critical"]);
    assert_eq!(
        poll_thrice(world, &LISTINGS, Some("503")),
        ["collector_failing critical"]
    );
    poll_thrice(world, &HISTORY, Some("503"));
    poll_thrice(world, &[Pipe::COLLECTOR], None);
    // History has not been tried again, so it is still the same outage.
    assert_eq!(
        poll_thrice(world, &LISTINGS, None),
        ["collector_failing critical"]
    );
    assert_eq!(
        poll_thrice(world, &HISTORY, Some("no warehouse")),
        ["history collector_failing critical"]
    );
}

#[test]
fn visibility_is_lost_when_graph_history_lacks_every_listed_table() {
    let world = &mut World::new();
    assert_eq!(
        poll_thrice(
            world,
            &[crate::kinds::dynamic_table::graph_history::READER.collector],
            None
        ),
        QUIET
    );
    world.table("NEW", "10m", "1m", &[]).header.created_on = Some(NOW);
    assert_eq!(world.findings(), QUIET);
    world.table("OLD", "10m", "1m", &[]);
    assert_eq!(world.findings(), ["visibility_lost warning"]);
    world.graph.tables.insert(name("OLD"), Default::default());
    assert_eq!(world.findings(), QUIET);
}
