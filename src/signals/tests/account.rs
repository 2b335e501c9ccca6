use super::world::*;
use crate::model::{Collector, Expect, Report, Span};
use crate::signals::HeldBack;

#[test]
fn three_failed_polls_in_a_row_are_one_finding_for_the_account() {
    let mut world = World::new();
    let mut poll = |error: Option<&str>| {
        for collector in [Collector::Streams, Collector::Tasks] {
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
fn visibility_is_lost_with_over_half_and_at_least_ten() {
    for (before, after, is_lost) in [(19, 9, true), (20, 10, false), (9, 0, false)] {
        let mut world = World::new();
        let mut poll = |count: usize| {
            world.streams.clear();
            (0..count).for_each(|n| _ = world.stream(&format!("S{n}"), span("13d")));
            let now = world.snapshot();
            world.memory.learn(&now, &now);
            !world.findings().is_empty()
        };
        assert_eq!(
            [poll(before), poll(after), poll(after), poll(before)],
            [false, is_lost, is_lost, false]
        );
    }
}

#[test]
fn budget_is_exhausted_past_four_intervals() {
    let mut world = World::new();
    for (waited, count) in [("60m", 0), ("61m", 1)] {
        world.held_back = Some(HeldBack {
            unread_for: span(waited),
            interval: span("15m"),
            credits_per_read: 1.0,
            budget: 2.0,
        });
        assert_eq!(world.findings().len(), count);
    }
}
