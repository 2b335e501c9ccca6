//! Tables whose newest row is too old.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::last_change::LastChanges;
use super::listing::Tables;
use super::model::{Newest, Reading, reading_of};
use super::signals::{DATA_STALE, FRESHNESS_UNKNOWN};
use crate::base::{Span, Time};
use crate::findings::{Context, Finding, Severity};
use crate::kinds::dynamic_table::model::{DynamicTable, TargetLag};
use crate::model::{BrokenLimit, FreshnessCheck, Node, Object};

/// A writer's clock can be this far ahead. A zone that is not set puts rows an hour or more ahead.
const CLOCK_SKEW: Span = Span::minutes(30);
/// No zone is further ahead of UTC.
const LARGEST_OFFSET: Span = Span::hours(14);

pub fn judge(context: &Context<'_>) -> Vec<Finding> {
    let unrefreshed = LazyCell::new(|| below_unrefreshed_tables(context));
    let judge = |check: &FreshnessCheck| {
        let finding = judge_check(context, check)?;
        let is_stale = finding.signal == DATA_STALE;
        let table = context
            .lineage
            .node(&finding.id)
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
            Some(table) => blame_target_lag(finding, table),
            None => finding,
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

fn blame_target_lag(mut finding: Finding, table: &DynamicTable) -> Finding {
    let name = table.name();
    finding.add_sentence(&format!(
        "Nothing refreshes {name}: its target lag is DOWNSTREAM, and Frostwatch sees no running dynamic table with a target lag that reads it."
    ));
    finding.fix(format!(
        "-- Resume the dynamic table that should read it, or give it a target lag of its own:\n\
         ALTER DYNAMIC TABLE {name} SET TARGET_LAG = '<within the freshness limit>';"
    ))
}

fn judge_check(context: &Context<'_>, check: &FreshnessCheck) -> Option<Finding> {
    let settings = Tables::settings(context.snapshot, context.policy, &check.table);
    let reading = reading_of(context.snapshot, check).filter(|_| !settings.ignore)?;
    let now = reading.read_at;
    let unknown = |message: String| {
        Finding::new(FRESHNESS_UNKNOWN, Severity::Warning, &check.table, now).with_message(message)
    };
    let mut finding = match &reading.newest {
        Newest::Unreadable(error) => unknown("It cannot be read".to_owned()).because(Some(error)),
        Newest::Empty => unknown(format!(
            "It has no row with a value in {}",
            check.column.as_ref()?
        ))
        .fix("Load the table, or correct the check's column or filter."),
        Newest::At(newest) if *newest - now > CLOCK_SKEW => {
            let ahead = *newest - now;
            let fix = if ahead <= LARGEST_OFFSET + CLOCK_SKEW {
                "If the column holds local time, set the check's `timezone` to that zone. \
                 Otherwise correct those rows, or leave them out with the check's `filter`."
            } else {
                "Correct those rows, or leave them out with the check's `filter`."
            };
            unknown(format!(
                "Its newest row is {ahead} in the future, at {newest}"
            ))
            .fix(fix)
        }
        Newest::At(newest) => {
            let broken = check.broken_limit(*newest, now, &settings.holidays)?;
            stale(context, check, *newest, now, &broken)
        }
    };
    if let Some(filter) = &check.filter {
        finding.add_sentence(&format!("The check reads rows where {filter}."));
    }
    let listed = context.snapshot.part::<Tables>().listed.get(&check.table);
    Some(Finding {
        owner: listed.and_then(|table| table.header.owner.clone()),
        labels: settings.labels,
        ..finding
    })
}

fn stale(
    context: &Context<'_>,
    check: &FreshnessCheck,
    newest: Time,
    now: Time,
    broken: &BrokenLimit,
) -> Finding {
    let (age, limit) = (now - newest, broken.limit);
    let change = context.snapshot.part::<LastChanges>().get(&check.table);
    let mut message = match (&check.column, change.and_then(|change| change.at)) {
        (Some(_), _) => format!("Its newest row is {age} old"),
        (None, Some(_)) => format!("It last changed {age} ago"),
        (None, None) => format!("It has not changed in the {age} that it has been watched"),
    };
    message += &match broken.due_at {
        Some(due_at) => format!(", and a load was due in the {limit} before {due_at}"),
        None => format!(", over the limit of {limit}"),
    };
    Finding {
        may_be_symptom: true,
        ..Finding::new(
            DATA_STALE,
            Severity::critical_if(broken.is_error),
            &check.table,
            now,
        )
        .with_message(message)
        .late(
            newest,
            broken
                .due_at
                .unwrap_or(newest + check.warn_after.unwrap_or(limit)),
        )
    }
}

/// Whether the table is stale at `now`, unless a row has come since the reading.
pub fn would_be_stale(check: &FreshnessCheck, reading: &Reading, now: Time) -> bool {
    reading
        .newest_row()
        .is_some_and(|newest| check.broken_limit(newest, now, &[]).is_some())
}
