//! `[[freshness]]`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use frostwatch_core::base::{ObjectName, Schedule, Time, ident};
use frostwatch_core::model::{CheckPattern, FreshnessCheck, name_glob};
use frostwatch_core::sql;
use ring::digest;

use super::identifier::identifier;
use super::{objects, raw};

/// The label of a check that names no column.
const LAST_CHANGE: &str = "last_change";

pub enum Entry {
    OneTable(FreshnessCheck),
    Pattern(CheckPattern),
}

/// `home_zone` is the top-level `timezone`.
pub fn entry(raw: &raw::Freshness, home_zone: Option<&str>) -> Result<Entry> {
    match (&raw.table, &raw.pattern) {
        (Some(table), None) => {
            let name = ObjectName::parse(table)
                .with_context(|| format!("table: {table:?} must be DATABASE.SCHEMA.NAME"))?;
            check(raw, name, home_zone).map(Entry::OneTable)
        }
        (None, Some(pattern)) => {
            objects::check_glob(pattern)?;
            let glob = name_glob(pattern).context("`match` must be a glob like \"RAW.SHOP.*\"")?;
            Ok(Entry::Pattern(CheckPattern {
                glob: glob.compile_matcher(),
                check: check(raw, ObjectName::default(), home_zone)?,
            }))
        }
        _ => bail!("set either `table` to one table's name, or `match` to a glob"),
    }
}

fn check(
    raw: &raw::Freshness,
    table: ObjectName,
    home_zone: Option<&str>,
) -> Result<FreshnessCheck> {
    let column = raw
        .column
        .as_deref()
        .map(|column| identifier("column", column))
        .transpose()?;
    check_zone(raw.timezone.as_deref())?;
    let zone = raw.timezone.as_deref().or(home_zone).unwrap_or("UTC");
    validated(FreshnessCheck {
        table,
        label: raw
            .name
            .as_deref()
            .or(column.as_deref())
            .unwrap_or(LAST_CHANGE)
            .to_owned(),
        column: column.as_deref().map(ident::quote),
        filter: raw.filter.clone(),
        zone: raw.timezone.clone(),
        due: raw.due.as_deref().map(|line| due(line, zone)).transpose()?,
        warn_after: raw.warn_after.map(|limit| limit.0),
        error_after: raw.error_after.map(|limit| limit.0),
        ..FreshnessCheck::default()
    })
}

fn due(line: &str, zone: &str) -> Result<Schedule> {
    let schedule = Schedule::from(format!("USING CRON {} {zone}", line.trim()));
    ensure!(
        schedule.is_understood(),
        "due: {line:?} is no cron line; write five fields, like \"30 6 * * MON-FRI\", and the zone in `timezone`"
    );
    ensure!(
        schedule.next(Time::default(), Time::default()).is_some(),
        "due: {line:?} never comes"
    );
    Ok(schedule)
}

/// Validates a check from either source, and gives it its key.
pub fn validated(mut check: FreshnessCheck) -> Result<FreshnessCheck> {
    ensure!(
        check.warn_after.or(check.error_after).is_some(),
        "set warn_after, error_after or both"
    );
    ensure!(
        check.error_after.is_none() || check.warn_after <= check.error_after,
        "warn_after must not be longer than error_after"
    );
    check_zone(check.zone.as_deref())?;
    check.filter = check.filter.filter(|filter| !filter.trim().is_empty());
    if let Some(filter) = &check.filter {
        ensure!(
            check.column.is_some(),
            "filter: it picks rows, so it needs a `column`"
        );
        sql::check_filter(filter).map_err(|problem| anyhow!("filter: {problem}"))?;
    }
    let reads = [
        Some(&check.table.sql()),
        check.column.as_ref(),
        check.filter.as_ref(),
        check.zone.as_ref(),
    ]
    .map(|part| part.cloned());
    let hash = digest::digest(
        &digest::SHA256,
        reads.map(Option::unwrap_or_default).join("\0").as_bytes(),
    );
    check.key = hash
        .as_ref()
        .iter()
        .take(12)
        .map(|byte| format!("{byte:02x}"))
        .collect();
    Ok(check)
}

pub fn check_zone(zone: Option<&str>) -> Result<()> {
    let Some(zone) = zone else { return Ok(()) };
    ensure!(
        jiff::tz::TimeZone::get(zone).is_ok(),
        "timezone: {zone:?} is unknown; use a name like \"Europe/Paris\""
    );
    Ok(())
}

/// Numbers the checks of one table that would otherwise share their series.
pub fn tell_apart(checks: &mut [FreshnessCheck]) {
    let mut taken = BTreeSet::new();
    for check in checks {
        let (label, mut number) = (check.label.clone(), 1);
        while !taken.insert((check.table.clone(), check.label.clone())) {
            number += 1;
            check.label = format!("{label}_{number}");
        }
    }
}
