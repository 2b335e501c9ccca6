use serde_json::json;

use super::model::{Frequency, ResourceMonitor};
use super::spending::{Spending, Spent};
use crate::base::{ObjectName, Time};
use crate::model::Header;
use crate::testing::*;

fn world_with(used: &str, started: &str, frequency: &str) -> World {
    let mut world = World::new();
    world.task("LOAD", None, "SELECT 1").warehouse = Some("W".into());
    let mut row =
        json!({"name": "M", "level": "ACCOUNT", "credit_quota": "100.00", "suspend_at": "90%"});
    (row["used_credits"], row["frequency"]) = (used.into(), frequency.into());
    (row["start_time"], row["suspend_immediately_at"]) = (cell(ago(started)).into(), "110%".into());
    world.show::<ResourceMonitor>([row]);
    world
}

fn had_used(world: &mut World, credits: f64, then: &str) {
    let spent = Spent {
        samples: vec![(ago(then), credits)],
        ..Spent::default()
    };
    world.rest.set_part(Spending {
        monitors: [(ObjectName::in_account("M"), spent)].into(),
    });
}

#[test]
fn lower_suspend_threshold_counts() {
    assert_eq!(world_with("89.90", "3d", "MONTHLY").findings(), [""; 0]);
    let mut world = world_with("90.00", "3d", "MONTHLY");
    assert_eq!(world.findings(), ["M resource_monitor_exhausted critical"]);
    assert!(
        world
            .finding("M")
            .fix
            .ends_with("ALTER RESOURCE MONITOR M SET CREDIT_QUOTA = 120;")
    );
    world.tasks[0].warehouse = None;
    assert_eq!(world.findings(), ["M resource_monitor_exhausted info"]);
}

#[test]
fn quota_is_foreseen_at_the_present_rate_unless_it_resets_first() {
    for (used_before, started, frequency, warns) in [
        (60.0, "3d", "MONTHLY", true),
        (69.0, "3d", "MONTHLY", false),
        (70.0, "3d", "NEVER", false),
        (66.3, "6d", "WEEKLY", false),
        (66.3, "2d", "WEEKLY", true),
    ] {
        let mut world = world_with("70.00", started, frequency);
        had_used(&mut world, used_before, "4h");
        let expected = Vec::from_iter(warns.then_some("M resource_monitor_near_quota warning"));
        assert_eq!(world.findings(), expected, "{used_before} {frequency}");
    }
}

#[test]
fn monthly_quota_resets_on_the_day_of_its_start_or_the_last_before() {
    let time = |text: &str| Time::from(text.parse::<jiff::Timestamp>().unwrap());
    let monitor = ResourceMonitor {
        header: Header {
            seen_at: time("2026-02-10T12:00:00Z"),
            ..Header::default()
        },
        frequency: Some(Frequency::Monthly),
        start_time: Some(time("2023-08-31T15:00:00Z")),
        ..ResourceMonitor::default()
    };
    assert_eq!(
        monitor.interval(),
        Some((time("2026-01-31T00:00:00Z"), time("2026-02-28T00:00:00Z")))
    );
}

#[test]
fn jump_that_spent_the_quota_is_no_rate_once_that_is_raised() {
    let mut world = world_with("10.00", "3d", "MONTHLY");
    had_used(&mut world, 10.0, "2h");
    for quota in ["100", "150"] {
        let mut row =
            json!({"name": "M", "level": "ACCOUNT", "used_credits": "100", "suspend_at": "100%"});
        row["credit_quota"] = quota.into();
        world.show::<ResourceMonitor>([row]);
    }
    assert_eq!(world.findings(), [""; 0]);
}
