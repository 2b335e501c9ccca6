//! Dynamic tables that are suspended, failing, late or wasteful.

use super::model::{DynamicTable, RefreshGraph, RefreshMode, TargetLag};
use super::refreshes::{RefreshAction, RefreshState, Refreshes};
use super::signals::{
    DYNAMIC_TABLE_FAILING, DYNAMIC_TABLE_FULL_REFRESH, DYNAMIC_TABLE_LAG,
    DYNAMIC_TABLE_REINITIALIZED, DYNAMIC_TABLE_SLOW_REFRESH, DYNAMIC_TABLE_SUSPENDED,
};
use crate::base::ident::quote_if_needed;
use crate::base::{Span, Time, counted, how_it_ended, how_long_ago, median};
use crate::findings::{Context, Finding, Severity, holding};
use crate::model::{Expect, Failure, Log, Object, Settings};
use crate::watch::Suspension;

pub fn judge(context: &Context<'_>, table: &DynamicTable, settings: &Settings) -> Vec<Finding> {
    let log = context.snapshot.part::<Log<Refreshes>>();
    let history = log.get(table.name()).zip(log.as_of());
    if table.is_suspended() {
        return holding([suspended(
            context,
            table,
            history.map(|(refreshes, _)| refreshes),
            settings,
        )]);
    }
    let target = table.target(context.lineage);
    holding([
        history.and_then(|(refreshes, now)| failing(table, refreshes, now, settings)),
        lag(table, settings.limits.max_lag.or(target))
            .filter(|_| settings.limits.max_lag.is_some() || !waits_for_a_consumer(context, table)),
        history.and_then(|(refreshes, _)| reinitialized(table, refreshes)),
        history.and_then(|(refreshes, now)| slow_refresh(table, refreshes, now, target?)),
        full_refresh(table),
    ])
}

fn suspended(
    context: &Context<'_>,
    table: &DynamicTable,
    refreshes: Option<&Refreshes>,
    settings: &Settings,
) -> Option<Finding> {
    if settings.expect == Some(Expect::Suspended) || table.is_replica {
        return None;
    }
    let (snapshot, now) = (context.snapshot, table.header.seen_at);
    let since = table.last_suspended_on.or(table.header.created_on);
    let ago = how_long_ago(since, now);
    // A reason that was read before this suspension belongs to an earlier one.
    let entry = table
        .graph_entry(snapshot)
        .filter(|_| since <= Some(snapshot.part::<RefreshGraph>().as_of));
    let reason = entry.and_then(|entry| entry.reason_code.as_deref());
    let for_errors = reason.is_some_and(|reason| reason.ends_with("DUE_TO_ERRORS"));
    let for_upstream = reason.map_or_else(
        || fell_with_an_input(context, table),
        |reason| reason.starts_with("UPSTREAM_"),
    );

    let severity = Severity::critical_if(for_errors || settings.expect == Some(Expect::Running));
    let failing_since = refreshes.and_then(|refreshes| refreshes.streak.began());
    let finding = Finding::new(DYNAMIC_TABLE_SUSPENDED, severity, table.name(), now)
        .began(failing_since.or(since));
    let resume = format!("ALTER DYNAMIC TABLE {} RESUME;", table.name());
    let finding = if for_upstream {
        finding
            .with_message(format!("Suspended {ago}, along with a table upstream"))
            .fix(format!("-- Resume that one first.\n{resume}"))
    } else if for_errors {
        let finding =
            finding.with_message(format!("Suspended itself {ago} after repeated failures"));
        finding
            .failure(refreshes.and_then(|r| r.last_failure.as_deref()))
            .fix(format!("-- Mend the error first.\n{resume}"))
    } else if reason == Some("USER_SUSPENDED") {
        finding
            .with_message(format!("A person suspended it {ago}"))
            .fix(resume)
    } else {
        finding
            .with_message(format!("Suspended {ago}"))
            .because(reason)
            .fix(resume)
    };
    let finding = Finding {
        may_be_symptom: for_upstream,
        needs_history: true,
        in_grace: !for_errors
            && since.is_some_and(|since| now - since < settings.limits.suspend_grace),
        ..finding
    };
    Some(context.unless_abandoned(table, settings, since, finding))
}

