//! One poll for a command, with no hold times.

use std::sync::Arc;

use frostwatch_core::audit::files::{
    Deployment, Details, Live, SourceFile, judge_change, read_details,
};
use frostwatch_core::audit::{self, credits, usage};
use frostwatch_core::catalog::Catalog;
use frostwatch_core::incidents::assess_once;
use frostwatch_core::kinds::task::access_history;
use frostwatch_core::model::{Collector, Health, Lineage, Snapshot};
use frostwatch_core::polling::is_blind;

use super::catalog::ShowProgress;
use super::poller::Poller;
use super::purpose::Purpose;
use super::sequence::Sequence;
use crate::clock::Clock;
use crate::export::{Activity, View};
use crate::store::Store;

/// What could not be read, with the error.
pub type Unread = Vec<(Collector, String)>;

pub struct Audited {
    pub account: String,
    pub outcomes: Vec<audit::Outcome>,
    /// Or why there is no estimate. The audit of a change has neither.
    pub spenders: Option<Result<Vec<credits::Spender>, String>>,
    pub unread: Unread,
}

pub(super) fn from_nothing(poller: &Poller, purpose: Purpose, store: Arc<Store>) -> Sequence {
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
    judged(&sequence)
}

pub(super) fn judged(sequence: &Sequence) -> View {
    let (faults, incidents) = assess_once(&sequence.context());
    View {
        // It is for the person who ran the command, with their own credentials.
        disclosure: frostwatch_core::model::Disclosure::Whole,
        findings: faults.findings(),
        faults: Arc::new(faults),
        incidents,
        clock: Clock::System,
        account: sequence.poller.account.settings.clone(),
        snapshot: sequence.snapshot.clone(),
        lineage: sequence.lineage.clone(),
        health: sequence.health.clone(),
        activity: Activity::default(),
        statuses: Default::default(),
        audit: Arc::default(),
        unlisted: Arc::default(),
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
    Audited {
        account: account.label.clone(),
        outcomes: audit::outcomes(&subject),
        spenders: Some(
            usage::last_day(snapshot).map(|work| credits::ranked(work, snapshot, &account.policy)),
        ),
        unread: unread(&sequence),
    }
}

/// Judges `files` as a change to the account.
pub async fn audit_change(
    poller: &Poller,
    store: Arc<Store>,
    is_full: bool,
    progress: ShowProgress,
    files: &[SourceFile],
) -> Audited {
    let mut sequence = from_nothing(poller, Purpose::Change { is_full }, store);
    sequence.catalog.show_progress(progress);
    sequence.run_once().await;
    let mut unread = unread(&sequence);
    let (deployment, catalog) = deploy(&mut sequence, files, &mut unread).await;
    let details = read_details(&poller.source, &sequence.lineage, &deployment).await;
    let details = details.unwrap_or_else(|error| {
        unread.push((Collector::CATALOG, error));
        Details::default()
    });
    let live = Live {
        account: &poller.account,
        snapshot: &sequence.snapshot,
        catalog: &catalog,
        details: &details,
    };
    Audited {
        account: poller.account.label.clone(),
        outcomes: judge_change(&deployment, &live),
        spenders: None,
        unread,
    }
}

/// As it would be after `files`, if there are any.
pub async fn lineage_once(poller: &Poller, files: &[SourceFile]) -> (Arc<Lineage>, Unread) {
    let mut sequence = from_nothing(poller, Purpose::Lineage, Arc::default());
    sequence.run_once().await;
    let mut unread = unread(&sequence);
    if let Some(warehouse) = poller
        .account
        .warehouse
        .as_ref()
        .filter(|_| poller.account.access_history)
    {
        let polled = access_history::read_all(
            &poller.poll(&sequence.snapshot, &sequence.lineage),
            warehouse,
        )
        .await;
        unread.extend(
            polled
                .error
                .map(|error| (access_history::READER.collector, error)),
        );
        sequence.snapshot.set_part(polled.value);
        sequence.lineage = sequence.lineage.updated(&sequence.snapshot);
    }
    if files.is_empty() {
        return (sequence.lineage, unread);
    }
    let (deployment, _) = deploy(&mut sequence, files, &mut unread).await;
    (Arc::new(Lineage::of(&deployment.snapshot)), unread)
}

/// The files are applied twice: the first time tells which more of the account's procedures and views to read.
async fn deploy<'a>(
    sequence: &mut Sequence,
    files: &'a [SourceFile],
    unread: &mut Unread,
) -> (Deployment<'a>, Catalog) {
    let first = Deployment::of(files, Some((&sequence.snapshot, &sequence.catalog.catalog)));
    if is_blind(&sequence.snapshot) {
        return (first, sequence.catalog.catalog.clone());
    }
    let (catalog, error) = sequence
        .catalog
        .extended_for(&sequence.snapshot, &first)
        .await;
    unread.extend(error.map(|error| (Collector::CATALOG, error)));
    sequence.snapshot.set_part(catalog.definitions());
    sequence.lineage = sequence.lineage.updated(&sequence.snapshot);
    (
        Deployment::of(files, Some((&sequence.snapshot, &catalog))),
        catalog,
    )
}

fn unread(sequence: &Sequence) -> Unread {
    let all = sequence.health.iter();
    all.filter_map(|(collector, health)| Some((collector, health.error.clone()?)))
        .collect()
}
