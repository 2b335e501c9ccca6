//! The document of `check --format json` and `/api/v1/status`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use frostwatch_core::base::Time;
use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::Incidents;
use frostwatch_core::model::{Collector, CollectorHealth, Disclosure, Health, Kind, Status};
use frostwatch_core::signals::{Severity, Signal};
use jiff::Timestamp;
use serde::Serialize;

use super::incidents::IncidentEntry;
use super::view::View;

#[derive(Serialize)]
pub struct Document<'a> {
    /// The open ones, the most severe first.
    pub incidents: Vec<IncidentEntry<'a>>,
    pub findings: Vec<FindingEntry<'a>>,
    pub collectors: Vec<CollectorEntry<'a>>,
}

#[derive(Serialize)]
pub struct FindingEntry<'a> {
    pub signal: Signal,
    pub severity: Severity,
    pub kind: Kind,
    pub account: &'a str,
    pub database: &'a str,
    pub schema: &'a str,
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipe: Option<&'a str>,
    pub cause: Option<String>,
    pub labels: &'a BTreeMap<String, String>,
    pub message: String,
    pub fix: String,
    pub query_id: Option<&'a str>,
    pub since: Option<Timestamp>,
    #[serde(skip)]
    pub finding: &'a Finding,
}

#[derive(Serialize)]
pub struct CollectorEntry<'a> {
    pub account: &'a str,
    pub collector: Collector,
    pub status: Status,
    pub error: Option<&'a str>,
    pub last_success: Option<Timestamp>,
}

impl<'a> Document<'a> {
    /// Takes each account's label, findings, incidents and health. What alerts comes first, the most severe at the top.
    pub fn of(
        accounts: impl IntoIterator<
            Item = (
                &'a str,
                &'a [Finding],
                &'a Incidents,
                &'a Health,
                Disclosure,
            ),
        >,
    ) -> Self {
        let mut document = Self {
            incidents: Vec::new(),
            findings: Vec::new(),
            collectors: Vec::new(),
        };
        for (account, findings, incidents, health, disclosure) in accounts {
            document.incidents.extend(
                incidents
                    .open
                    .iter()
                    .map(|incident| IncidentEntry::of(account, incident, disclosure)),
            );
            document.findings.extend(
                findings
                    .iter()
                    .map(|finding| FindingEntry::of(account, finding, disclosure)),
            );
            let entry = |(collector, health): (_, &'a CollectorHealth)| CollectorEntry {
                account,
                collector,
                status: health.status,
                error: health.error.as_deref(),
                last_success: health.last_success.map(Time::timestamp),
            };
            document.collectors.extend(health.iter().map(entry));
        }
        document
            .findings
            .sort_by_key(|entry| (entry.cause.is_some(), Reverse(entry.severity)));
        document
            .incidents
            .sort_by_key(|entry| Reverse((entry.severity, entry.started_at)));
        document
    }

    pub fn of_views(views: impl IntoIterator<Item = &'a View>) -> Self {
        let views = Vec::from_iter(views);
        let mut document = Self::of(views.iter().map(|view| {
            let label = view.account.label.as_str();
            (
                label,
                view.findings.as_slice(),
                &view.incidents,
                &view.health,
                view.disclosure,
            )
        }));
        let statuses = views.iter().flat_map(|view| {
            view.health
                .iter()
                .map(|(collector, _)| view.status_of(collector))
        });
        for (entry, status) in document.collectors.iter_mut().zip(statuses) {
            entry.status = status;
        }
        document
    }
}

impl<'a> FindingEntry<'a> {
    fn of(account: &'a str, finding: &'a Finding, disclosure: Disclosure) -> Self {
        let [database, schema, name, _] = finding.id.name.parts();
        Self {
            signal: finding.signal,
            severity: finding.severity,
            kind: finding.id.kind,
            account,
            database,
            schema,
            name,
            pipe: finding.id.name.pipe(),
            cause: finding.cause.as_ref().map(|cause| cause.name.to_string()),
            labels: &finding.labels,
            message: finding.message(disclosure),
            fix: finding.fix.to_string(),
            query_id: finding.query_id.as_deref(),
            since: finding.since.known().map(Time::timestamp),
            finding,
        }
    }
}
