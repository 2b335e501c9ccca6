//! One poll for a command, with no hold times.

use std::sync::Arc;

use frostwatch_core::audit::{self, credits, usage};
use frostwatch_core::diagnosis::findings_now;
use frostwatch_core::model::{Collector, Health, Snapshot};

use super::catalog::ShowProgress;
use super::poller::Poller;
use super::purpose::Purpose;
use super::sequence::Sequence;
use crate::clock::Clock;
use crate::export::{Activity, View};
use crate::store::Store;

pub struct Audited {
    pub account: String,
    pub outcomes: Vec<audit::Outcome>,
    /// Or why there is no estimate.
    pub spenders: Result<Vec<credits::Spender>, String>,
    /// What could not be read, with the error.
    pub unread: Vec<(Collector, String)>,
}

fn from_nothing(poller: &Poller, purpose: Purpose, store: Arc<Store>) -> Sequence {
    Sequence::new(
        poller.clone(),
        purpose,
        Clock::System,
        store,
        Snapshot::default(),
        Health::default(),
    )
}

pub async fn poll_once(poller: &Poller) -> View {
    let mut sequence = from_nothing(poller, Purpose::Check, Arc::default());
    sequence.run_once().await;
    View {
        findings: findings_now(&sequence.context()),
        account: poller.account.settings.clone(),
        snapshot: sequence.snapshot,
        lineage: sequence.lineage,
        health: sequence.health,
        activity: Activity::default(),
        audit: Arc::default(),
    }
}

/// With `is_full` it reads the whole catalog again.
pub async fn audit_once(
    poller: &Poller,
    store: Arc<Store>,
    is_full: bool,
    progress: ShowProgress,
) -> Audited {
    let mut sequence = from_nothing(poller, Purpose::Audit { is_full }, store);
    sequence.catalog.show_progress(progress);
    sequence.run_once().await;
    let (account, snapshot) = (&poller.account, &sequence.snapshot);
    let subject = audit::Subject::of(
        account,
        snapshot,
        &sequence.lineage,
        &sequence.catalog.catalog,
    );
    let errors = sequence
        .health
        .iter()
        .filter_map(|(collector, health)| Some((collector, health.error.clone()?)));
    Audited {
        account: account.label.clone(),
        outcomes: audit::outcomes(&subject),
        spenders: usage::last_day(snapshot)
            .map(|work| credits::ranked(work, snapshot, &account.policy)),
        unread: errors.collect(),
    }
}
