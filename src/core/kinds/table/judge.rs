//! Tables whose newest row is too old.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::last_change::LastChanges;
use super::listing::Tables;
use super::model::{NOT_A_TIME, Newest, Reading, reading_of};
use super::signals::{DATA_STALE, FRESHNESS_UNKNOWN};
use crate::base::{Span, Time};
use crate::kinds::dynamic_table::model::{DynamicTable, TargetLag};
use crate::model::{Absences, BrokenLimit, FreshnessCheck, Node, Object};
use crate::signals::{Context, Fix, Observation, Severity, message, sql};

/// A writer's clock can be this far ahead. A zone that is not set puts rows an hour or more ahead.
const CLOCK_SKEW: Span = Span::minutes(30);
/// No zone is further ahead of UTC.
const LARGEST_OFFSET: Span = Span::hours(14);

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let unrefreshed = LazyCell::new(|| below_unrefreshed_tables(context));
    let judge = |check: &FreshnessCheck| {
        let observation = judge_check(context, check)?;
        let is_stale = observation.signal == DATA_STALE;
        let table = context
            .lineage
            .node(&observation.id)
            .filter(|_| is_stale)
            .and_then(|node| unrefreshed.get(&node).copied())
            .or_else(|| context.snapshot.get::<DynamicTable>(&check.table))
            .filter(|table| is_stale && is_never_refreshed(context, table))
            .filter(|table| {
                let is_too_old = |time| {
                    check
                        .broken_limit(time, table.header.seen_at, &[])
                        .is_some()
                };
                table.data_time.is_some_and(is_too_old)
            });
        Some(match table {
            Some(table) => blame_target_lag(observation, table),
            None => observation,
        })
    };
    context.checks.iter().filter_map(judge).collect()
}

/// A `DOWNSTREAM` table is only refreshed for a running dynamic table that has a target lag.
fn is_never_refreshed(context: &Context<'_>, table: &DynamicTable) -> bool {
    table.target_lag == TargetLag::Downstream
        && !table.is_suspended()
        && !table.is_replica
        && table.target(context.lineage).is_none()
}

/// For each node, the stalest table at or above it that nothing refreshes.
fn below_unrefreshed_tables<'a>(context: &Context<'a>) -> HashMap<Node, &'a DynamicTable> {
    let tables = context.snapshot.objects::<DynamicTable>().iter();
    let mut tables: Vec<_> = tables
        .filter(|table| is_never_refreshed(context, table))
        .collect();
    tables.sort_by_key(|table| table.data_time);
    let mut below = HashMap::default();
    for table in tables {
        if let Some(node) = context.lineage.node(&table.id()) {
            context.lineage.label_downstream(&mut below, node, table);
        }
    }
    below
}

fn blame_target_lag(stale: Observation, table: &DynamicTable) -> Observation {
    let name = table.name();
    let advice = Fix::advice(
        "Resume the dynamic table that should read it, or give it a target lag of its own:",
    );
    stale
        .sentence(format!(
            "Nothing refreshes {name}: its target lag is DOWNSTREAM, and Frostwatch sees no running dynamic table with a target lag that reads it."
        ))
        .fix(advice.run(sql!("ALTER DYNAMIC TABLE {} SET TARGET_LAG = '<within the freshness limit>'", name)))
}

fn judge_check(context: &Context<'_>, check: &FreshnessCheck) -> Option<Observation> {
    let settings = Tables::settings(context.snapshot, context.policy, &check.table);
    let reading = reading_of(context.snapshot, check).filter(|_| !settings.ignore)?;
    let now = reading.read_at;
    let unknown = Observation::new(FRESHNESS_UNKNOWN, Severity::Warning, &check.table, now);
    let absent = context.snapshot.part::<Absences>().named(&check.table);
    let observation = match &reading.newest {
        // Its absence is judged by itself, once it has lasted.
        Newest::Unreadable(_) if absent.iter().any(|it| it.id.kind.is_read_by_sql()) => {
            return None;
        }
        Newest::Unreadable(error) if error == NOT_A_TIME => unknown.message(NOT_A_TIME),
        Newest::Unreadable(error) => unknown.message("It cannot be read").because(Some(error)),
        // As in dbt, no row at all is older than any limit.
        Newest::Empty => {
            let severity = Severity::critical_if(check.error_after.is_some());
            Observation::new(DATA_STALE, severity, &check.table, now)
                .message("It has no row with a time in it")
                .may_be_symptom(true)
        }
        Newest::At(newest) if *newest - now > CLOCK_SKEW => {
            let fix = if *newest - now <= LARGEST_OFFSET + CLOCK_SKEW {
                "If the column holds local time, set the check's `timezone` to that zone. \
                 Otherwise correct those rows, or leave them out with the check's `filter`."
            } else {
                "Correct those rows, or leave them out with the check's `filter`."
            };
            unknown
                .message(message!["Its newest row is in the future, at ", *newest])
                .fix(Fix::advice(fix))
        }
        Newest::At(newest) => {
            let broken = check.broken_limit(*newest, now, &settings.holidays)?;
            stale(context, check, *newest, now, &broken)
        }
    };
    let filter = check.filter.as_ref();
    let listed = context.snapshot.part::<Tables>().listed.get(&check.table);
    Some(
        observation
            .sentence(filter.map(|filter| format!("The check reads rows where {filter}.")))
            .whose(
                listed.and_then(|table| table.header.owner.as_ref()),
                &settings,
            ),
    )
}

fn stale(
    context: &Context<'_>,
    check: &FreshnessCheck,
    newest: Time,
    now: Time,
    broken: &BrokenLimit,
) -> Observation {
    let limit = broken.limit;
    let change = context.snapshot.part::<LastChanges>().get(&check.table);
    let what = match (&check.column, change.and_then(|change| change.at)) {
        (Some(_), _) => "Its newest row is from ",
        (None, Some(_)) => "It last changed at ",
        (None, None) => "It has not changed since it was first watched at ",
    };
    let why = match broken.due_at {
        Some(due_at) => message![
            format!(", and a load was due in the {limit} before "),
            due_at
        ],
        None => message![format!(", and the limit is {limit}")],
    };
    let due = broken
        .due_at
        .unwrap_or(newest + check.warn_after.unwrap_or(limit));
    Observation::new(
        DATA_STALE,
        Severity::critical_if(broken.is_error),
        &check.table,
        now,
    )
    .message(message![what, newest, why])
    .late(newest, due)
    .may_be_symptom(true)
}

/// Whether the table is stale at `now`, unless a row has come since the reading.
pub fn would_be_stale(check: &FreshnessCheck, reading: &Reading, now: Time) -> bool {
    reading
        .newest_row()
        .is_some_and(|newest| check.broken_limit(newest, now, &[]).is_some())
}
