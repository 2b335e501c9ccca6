//! Each checked table's newest row. A table whose change token has not moved is not scanned again.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::tz::TimeZone;

use super::judge::would_be_stale;
use super::last_change::token_call;
use super::listing::Tables;
use super::model::{NOT_A_TIME, Newest, Reading, Readings};
use crate::base::{ObjectName, Time};
use crate::model::{Collector, FreshnessCheck, Snapshot};
use crate::query::{
    Moment, Polled, Source, clipped, in_batches, is_object_fault, read_row, select_row,
};
use crate::watch::{FreshnessReads, HistoryReader};

const TOKENS_PER_STATEMENT: usize = 100;
const SCANS_PER_STATEMENT: usize = 25;

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("freshness"),
    read: |poll, reads| {
        let (which, old) = (reads.freshness, poll.snapshot.part::<Readings>());
        let is_at_risk = |check: &FreshnessCheck| {
            old.get(&check.key)
                .is_none_or(|last| would_be_stale(check, last, poll.snapshot.as_of))
        };
        let in_force = poll.account.checks_in(poll.snapshot);
        let checks = in_force
            .iter()
            .filter(|check| check.column.is_some())
            .filter(|check| which == FreshnessReads::All || is_at_risk(check));
        let checks: Vec<_> = checks
            .filter(|check| {
                !Tables::settings(poll.snapshot, &poll.account.policy, &check.table).ignore
            })
            .collect();
        if checks.is_empty() {
            return None;
        }
        Some(Box::pin(async move {
            let polled = read(poll.source, &reads.warehouse, &checks, old).await;
            Ok(polled.map(|mut readings| {
                keep_only(&mut readings, in_force);
                Snapshot::default().with_part(readings)
            }))
        }))
    },
};

pub fn keep_only(readings: &mut Readings, checks: &[FreshnessCheck]) {
    let keys: HashSet<&String> = checks.iter().map(|check| &check.key).collect();
    readings.retain(|key, _| keys.contains(key));
}

fn column(check: &FreshnessCheck) -> &str {
    check.column.as_deref().unwrap_or_default()
}

/// Gives `old` with these checks read anew.
pub async fn read(
    source: &Source,
    warehouse: &str,
    checks: &[&FreshnessCheck],
    old: &Readings,
) -> Polled<Readings> {
    let checks: BTreeMap<&str, &FreshnessCheck> = checks
        .iter()
        .map(|check| (check.key.as_str(), *check))
        .collect();
    let is_unreadable = |check: &FreshnessCheck| {
        matches!(
            old.get(&check.key),
            Some(Reading {
                newest: Newest::Unreadable(_),
                ..
            })
        )
    };
    let tokens = change_tokens(
        source,
        warehouse,
        checks
            .values()
            .copied()
            .filter(|check| !is_unreadable(check)),
        old,
    )
    .await;

    let mut readings = old.clone();
    let mut to_scan = Vec::new();
    for check in checks.into_values() {
        let token = tokens
            .get(&check.table)
            .filter(|_| depends_on_the_table_alone(check));
        match (readings.get_mut(&check.key), token) {
            (Some(reading), Some((token, now))) if reading.change_token.as_ref() == Some(token) => {
                reading.read_at = *now
            }
            _ => to_scan.push(check),
        }
    }
    let scan = async |batch: &[&FreshnessCheck]| {
        let answer = source
            .on(
                warehouse,
                "freshness",
                &select_row(batch.iter().map(|check| newest_row_sql(check))),
            )
            .await?;
        let now = Time::from(answer.as_of());
        read_row(answer, batch.len(), |row, column| {
            (now, row.text(column).map(|_| row.moment(column)))
        })
        .await
    };
    let mut problems = Vec::new();
    for (check, result) in in_batches(to_scan, SCANS_PER_STATEMENT, is_unreadable, scan).await {
        let (read_at, newest) = match result {
            Ok((now, None)) => (now, Newest::Empty),
            Ok((now, Some(moment))) => {
                let not_a_time = || Newest::Unreadable(NOT_A_TIME.to_owned());
                (
                    now,
                    moment
                        .and_then(|moment| instant(moment, check))
                        .map_or_else(not_a_time, Newest::At),
                )
            }
            Err(error) if is_object_fault(&error) => (
                source.answered_at().unwrap_or_default(),
                Newest::Unreadable(clipped(&error.to_string())),
            ),
            Err(error) => {
                problems.push(format!("{}: {error}", check.table));
                continue;
            }
        };
        let token = tokens
            .get(&check.table)
            .filter(|_| !matches!(newest, Newest::Unreadable(_)));
        readings.insert(
            check.key.clone(),
            Reading {
                read_at,
                newest,
                change_token: token.map(|(token, _)| token.clone()),
            },
        );
    }
    Polled::with(readings, &problems)
}

