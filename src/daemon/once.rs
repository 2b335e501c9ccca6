//! One poll of everything, with no hold times and no stored state.

use std::sync::Arc;
use std::time::Instant;

use super::catalog_reader::Reader;
use super::planner::Burst;
use super::poll::Poller;
use crate::export::View;
use crate::model::{Catalog, Changes, Collector, Health, Lineage, Report, Snapshot};
use crate::signals::{self, Context, Vitals};

pub async fn poll_once(poller: &Poller) -> View {
    let (mut snapshot, mut health) = (Snapshot::default(), Health::default());
    poller.switch_off_unused(&mut snapshot, &mut health);
    let mut state = poller
        .clone()
        .state(snapshot.clone(), Default::default())
        .await;
    state.apply_to(&mut snapshot);
    let mut lineage = Arc::new(Lineage::default()).updated(&snapshot);
    let mut reports = state.reports;
    let has_answered = state.has_answered;
    if let Some(burst) = Burst::once(&poller.account, &snapshot).filter(|_| has_answered) {
        let mut polled = poller
            .clone()
            .burst(burst.clone(), snapshot.clone(), lineage.clone())
            .await;
        if let Some(own) = burst
            .on_own_warehouse(&poller.account)
            .filter(|_| polled.was_refused)
        {
            polled = poller
                .clone()
                .burst(own, snapshot.clone(), lineage.clone())
                .await;
        }
        polled.apply_to(&mut snapshot);
        reports.extend(polled.reports);
        lineage = lineage.updated(&snapshot);
    }
    if has_answered {
        let facts = poller
            .look_up(&snapshot, &lineage, super::poll::MOST_LOOKUPS_A_POLL, false)
            .await;
        snapshot.facts = Arc::new(facts.value);
        let (started, mut catalog) = (Instant::now(), Catalog::default());
        let reader = Reader::in_foreground(poller, Arc::default());
        let error = reader
            .definitions(&snapshot, &mut catalog, &Changes::default())
            .await;
        reports.push(Report {
            collector: Collector::Catalog,
            error,
            took: started.elapsed().into(),
        });
        snapshot.definitions = Arc::new(catalog.definitions());
        lineage = lineage.updated(&snapshot);
    }
    reports
        .into_iter()
        .for_each(|report| health.record(report, snapshot.as_of));
    let account = poller.account.clone();
    let vitals = Vitals {
        health: &health,
        held_back: None,
        databases: &account.databases,
    };
    let findings = signals::findings(&Context {
        snapshot: &snapshot,
        lineage: &lineage,
        policy: &account.policy,
        checks: &account.checks,
        vitals,
    });
    View {
        account,
        snapshot,
        lineage,
        findings,
        health,
        activity: Default::default(),
        audit: Arc::default(),
    }
}
