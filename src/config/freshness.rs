//! `[[freshness]]`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};
use frostwatch_core::base::{ObjectName, ident};
use frostwatch_core::model::FreshnessCheck;
use frostwatch_core::sql;
use ring::digest;

use super::{identifier, raw};

pub fn check(raw: &raw::Freshness) -> Result<FreshnessCheck> {
    let table = ObjectName::parse(&raw.table)
        .with_context(|| format!("table: {:?} must be DATABASE.SCHEMA.NAME", raw.table))?;
    let column = raw.column.as_deref().context(
        "`column` is missing; name the timestamp or date column that says when a row was loaded",
    )?;
    let column = identifier("column", column)?;
    validated(FreshnessCheck {
        table,
        label: raw.name.clone().unwrap_or_else(|| column.clone()),
        column: ident::quote(&column),
        filter: raw.filter.clone(),
        zone: raw.timezone.clone(),
        warn_after: raw.warn_after.map(|limit| limit.0),
        error_after: raw.error_after.map(|limit| limit.0),
        key: String::new(),
    })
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
        sql::check_filter(filter).map_err(|problem| anyhow!("filter: {problem}"))?;
    }
    let reads = [
        Some(&check.table.sql()),
        Some(&check.column),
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