/// At the most: when every table has changed.
pub fn statements_to_read_freshness(checks: &[FreshnessCheck]) -> usize {
    let checks = checks.iter().filter(|check| check.column.is_some()).count();
    checks.div_ceil(TOKENS_PER_STATEMENT) + checks.div_ceil(SCANS_PER_STATEMENT)
}

/// Tokens are read before the scans, so that a change in between shows next time. A table may have none.
async fn change_tokens<'a>(
    source: &Source,
    warehouse: &str,
    checks: impl Iterator<Item = &'a FreshnessCheck>,
    old: &Readings,
) -> BTreeMap<ObjectName, (String, Time)> {
    let tables: BTreeMap<&ObjectName, &FreshnessCheck> =
        checks.map(|check| (&check.table, check)).collect();
    let had_none = |check: &FreshnessCheck| {
        old.get(&check.key)
            .is_some_and(|reading| reading.change_token.is_none())
    };
    let ask = async |batch: &[&FreshnessCheck]| {
        let calls = batch.iter().map(|check| token_call(&check.table));
        let answer = source
            .on(warehouse, "freshness", &select_row(calls))
            .await?;
        let now = Time::from(answer.as_of());
        read_row(answer, batch.len(), |row, column| {
            Some((clipped(row.filled(column)?), now))
        })
        .await
    };
    let tokens = in_batches(tables.into_values(), TOKENS_PER_STATEMENT, had_none, ask).await;
    tokens
        .into_iter()
        .filter_map(|(check, token)| Some((check.table.clone(), token.ok()??)))
        .collect()
}

/// An expression that reads the clock or another table can change while the table does not.
fn depends_on_the_table_alone(check: &FreshnessCheck) -> bool {
    let sql = format!(
        "{} {}",
        column(check),
        check.filter.as_deref().unwrap_or_default()
    )
    .to_ascii_uppercase();
    ![
        "CURRENT_",
        "SYSDATE",
        "GETDATE",
        "SYSTIMESTAMP",
        "LOCALTIME",
        "SELECT",
    ]
    .iter()
    .any(|word| sql.contains(word))
}

/// A subquery of its own keeps the column's type, which a UNION would not. Line breaks end any `--` comment.
fn newest_row_sql(check: &FreshnessCheck) -> String {
    if check.is_query {
        return format!("(\n{}\n)", column(check));
    }
    let filter = check
        .filter
        .as_ref()
        .map(|filter| format!(" WHERE (\n{filter}\n)"))
        .unwrap_or_default();
    format!(
        "(SELECT MAX({}\n) FROM {}{filter})",
        column(check),
        check.table.sql()
    )
}

fn instant(moment: Moment, check: &FreshnessCheck) -> Option<Time> {
    let wall_clock = match moment {
        Moment::Instant(instant) => return Some(instant.into()),
        Moment::WallClock(wall_clock) => wall_clock,
        Moment::Day(day) => day.into(),
    };
    let zone = check
        .zone
        .as_deref()
        .map_or(Ok(TimeZone::UTC), TimeZone::get)
        .ok()?;
    // In the hour that a clock change repeats, the later reading raises no false alarm.
    zone.to_ambiguous_timestamp(wall_clock)
        .later()
        .ok()
        .map(Time::from)
}
