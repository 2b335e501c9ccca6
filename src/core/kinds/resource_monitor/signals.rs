//! Quotas that are spent, or soon will be.

use super::model::{Frequency, Level, ResourceMonitor};
use super::spending::Spending;
use crate::base::{Span, counted};
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::kinds::warehouse::model::Warehouse;
use crate::kinds::warehouse::users;
use crate::model::{Expect, Object, Settings};

signals! {
    kind: ResourceMonitor::KIND;
    RESOURCE_MONITOR_EXHAUSTED = "resource_monitor_exhausted" {
        summary: "has reached its quota, and stops its warehouses",
        remedy: "As ACCOUNTADMIN: ALTER RESOURCE MONITOR {object} SET CREDIT_QUOTA = <more than now>;",
        stops: Stops::Data,
    }
    RESOURCE_MONITOR_NEAR_QUOTA = "resource_monitor_near_quota" {
        summary: "will reach its quota within a day",
        remedy: "Spend less, or as ACCOUNTADMIN: ALTER RESOURCE MONITOR {object} SET CREDIT_QUOTA = <more than now>;",
        is_held: true,
    }
}

/// The fix offers a quota that leaves this much more than is used.
const ROOM: f64 = 1.2;

pub fn judge(
    context: &Context<'_>,
    monitor: &ResourceMonitor,
    settings: &Settings,
) -> Option<Finding> {
    let mut finding = match monitor.is_stopped() {
        true => exhausted(context, monitor),
        false => near_quota(context, monitor)?,
    };
    let users = users::count(context, |warehouse| {
        monitor.governs(context.snapshot, warehouse)
    });
    let mut seen = context.snapshot.objects::<Warehouse>().iter();
    if users > 0 {
        finding.add_sentence(&format!(
            "Its warehouses run {}.",
            counted(users, "watched object")
        ));
    } else if monitor.level == Some(Level::Warehouse)
        && !seen.any(|warehouse| monitor.governs(context.snapshot, warehouse.name().name()))
    {
        finding.add_sentence("Frostwatch sees none of its warehouses: grant MONITOR on them.");
    }
    if users == 0 || settings.expect == Some(Expect::Suspended) {
        finding.severity = Severity::Info;
    }
    Some(finding)
}

fn exhausted(context: &Context<'_>, monitor: &ResourceMonitor) -> Finding {
    let (name, now) = (monitor.name(), monitor.header.seen_at);
    let finding = Finding::new(RESOURCE_MONITOR_EXHAUSTED, Severity::Critical, name, now);
    if let Some(end) = monitor.end_time.filter(|_| monitor.has_ended()) {
        let fix = format!(
            "-- As ACCOUNTADMIN:\nALTER RESOURCE MONITOR {name} SET END_TIMESTAMP = '<YYYY-MM-DD>';"
        );
        return finding
            .with_message(format!("It reached its end time at {end}"))
            .fix(fix)
            .began(Some(end));
    }
    let spent = Spending::of(context.snapshot, monitor);
    // Enough for a day at the rate so far, which leaves time to decide on more.
    let a_day = spent
        .and_then(|spent| spent.rate(monitor))
        .unwrap_or_default()
        * 24.0;
    let began = spent.and_then(|spent| spent.allowed_until);
    finding
        .with_message(usage(monitor))
        .fix(raise_quota(monitor, a_day))
        .began(began)
}

fn near_quota(context: &Context<'_>, monitor: &ResourceMonitor) -> Option<Finding> {
    let (now, used) = (monitor.header.seen_at, monitor.used?);
    let spent = Spending::of(context.snapshot, monitor)?;
    let rate = spent.rate(monitor).filter(|rate| *rate > 0.0)?;
    let hours_left = (monitor.limit()? - used) / rate;
    let left = Span::seconds((hours_left.min(48.0) * 3600.0) as i64);
    let resets_first = monitor
        .interval()
        .is_some_and(|(_, reset)| reset <= now + left);
    // A daily quota is often spent early in the day, and then lasts.
    let is_as_yesterday = monitor.frequency == Some(Frequency::Daily)
        && spent
            .a_day_before(now)
            .is_some_and(|then| used <= then * ROOM);
    if left > Span::DAY || resets_first || is_as_yesterday {
        return None;
    }
    let finding = Finding::new(
        RESOURCE_MONITOR_NEAR_QUOTA,
        Severity::Warning,
        monitor.name(),
        now,
    );
    let message = format!(
        "{}. At {rate:.2} an hour, that is {left} away",
        usage(monitor)
    );
    let until_reset = monitor
        .interval()
        .map_or(Span::DAY, |(_, reset)| reset - now);
    Some(finding.with_message(message).fix(raise_quota(
        monitor,
        rate * until_reset.as_seconds() / 3600.0,
    )))
}

fn usage(monitor: &ResourceMonitor) -> String {
    let [used, quota, percent] =
        [monitor.used, monitor.quota, monitor.suspends_at].map(Option::unwrap_or_default);
    format!("It has used {used} of {quota} credits, and suspends at {percent}%")
}

/// `to_come` is what will still be spent in this interval, as far as that is known.
fn raise_quota(monitor: &ResourceMonitor, to_come: f64) -> String {
    let needed = monitor
        .used
        .unwrap_or_default()
        .max(monitor.limit().unwrap_or_default())
        + to_come;
    let quota = needed * ROOM * 100.0 / monitor.suspends_at.unwrap_or(100.0);
    // Rounded up to two digits, so that the advice does not change with each credit.
    let unit = 10_f64.powf((quota.log10().floor() - 1.0).max(0.0));
    let reset = monitor
        .interval()
        .map(|(_, reset)| format!(" It resets at {reset}."));
    format!(
        "-- As ACCOUNTADMIN, raise the quota.{}\nALTER RESOURCE MONITOR {} SET CREDIT_QUOTA = {};",
        reset.unwrap_or_default(),
        monitor.name(),
        (quota / unit).ceil() * unit
    )
}