pub fn suspension(context: &Context<'_>, table: &DynamicTable) -> Option<Suspension> {
    if !table.is_suspended() || table.is_replica {
        return None;
    }
    let at = table.last_suspended_on.or(table.header.created_on);
    let entry = table
        .graph_entry(context.snapshot)
        .filter(|_| at <= Some(context.snapshot.part::<RefreshGraph>().as_of));
    let reason = entry.and_then(|entry| entry.reason_code.as_deref());
    let follows_an_input = reason.map_or_else(
        || fell_with_an_input(context, table),
        |reason| reason.starts_with("UPSTREAM_"),
    );
    // Five failed refreshes take longer than the target lag, so a table that was up to date did not give up.
    let was_up_to_date = || Some(at? - table.data_time? <= table.target(context.lineage)?);
    let is_by_a_person = reason.map_or_else(
        || was_up_to_date() == Some(true),
        |reason| reason == "USER_SUSPENDED",
    );
    Some(Suspension {
        is_by_a_person: is_by_a_person && !follows_an_input,
        at,
        resume: format!("ALTER DYNAMIC TABLE {} RESUME;", table.name()),
        goes_last: follows_an_input,
    })
}

/// With no warehouse the reason is unknown, but Snowflake suspends a table and all below it in one go.
fn fell_with_an_input(context: &Context<'_>, table: &DynamicTable) -> bool {
    let inputs = context
        .lineage
        .inputs(&table.id())
        .filter(|id| id.kind == DynamicTable::KIND);
    inputs
        .filter_map(|id| context.snapshot.get::<DynamicTable>(&id.name))
        .any(|input| {
            let times = input.last_suspended_on.zip(table.last_suspended_on);
            input.is_suspended() && times.is_some_and(|(a, b)| (a - b).max(b - a) <= Span::MINUTE)
        })
}

fn failing(
    table: &DynamicTable,
    refreshes: &Refreshes,
    now: Time,
    settings: &Settings,
) -> Option<Finding> {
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
    let finding = Finding::new(DYNAMIC_TABLE_FAILING, severity, table.name(), now)
        .with_message(format!("{what} {} in a row, last at {}", counted(streak, "time"), last.ended))
        .failure(failure)
        .began(refreshes.streak.began_after(start))
        .fix(format!(
            "-- Mend the error: five failures in a row suspend it.\nALTER DYNAMIC TABLE {} REFRESH;",
            table.name()
        ));
    Some(Finding {
        may_be_symptom: from_upstream,
        ..finding
    })
}

fn lag(table: &DynamicTable, target: Option<Span>) -> Option<Finding> {
    let (lag, target) = (table.lag()?, target.filter(|_| !table.is_replica)?);
    // Lag is a sawtooth that peaks near the target on a healthy table.
    if lag <= target + (target / 10).max(Span::MINUTE) {
        return None;
    }
    let severity = Severity::critical_if(lag > target * 2 + Span::minutes(5));
    let what = if table.has_refreshed {
        "Its data is"
    } else {
        "It has never refreshed, and is"
    };
    let finding = Finding::new(DYNAMIC_TABLE_LAG, severity, table.name(), table.header.seen_at)
        .with_message(format!("{what} {lag} old, against a target of {target}"))
        .late(table.data_time?, table.data_time? + target)
        .fix(format!(
            "-- Look at its warehouse's queue and its refresh times. To catch up now:\nALTER DYNAMIC TABLE {} REFRESH;",
            table.name()
        ));
    Some(Finding {
        may_be_symptom: true,
        needs_history: true,
        ..finding
    })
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

fn reinitialized(table: &DynamicTable, refreshes: &Refreshes) -> Option<Finding> {
    const JUST_CREATED: Span = Span::HOUR;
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
    let finding = Finding::new(
        DYNAMIC_TABLE_REINITIALIZED,
        Severity::Warning,
        table.name(),
        now,
    );
    Some(
        finding
            .with_message(format!("Rebuilt from scratch at {}", rebuild.at))
            .failure(Some(rebuild))
            .began(Some(rebuild.at)),
    )
}

fn slow_refresh(
    table: &DynamicTable,
    refreshes: &Refreshes,
    now: Time,
    target: Span,
) -> Option<Finding> {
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
    let finding = Finding::new(
        DYNAMIC_TABLE_SLOW_REFRESH,
        Severity::Warning,
        table.name(),
        now,
    )
    .with_message(message);
    let Some(warehouse) = table.warehouse.as_deref().map(quote_if_needed) else {
        return Some(finding);
    };
    Some(finding.fix(format!(
        "Simplify its query, lengthen its TARGET_LAG, or use a larger warehouse than {warehouse}."
    )))
}

fn full_refresh(table: &DynamicTable) -> Option<Finding> {
    table.fell_to_full().then(|| {
        Finding::new(
            DYNAMIC_TABLE_FULL_REFRESH,
            Severity::Info,
            table.name(),
            table.header.seen_at,
        )
        .with_message("REFRESH_MODE = AUTO chose FULL, so every refresh rewrites the whole table")
        .because(table.mode_reason.as_deref())
    })
}
