//! `[thresholds]` and `[[objects]]`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use frostwatch_core::audit::Check;
use frostwatch_core::base::{Span, Time};
use frostwatch_core::model::{Policy, Rule, Threshold, Thresholds, name_glob};
use frostwatch_core::registry;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::raw;

/// Labels that findings, Prometheus or Alertmanager set themselves.
const RESERVED_LABELS: [&str; 14] = [
    "account",
    "database",
    "schema",
    "name",
    "pipe",
    "signal",
    "severity",
    "kind",
    "cause",
    "owner",
    "job",
    "instance",
    "alertname",
    "alertstate",
];

pub fn policy(config: &raw::Config, is_ours: impl Fn(&Option<String>) -> bool) -> Result<Policy> {
    let mut defaults = Thresholds::default();
    with_thresholds(Rule::default(), &config.thresholds)?.adjust(&mut defaults);
    let entries = config
        .objects
        .iter()
        .enumerate()
        .filter(|(_, entry)| is_ours(&entry.account));
    let rules =
        entries.map(|(index, entry)| rule(entry).with_context(|| format!("objects[{index}]")));
    Policy::new(defaults, rules.collect::<Result<_>>()?)
        .context("objects: `match` must be a glob like \"MARTS.FINANCE.*\"")
}

pub fn check_glob(pattern: &str) -> Result<()> {
    ensure!(
        pattern.contains(['*', '{']) || pattern.matches('.').count() >= 2,
        "match: {pattern:?} can match no DATABASE.SCHEMA.NAME; write it in full, or like \"*.{pattern}\""
    );
    Ok(())
}

fn holiday(text: &str) -> Result<Time> {
    let start = text
        .trim()
        .parse::<Date>()
        .and_then(|day| Offset::UTC.to_timestamp(day.into()));
    start
        .map(Time::from)
        .map_err(|_| anyhow!("holidays: {text:?} is no date; write one like \"2026-12-25\""))
}

fn rule(entry: &raw::Objects) -> Result<Rule> {
    let is_in_a_schema = entry
        .kind
        .is_none_or(|kind| registry::is_in_a_schema(kind.0));
    match &entry.pattern {
        Some(pattern) if is_in_a_schema => check_glob(pattern)?,
        Some(_) => {}
        None => ensure!(
            entry.owner.is_some(),
            "`match` is missing; set it, `owner` or both"
        ),
    }
    if let Some(owner) = &entry.owner {
        ensure!(
            !owner.trim().is_empty(),
            "owner: name a role, or write a glob like \"INGEST_*\""
        );
        name_glob(owner).context("`owner` must be a glob like \"INGEST_*\"")?;
    }
    for name in entry.labels.keys() {
        let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(
            is_valid,
            "labels: {name:?} is no label name; use letters, digits and underscores"
        );
        ensure!(
            !RESERVED_LABELS.contains(&name.as_str()),
            "labels: {name:?} is taken; choose another name"
        );
    }
    let mut waived = BTreeMap::new();
    for (check, reason) in &entry.waive {
        let check = check
            .parse::<Check>()
            .map_err(|problem| anyhow!("waive: {problem}"))?;
        waived.insert(check.to_string(), reason.clone());
        ensure!(!reason.trim().is_empty(), "waive.{check}: give the reason");
    }
    let rule = Rule {
        pattern: entry.pattern.clone().unwrap_or_else(|| "*".to_owned()),
        owner: entry.owner.clone(),
        kind: entry.kind.map(|kind| kind.0),
        labels: entry.labels.clone(),
        expect: entry.expect.map(|expect| expect.0),
        ignore: entry.ignore,
        metrics: entry.metrics,
        holidays: entry
            .holidays
            .0
            .iter()
            .map(|text| holiday(text))
            .collect::<Result<_>>()?,
        waived,
        ..Rule::default()
    };
    with_thresholds(rule, &entry.thresholds)
}

fn with_thresholds(mut rule: Rule, thresholds: &BTreeMap<String, String>) -> Result<Rule> {
    for (key, text) in thresholds {
        let duration = || {
            text.parse::<Span>()
                .map_err(|problem| anyhow!("thresholds.{key}: {problem}"))
        };
        match key.as_str() {
            "failures" => {
                let count = text.parse().ok().filter(|count| *count > 0);
                rule.failures = Some(count.with_context(|| {
                    format!("thresholds.failures: {text:?} is not a count of 1 or more")
                })?);
            }
            "max_lag" => rule.max_lag = Some(duration()?),
            _ => {
                let threshold = key
                    .parse::<Threshold>()
                    .map_err(|problem| anyhow!("thresholds: {problem}, failures, max_lag"))?;
                rule.durations.push((threshold, duration()?));
            }
        }
    }
    Ok(rule)
}
