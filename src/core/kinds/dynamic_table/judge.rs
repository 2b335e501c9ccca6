//! Dynamic tables that are failing, late or wasteful, and what it takes to end a fault.

use super::advice::remedy;
use super::judge_suspended::suspended;
use super::model::{DynamicTable, RefreshMode, TargetLag};
use super::refreshes::{RefreshAction, RefreshState, Refreshes};
use super::signals::{
    DYNAMIC_TABLE_FAILING, DYNAMIC_TABLE_FULL_REFRESH, DYNAMIC_TABLE_LAG,
    DYNAMIC_TABLE_REINITIALIZED, DYNAMIC_TABLE_SLOW_REFRESH,
};
use crate::base::ident::quote_if_needed;
use crate::base::{Span, Time, counted, how_it_ended, median};
use crate::model::{Expect, Failure, Log, Object, Settings};
use crate::signals::{Aspect, Context, Fix, Observation, Review, Severity, holding, message, sql};

pub fn judge(context: &Context<'_>, table: &DynamicTable, settings: &Settings) -> Vec<Observation> {
    if table.is_suspended() {
        return holding([suspended(context, table, settings)]);
    }
    let log = context.snapshot.part::<Log<Refreshes>>();
    let history = log.get(table.name()).zip(log.as_of());
    let target = table.target(context.lineage);
    let failing = history.and_then(|(refreshes, now)| failing(table, refreshes, now, settings));
    holding([
        failing.map(|failing| failing.period(target)),
        lag(table, settings.limits.max_lag.or(target))
            .filter(|_| settings.limits.max_lag.is_some() || !waits_for_a_consumer(context, table)),
        history.and_then(|(refreshes, _)| reinitialized(table, refreshes)),
        history.and_then(|(refreshes, now)| slow_refresh(table, refreshes, now, target?)),
        full_refresh(table),
    ])
}

/// SHOW tells of a good refresh, so this needs no history.
pub fn review(
    context: &Context<'_>,
    table: &DynamicTable,
    settings: &Settings,
    last: &Observation,
) -> Review {
    let now = table.header.seen_at;
    let refreshed_at = table.data_time.filter(|_| table.has_refreshed);
    if table.is_suspended() && settings.expect == Some(Expect::Suspended) {
        return Review::Silenced;
    } else if last.signal.aspect != Aspect::Flow {
        let is_unjudged = last.signal == DYNAMIC_TABLE_SLOW_REFRESH && table.is_suspended();
        return Review::of(is_unjudged.then(|| last.still(now)));
    }
    if last
        .facts
        .failed_at
        .is_some_and(|at| refreshed_at <= Some(at))
    {
        let unproven = last
            .unproven(DYNAMIC_TABLE_FAILING, "refresh", now)
            .fix(Fix::advice("Once the error is fixed, refresh it:").then(refresh(table)));
        return Review::of(Some(unproven));
    }
    let is_as_late = last.signal == DYNAMIC_TABLE_LAG
        && table.data_time <= last.facts.last_data
        && table.target(context.lineage).is_some();
    Review::of(is_as_late.then(|| last.still(now)))
}

fn refresh(table: &DynamicTable) -> Fix {
    Fix::statement(sql!("ALTER DYNAMIC TABLE {} REFRESH", table.name()))
}

fn failing(
    table: &DynamicTable,
    refreshes: &Refreshes,
    now: Time,
    settings: &Settings,
) -> Option<Observation> {
    let last = refreshes
        .recent
        .last()
        .filter(|refresh| refresh.state.is_failed_or_cancelled())?;
    // SHOW can be newer than the history: it has refreshed since, or someone replaced or resumed it.
    let fresh_start = [
        table.data_time,
        table.header.created_on,
        table.last_suspended_on,
    ]
    .into_iter()
    .max()
    .flatten();
    if Some(last.data_time) < fresh_start {
        return None;
    }
    let start = fresh_start.map(|start| start - Span(1));
    let failures = refreshes.streak.length_after(start);
    let cancellations = refreshes.streak.cancellations_after(start);
    let streak = (failures + cancellations).max(1);
    // People cancel a refresh now and then.
    if streak == 1 && last.state == RefreshState::Cancelled {
        return None;
    }
    let failure = refreshes.last_failure.as_deref();
    let from_upstream = last.state == RefreshState::UpstreamFailed
        || failure.is_some_and(Failure::is_from_upstream);
    let what = if from_upstream {
        "Was not refreshed, for a failure upstream,"
    } else if cancellations == 0 {
        "Failed to refresh"
    } else {
        how_it_ended(failures, cancellations)
    };
    let severity = Severity::critical_if(streak >= settings.limits.failures as usize);
    let mut failing = Observation::new(DYNAMIC_TABLE_FAILING, severity, table.name(), now)
        .message(message![
            format!("{what} {} in a row, last at ", counted(streak, "time")),
            last.ended
        ])
        .failure(failure)
        .began(refreshes.streak.began_after(start))
        .failed_at(Some(last.data_time))
        .may_be_symptom(from_upstream);
    failing.facts.deployed_at = table.header.created_on;
    let fix = remedy(table, failing.facts.error.as_ref()).unwrap_or_else(|| {
        Fix::advice("Fix the error: five failures in a row suspend it.").then(refresh(table))
    });
    Some(failing.fix(fix))
}

