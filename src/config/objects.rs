//! `[thresholds]` and `[[objects]]`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use frostwatch_core::audit::Check;
use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::model::{Policy, Rule, Threshold, Thresholds, name_glob};
use frostwatch_core::registry;
use jiff::civil::Date;
use jiff::tz::TimeZone;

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
    let zone = zone(config)?;
    let entries = config
        .objects
        .iter()
        .enumerate()
        .filter(|(_, entry)| is_ours(&entry.account));
    let rules = entries
        .map(|(index, entry)| rule(entry, &zone).with_context(|| format!("objects[{index}]")));
    let policy = Policy::new(defaults, rules.collect::<Result<_>>()?)
        .context("objects: `match` must be a glob like \"MARTS.FINANCE.*\"")?;
    // Once Snowflake has answered, its clock counts.
    Ok(policy.as_of(jiff::Timestamp::now().into()))
}

pub fn zone(config: &raw::Config) -> Result<TimeZone> {
    let name = config.timezone.as_deref().map_or("UTC", str::trim);
    TimeZone::get(name)
        .map_err(|_| anyhow!("timezone: {name:?} is no time zone; write one like \"Europe/Paris\""))
}

/// The tag that gives each label.
pub fn tags(tags: &BTreeMap<String, String>) -> Result<BTreeMap<String, ObjectName>> {
    let tag = |(label, name): (&String, &String)| {
        check_label("tags", label)?;
        let tag = ObjectName::parse(name)
            .with_context(|| format!("tags.{label}: {name:?} is not DATABASE.SCHEMA.TAG"))?;
        Ok((label.clone(), tag))
    };
    tags.iter().map(tag).collect()
}

fn check_label(key: &str, name: &str) -> Result<()> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(
        is_valid,
        "{key}: {name:?} is no label name; use letters, digits and underscores"
    );
    ensure!(
        !RESERVED_LABELS.contains(&name),
        "{key}: {name:?} is taken; choose another name"
    );
    Ok(())
}

fn signal(name: &str) -> Result<String> {
    let known = registry::signals().find(|signal| signal.name.eq_ignore_ascii_case(name.trim()));
    let known = known.with_context(|| {
        let names = Vec::from_iter(registry::signals().map(|signal| signal.as_str()));
        format!("mute: {name:?} is not one of {}", names.join(", "))
    })?;
    Ok(known.name.to_owned())
}

pub fn check_glob(pattern: &str) -> Result<()> {
    ensure!(
        pattern.contains(['*', '{']) || pattern.matches('.').count() >= 2,
        "match: {pattern:?} can match no DATABASE.SCHEMA.NAME; write it in full, or like \"*.{pattern}\""
    );
    Ok(())
}

/// When a day starts and ends.
fn day(key: &str, text: &str, zone: &TimeZone) -> Result<(Time, Time)> {
    let start = |day: Date| {
        day.to_zoned_datetime(zone.clone())
            .map(|it| Time::from(it.timestamp()))
    };
    let day = text.trim().parse::<Date>();
    day.and_then(|day| Ok((start(day)?, start(day.tomorrow()?)?)))
        .map_err(|_| anyhow!("{key}: {text:?} is no date; write one like \"2026-12-25\""))
}

fn rule(entry: &raw::Objects, zone: &TimeZone) -> Result<Rule> {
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
        check_label("labels", name)?;
    }
    let muted = entry
        .mute
        .as_ref()
        .map(|names| names.0.iter().map(|name| signal(name)).collect());
    let until = entry.until.as_ref().map(|text| day("until", text, zone));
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
        muted: muted.transpose()?,
        max_severity: entry.max_severity.map(|it| it.0),
        ends_at: until.transpose()?.map(|(_, end)| end),
        metrics: entry.metrics,
        holidays: entry
            .holidays
            .0
            .iter()
            .map(|text| Ok(day("holidays", text, zone)?.0))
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
