use super::{Demand, Planner, Urgency};
use crate::base::{ObjectName, Span};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{AccountSettings, Header, Listing, Snapshot};
use crate::testing::NOW;

const DAY: i64 = 24 * 60;

/// Polls each minute on an X-Small, and gives the minute of each read with whether it was early.
fn reads(minutes: i64, demand: impl Fn(i64) -> Demand) -> Vec<(i64, bool)> {
    let account = AccountSettings {
        warehouse: Some("WH".into()),
        daily_credit_budget: 2.0,
        ..AccountSettings::default()
    };
    let warehouse = Warehouse {
        header: Header {
            name: ObjectName::in_account("WH"),
            ..Header::default()
        },
        auto_suspend: Some(Span::seconds(30)),
        credits_per_hour: 1.0,
        ..Warehouse::default()
    };
    let snapshot = Snapshot::default().with_objects(Listing::whole(vec![warehouse]));
    let mut planner = Planner::default();
    let read = |minute| {
        let now = NOW + Span::minutes(minute);
        let poll = planner.next(&account, &snapshot, demand(minute), now)?;
        planner.finish(&poll, now + Span::SECOND);
        assert!(planner.ledger.spent(now) <= account.daily_credit_budget);
        Some((minute, poll.is_early))
    };
    (0..minutes).filter_map(read).collect()
}

fn asking(urgency: Option<Urgency>, may_slow_down: bool) -> Demand {
    Demand {
        early_read: urgency,
        with_loads: false,
        may_slow_down,
    }
}

fn timed(reads: &[(i64, bool)]) -> Vec<i64> {
    let timed = reads.iter().filter(|(_, is_early)| !is_early);
    timed.map(|(minute, _)| *minute).collect()
}

#[test]
fn endless_demand_holds_no_timed_read_back() {
    let reads = reads(3 * DAY, |_| asking(Some(Urgency::Explanation), false));
    assert_eq!(timed(&reads), Vec::from_iter((0..3 * DAY).step_by(15)));
    assert!(reads.len() > 3 * (96 + 15), "{}", reads.len());
}

#[test]
fn weak_reason_leaves_reads_for_a_strong_one() {
    let reads = reads(300, |minute| match minute {
        200 => asking(Some(Urgency::LikelyFailure), false),
        _ => asking(Some(Urgency::PossibleFailure), false),
    });
    assert!(reads.contains(&(200, true)) && !reads.contains(&(199, true)));
}

#[test]
fn timed_reads_slow_down_unless_a_sign_goes_unanswered() {
    assert_eq!(timed(&reads(90, |_| asking(None, true))), [0, 30, 60]);
    let flooded = reads(120, |_| asking(Some(Urgency::LikelyFailure), true));
    assert!(flooded.len() < 40, "{flooded:?}");
    let longest_gap = flooded.windows(2).map(|pair| pair[1].0 - pair[0].0).max();
    assert_eq!(longest_gap, Some(15), "{flooded:?}");
}

#[test]
fn what_slower_reads_save_can_be_spent_but_never_holds_the_usual_pace_back() {
    let reads = reads(3 * DAY, |minute| match minute < 2 * DAY {
        true => asking((minute % 30 == 7).then_some(Urgency::LikelyFailure), true),
        false => Demand::default(),
    });
    assert_eq!(reads.len() - timed(&reads).len(), 2 * 48);
    assert!(timed(&reads).ends_with(&Vec::from_iter((2 * DAY..3 * DAY).step_by(15))));
}