fn lag(table: &DynamicTable, target: Option<Span>) -> Option<Observation> {
    let (lag, target) = (table.lag()?, target.filter(|_| !table.is_replica)?);
    // Lag is a sawtooth that peaks near the target on a healthy table.
    if lag <= target + (target / 10).max(Span::MINUTE) {
        return None;
    }
    let severity = Severity::critical_if(lag > target * 2 + Span::minutes(5));
    let what = match table.has_refreshed {
        true => "Its data is from ",
        false => "It has not refreshed since it was created at ",
    };
    let data_time = table.data_time?;
    let fix = Fix::advice("Look at its warehouse's queue and its refresh times. To catch up now:");
    Some(
        Observation::new(
            DYNAMIC_TABLE_LAG,
            severity,
            table.name(),
            table.header.seen_at,
        )
        .message(message![
            what,
            data_time,
            format!(", and its target lag is {target}")
        ])
        .late(data_time, data_time + target)
        .fix(fix.then(refresh(table)))
        .may_be_symptom(true)
        .needs_history(true),
    )
}

/// A `DOWNSTREAM` table is only refreshed for its consumers, so its clock starts when they are done with its data.
fn waits_for_a_consumer(context: &Context<'_>, table: &DynamicTable) -> bool {
    let since = table.header.seen_at - table.target(context.lineage).unwrap_or_default();
    let is_busy_with_it = |consumer: &DynamicTable| {
        let Some(refreshes) = context
            .snapshot
            .part::<Log<Refreshes>>()
            .get(consumer.name())
        else {
            return false;
        };
        let just_done = refreshes
            .recent
            .last()
            .filter(|last| last.state == RefreshState::Succeeded && last.ended > since);
        [refreshes.executing, just_done.map(|last| last.data_time)].contains(&table.data_time)
    };
    let mut consumers = context
        .lineage
        .consumers(&table.id())
        .filter_map(|id| context.snapshot.get::<DynamicTable>(&id.name));
    table.target_lag == TargetLag::Downstream && consumers.any(is_busy_with_it)
}

fn reinitialized(table: &DynamicTable, refreshes: &Refreshes) -> Option<Observation> {
    const JUST_CREATED: Span = Span::HOUR;
    /// Long enough for a weekly job that replaces its input.
    const HABIT: Span = Span::days(8);
    let rebuild = refreshes
        .last_rebuild
        .as_deref()
        .filter(|_| table.mode != RefreshMode::Adaptive)?;
    let now = table.header.seen_at;
    if now - rebuild.at >= Span::HOUR
        || table
            .header
            .created_on
            .is_some_and(|created| rebuild.at - created < JUST_CREATED)
    {
        return None;
    }
    let is_habit = matches!(refreshes.rebuilds[..], [before, last] if last - before <= HABIT);
    let severity = if is_habit {
        Severity::Info
    } else {
        Severity::Warning
    };
    let mut rebuilt = Observation::new(DYNAMIC_TABLE_REINITIALIZED, severity, table.name(), now)
        .message(message!["It was rebuilt from scratch at ", rebuild.at])
        .reason(Some(&rebuild.error))
        .sentence(is_habit.then_some("That is its habit."))
        .began(Some(rebuild.at));
    rebuilt.facts.query_id = rebuild.query_id.clone();
    Some(rebuilt)
}

fn slow_refresh(
    table: &DynamicTable,
    refreshes: &Refreshes,
    now: Time,
    target: Span,
) -> Option<Observation> {
    // A refresh that finds no data says nothing of how long a real one takes.
    let latest = || {
        let done = refreshes
            .recent
            .iter()
            .rev()
            .filter(|refresh| refresh.state == RefreshState::Succeeded);
        done.filter(|refresh| refresh.action != RefreshAction::NoData)
            .filter_map(|refresh| refresh.duration)
            .take(3)
    };
    if latest().filter(|took| *took * 10 > target * 8).count() < 2 || latest().count() < 3 {
        return None;
    }
    let message = format!(
        "Its last 3 refreshes took a median of {}, against a target of {target}",
        median(latest())?
    );
    let slow = Observation::new(
        DYNAMIC_TABLE_SLOW_REFRESH,
        Severity::Warning,
        table.name(),
        now,
    )
    .message(message);
    let Some(warehouse) = table.warehouse.as_deref().map(quote_if_needed) else {
        return Some(slow);
    };
    Some(slow.fix(Fix::advice(format!(
        "Simplify its query, lengthen its TARGET_LAG, or use a larger warehouse than {warehouse}."
    ))))
}

fn full_refresh(table: &DynamicTable) -> Option<Observation> {
    table.fell_to_full().then(|| {
        Observation::new(
            DYNAMIC_TABLE_FULL_REFRESH,
            Severity::Info,
            table.name(),
            table.header.seen_at,
        )
        .message("REFRESH_MODE = AUTO chose FULL, so every refresh rewrites the whole table")
        .reason(table.mode_reason.as_deref())
    })
}
