//! Quotas that are spent, or soon will be.

use super::model::{Frequency, Level, ResourceMonitor};
use super::spending::Spending;
use crate::base::{Span, counted, some_of};
use crate::kinds::warehouse::model::Warehouse;
use crate::kinds::warehouse::users;
use crate::model::{Expect, Object, Settings};
use crate::signals::{Context, Excuse, Fix, Observation, Severity, Stops, message, signals, sql};

signals! {
    kind: ResourceMonitor::KIND;
    RESOURCE_MONITOR_EXHAUSTED = "resource_monitor_exhausted" {
        summary: "has reached its quota, and stops its warehouses",
        remedy: "As ACCOUNTADMIN, raise its quota.",
        stops: Stops::Data,
    }
    RESOURCE_MONITOR_NEAR_QUOTA = "resource_monitor_near_quota" {
        summary: "will reach its quota within a day",
        remedy: "Spend less, or raise its quota as ACCOUNTADMIN.",
        is_held: true,
    }
}

/// The fix offers a quota that leaves this much more than is used.
const ROOM: f64 = 1.2;
/// And never more than this much of it. A rate that would need more is a burst, which a larger quota only feeds.
const MAX_RAISE: f64 = 1.5;
const MAX_NAMED: usize = 5;

pub fn judge(
    context: &Context<'_>,
    monitor: &ResourceMonitor,
    settings: &Settings,
) -> Option<Observation> {
    let observation = match monitor.is_stopped() {
        true => exhausted(context, monitor),
        false => near_quota(context, monitor)?,
    };
    let governs = |warehouse: &str| monitor.governs(context.snapshot, warehouse);
    let users = users::count(context, governs);
    let listed = context
        .snapshot
        .objects::<Warehouse>()
        .iter()
        .map(Warehouse::name);
    let warehouses: Vec<_> = listed.filter(|name| governs(name.name())).collect();
    let stops = match (monitor.level, warehouses.is_empty()) {
        (Some(Level::Account), _) => "It covers every warehouse of the account".to_owned(),
        (Some(Level::Warehouse), true) => {
            "Frostwatch sees none of its warehouses: grant MONITOR on them".to_owned()
        }
        (None, true) => "It covers no warehouse".to_owned(),
        (_, false) => format!("It covers {}", some_of(&warehouses, MAX_NAMED)),
    };
    let runs = (users > 0).then(|| format!(", used by {}", counted(users, "watched object")));
    let is_unneeded = users == 0 || settings.expect == Some(Expect::Suspended);
    Some(
        observation
            .sentence(message![stops, runs, "."])
            .excused(is_unneeded.then_some(Excuse::Unneeded)),
    )
}

fn exhausted(context: &Context<'_>, monitor: &ResourceMonitor) -> Observation {
    let (name, now) = (monitor.name(), monitor.header.seen_at);
    let exhausted = Observation::new(RESOURCE_MONITOR_EXHAUSTED, Severity::Critical, name, now);
    if let Some(end) = monitor.end_time.filter(|_| monitor.has_ended()) {
        let extend = sql!(
            "ALTER RESOURCE MONITOR {} SET END_TIMESTAMP = '<YYYY-MM-DD>'",
            name
        );
        return exhausted
            .message(message!["It reached its end time at ", end])
            .fix(Fix::advice("As ACCOUNTADMIN:").run(extend))
            .began(Some(end));
    }
    let spent = Spending::of(context.snapshot, monitor);
    // Enough for a day at the rate so far, which leaves time to decide on more.
    let a_day = spent
        .and_then(|spent| spent.rate(monitor))
        .unwrap_or_default()
        * 24.0;
    exhausted
        .message(usage(monitor))
        .fix(raise_quota(monitor, a_day))
        .began(spent.and_then(|spent| spent.allowed_until))
}

fn near_quota(context: &Context<'_>, monitor: &ResourceMonitor) -> Option<Observation> {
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
    let near = Observation::new(
        RESOURCE_MONITOR_NEAR_QUOTA,
        Severity::Warning,
        monitor.name(),
        now,
    );
    let message = message![
        usage(monitor),
        format!(". At {rate:.2} an hour, it gets there at about "),
        (now + left).floor(Span::minutes(10))
    ];
    let until_reset = monitor
        .interval()
        .map_or(Span::DAY, |(_, reset)| reset - now);
    Some(near.message(message).fix(raise_quota(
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
fn raise_quota(monitor: &ResourceMonitor, to_come: f64) -> Fix {
    let used = monitor
        .used
        .unwrap_or_default()
        .max(monitor.limit().unwrap_or_default());
    let (wanted, modest) = ((used + to_come) * ROOM, used * MAX_RAISE);
    let quota = wanted.min(modest) * 100.0 / monitor.suspends_at.unwrap_or(100.0);
    // Rounded up to two digits, so that the advice does not change with each credit.
    let unit = 10_f64.powf((quota.log10().floor() - 1.0).max(0.0));
    let quota = ((quota / unit).ceil() * unit) as i64;
    let reset = monitor
        .interval()
        .map(|(_, reset)| format!(" It resets at {reset}."));
    let burst = "At the latest rate this raise will not last. Find the burst of spending first, in WAREHOUSE_METERING_HISTORY.";
    Fix::advice(format!(
        "As ACCOUNTADMIN, raise the quota.{}",
        reset.unwrap_or_default()
    ))
    .note(if wanted > modest { burst } else { "" })
    .run(sql!(
        "ALTER RESOURCE MONITOR {} SET CREDIT_QUOTA = {}",
        monitor.name(),
        quota
    ))
}
