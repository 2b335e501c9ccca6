//! What the log says of an account: only what has changed.

use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::Incident;
use frostwatch_core::model::{Health, Report, Status};

/// `health` is from before the report.
pub fn report(report: &Report, health: &Health) {
    let collector = report.collector.as_str();
    let is_news = health
        .get(report.collector)
        .is_none_or(|known| known.error != report.error);
    match &report.error {
        Some(error) if is_news => {
            tracing::warn!(collector, ?error, "a poll failed, and will be tried again")
        }
        None if health.is(report.collector, Status::Failed) => {
            tracing::info!(collector, "polls work again")
        }
        _ => {}
    }
}

pub fn findings(before: &[Finding], now: &[Finding]) {
    let alerts = |findings: &'_ [Finding]| -> foldhash::HashSet<_> {
        findings
            .iter()
            .filter(|finding| finding.alerts())
            .map(|f| (f.id.clone(), f.signal, f.severity))
            .collect()
    };
    let (old, new) = (alerts(before), alerts(now));
    for (change, (id, signal, severity)) in new
        .difference(&old)
        .map(|a| ("opened", a))
        .chain(old.difference(&new).map(|a| ("closed", a)))
    {
        tracing::info!(%signal, %severity, object = ?id.name.dotted(), "a finding {change}");
    }
}

pub fn incidents(before: &[Incident], now: &[Incident]) {
    for (change, incidents, others) in [("opened", now, before), ("closed or merged", before, now)]
    {
        let others: foldhash::HashSet<&str> =
            others.iter().map(|other| other.id.as_str()).collect();
        for incident in incidents
            .iter()
            .filter(|incident| !others.contains(incident.id.as_str()))
        {
            tracing::info!(id = incident.id, cause = ?incident.cause.in_words(), "an incident {change}");
        }
    }
}
