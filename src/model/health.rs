//! How each collector is doing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Span, Time, spelled};

spelled! {
    pub enum Collector {
        Streams = "streams",
        Tasks = "tasks",
        DynamicTables = "dynamic_tables",
        Pipes = "pipes",
        Channels = "channels",
        Warehouses = "warehouses",
        Parameters = "parameters",
        Catalog = "catalog",
        TaskHistory = "task_history",
        RefreshHistory = "refresh_history",
        GraphHistory = "graph_history",
        CopyHistory = "copy_history",
        Freshness = "freshness",
    }
}

impl Collector {
    pub const NEED_A_WAREHOUSE: [Self; 5] = [
        Self::TaskHistory,
        Self::RefreshHistory,
        Self::GraphHistory,
        Self::CopyHistory,
        Self::Freshness,
    ];
}

spelled! {
    #[derive(Default)]
    pub enum Status {
        Ok = "ok",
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CollectorHealth {
    pub status: Status,
    pub error: Option<String>,
    pub failures_in_a_row: u32,
    pub last_success: Option<Time>,
    #[serde(skip)]
    pub took: Option<Span>,
}

/// A collector that is on, but has not been polled yet, has no entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Health(BTreeMap<Collector, CollectorHealth>);

impl Health {
    pub fn record(&mut self, report: Report, now: Time) {
        let health = self.0.entry(report.collector).or_default();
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

    pub fn any_failed(&self) -> bool {
        self.0
            .values()
            .any(|health| health.status == Status::Failed)
    }
}
