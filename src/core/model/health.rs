//! How each collector is doing.

use std::collections::BTreeMap;

use super::collector::Collector;
use crate::base::{Span, Time, keywords};

keywords! {
    #[derive(Default)]
    pub enum Status {
        Ok = "ok",
        /// Its last poll went well, but polls have been missed since. No poll reports this: it comes with time.
        Stale = "stale",
        Failed = "failed",
        #[default]
        Off = "off",
    }
}

/// How one poll of one collector went.
#[derive(Clone, Debug)]
pub struct Report {
    pub collector: Collector,
    pub error: Option<String>,
    pub took: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CollectorHealth {
    pub status: Status,
    pub error: Option<String>,
    pub failures_in_a_row: u32,
    pub last_success: Option<Time>,
    /// Its last poll failed while nothing could be listed either.
    pub failed_in_outage: bool,
    pub took: Option<Span>,
}

impl CollectorHealth {
    pub fn keeps_failing(&self) -> bool {
        self.failures_in_a_row >= 3
    }
}

/// A collector that is on, but has not been polled yet, has no entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Health(BTreeMap<Collector, CollectorHealth>);

impl Health {
    pub fn record(&mut self, report: Report, now: Time) {
        let failed_in_outage = report.error.is_some() && self.listings_keep_failing();
        let health = self.0.entry(report.collector).or_default();
        health.failed_in_outage = failed_in_outage;
        health.took = Some(report.took);
        if report.error.is_some() {
            (health.status, health.failures_in_a_row) =
                (Status::Failed, health.failures_in_a_row.saturating_add(1));
        } else {
            (health.status, health.failures_in_a_row, health.last_success) =
                (Status::Ok, 0, Some(now));
        }
        health.error = report.error;
    }

    pub fn switch_off(&mut self, collector: Collector) {
        self.0.insert(collector, CollectorHealth::default());
    }

    pub fn get(&self, collector: Collector) -> Option<&CollectorHealth> {
        self.0.get(&collector)
    }

    pub fn is(&self, collector: Collector, status: Status) -> bool {
        self.get(collector)
            .is_some_and(|health| health.status == status)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Collector, &CollectorHealth)> {
        self.0
            .iter()
            .map(|(collector, health)| (*collector, health))
    }

    /// Streams, tasks and dynamic tables all fail, and not just once.
    pub fn listings_keep_failing(&self) -> bool {
        let mut polled = self
            .0
            .iter()
            .filter(|(collector, _)| collector.is_main_listing())
            .map(|(_, health)| health);
        polled.clone().any(CollectorHealth::keeps_failing)
            && polled.all(|health| health.status == Status::Failed)
    }

    pub fn any_failed(&self) -> bool {
        self.0
            .values()
            .any(|health| health.status == Status::Failed)
    }
}

impl FromIterator<(Collector, CollectorHealth)> for Health {
    fn from_iter<I: IntoIterator<Item = (Collector, CollectorHealth)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}
