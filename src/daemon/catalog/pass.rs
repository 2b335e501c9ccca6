//! A pass over the catalog. Its stages take turns in one job, so two passes never overlap.

use std::sync::Arc;

use frostwatch_core::audit::files::{Deployment, read_what_files_use};
use frostwatch_core::audit::{self, Counts};
use frostwatch_core::base::Time;
use frostwatch_core::catalog::{Catalog, ChangedSchemas};
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::model::{Collector, Definitions, Lineage, Report, Snapshot};

use super::reader::{Reader, ShowProgress};
use crate::daemon::job::{Job, spawn_thread};
use crate::daemon::poller::Poller;
use crate::daemon::purpose::Purpose;
use crate::store::Store;

pub struct CatalogPass {
    pub catalog: Catalog,
    /// As of the latest whole pass.
    pub audit_counts: Arc<Counts>,
    reader: Reader,
    changes: ChangedSchemas,
    job: Job<StageEnded>,
    started: Time,
    due: Option<Time>,
    failures: u32,
}

pub struct StageEnded {
    stage: Stage,
    /// The first of its pass.
    error: Option<String>,
}

enum Stage {
    Definitions(Catalog),
    Parameters(Catalog),
    Audit(Counts),
}

impl StageEnded {
    /// What lineage needs, if this is the stage that reads it.
    pub fn definitions(&self) -> Option<Definitions> {
        match &self.stage {
            Stage::Definitions(catalog) => Some(catalog.definitions()),
            _ => None,
        }
    }
}

impl CatalogPass {
    pub fn restored(poller: &Poller, purpose: Purpose, store: Arc<Store>) -> Self {
        let reader = Reader {
            poller: poller.clone(),
            purpose,
            store,
            progress: None,
        };
        Self {
            catalog: if matches!(
                purpose,
                Purpose::Audit { is_full: true } | Purpose::Change { is_full: true }
            ) {
                Catalog::default()
            } else {
                reader.load()
            },
            audit_counts: Arc::default(),
            changes: reader.load(),
            reader,
            job: Job::default(),
            started: Time::default(),
            due: None,
            failures: 0,
        }
    }

    pub fn show_progress(&mut self, progress: ShowProgress) {
        self.reader.progress = Some(progress);
    }

    /// A pass follows at once, since the settings decide what the audit finds.
    pub fn reload(&mut self, poller: &Poller) {
        let old_subject = self.reader.subject();
        self.reader.poller = poller.clone();
        if old_subject != self.reader.subject() {
            (self.catalog, self.changes, self.audit_counts) = Default::default();
        } else if self.is_running()
            && self.reader.store.is_saving(&poller.account.label) == Some(true)
        {
            // A pass that is cut short has stored more than it has handed over.
            self.catalog = self.reader.load();
        }
        (self.job, self.due) = Default::default();
    }

    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    pub fn start_if_due(&mut self, snapshot: &Snapshot, now: Time) {
        let every = self.reader.poller.account.poll.catalog;
        if self.is_running() || self.due.is_some_and(|due| now < due && due - now <= every) {
            return;
        }
        self.started = now;
        let (reader, mut catalog, changes) = (
            self.reader.clone(),
            self.catalog.clone(),
            self.changes.clone(),
        );
        let snapshot = snapshot.clone();
        self.job.start(async move {
            let error = reader.definitions(&snapshot, &mut catalog, &changes).await;
            StageEnded {
                stage: Stage::Definitions(catalog),
                error,
            }
        });
    }

    /// Waits for ever if nothing runs.
    pub async fn finished(&mut self) -> StageEnded {
        self.job.finished().await
    }

    /// Starts the next stage that the purpose needs. Gives a report when there is none.
    pub fn take(
        &mut self,
        ended: StageEnded,
        snapshot: &Snapshot,
        lineage: &Arc<Lineage>,
        now: Time,
    ) -> Option<Report> {
        let StageEnded { stage, error } = ended;
        match stage {
            Stage::Definitions(catalog) => {
                self.catalog = catalog;
                if !matches!(
                    self.reader.purpose,
                    Purpose::Check | Purpose::Try | Purpose::Lineage
                ) {
                    self.start_parameters(snapshot, error);
                    return None;
                }
            }
            Stage::Parameters(catalog) => {
                self.catalog = catalog;
                if self.reader.purpose == Purpose::Watch {
                    self.start_audit(snapshot, lineage, error);
                    return None;
                }
            }
            Stage::Audit(counts) => self.audit_counts = Arc::new(counts),
        }
        self.plan_next_pass(error.is_some(), now);
        Some(Report {
            collector: Collector::CATALOG,
            error,
            took: now - self.started,
        })
    }

    fn start_parameters(&mut self, snapshot: &Snapshot, earlier: Option<String>) {
        let (reader, mut catalog, changes) = (
            self.reader.clone(),
            self.catalog.clone(),
            self.changes.clone(),
        );
        // This stage can outlast many polls, so it keeps no more of this one alive than it reads.
        let snapshot = snapshot.only::<Task>();
        self.job.start(async move {
            let error = reader.parameters(&snapshot, &mut catalog, &changes).await;
            StageEnded {
                stage: Stage::Parameters(catalog),
                error: earlier.or(error),
            }
        });
    }

    /// On a thread of its own, since parsing every task would hold up the state poll.
    fn start_audit(
        &mut self,
        snapshot: &Snapshot,
        lineage: &Arc<Lineage>,
        earlier: Option<String>,
    ) {
        let (account, catalog) = (
            self.reader.poller.account.settings.clone(),
            self.catalog.clone(),
        );
        let (snapshot, lineage) = (snapshot.clone(), lineage.clone());
        let (sender, counts) = tokio::sync::oneshot::channel();
        let work = move || {
            _ = sender.send(audit::counts(&audit::Subject::of(
                &account, &snapshot, &lineage, &catalog,
            )))
        };
        // A thread that does not start drops the sender, like one that panics.
        let _ = spawn_thread("audit", work);
        self.job.start(async move {
            let counts = counts.await;
            let failed = counts
                .is_err()
                .then(|| "the audit ended early; see the log".to_owned());
            StageEnded {
                stage: Stage::Audit(counts.unwrap_or_default()),
                error: earlier.or(failed),
            }
        });
    }

    fn plan_next_pass(&mut self, has_failed: bool, now: Time) {
        let poll = self.reader.poller.account.poll;
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        self.due = Some(match self.failures {
            0 => now.floor(poll.catalog) + poll.catalog,
            failures => now + (poll.state * (1 << failures.min(16))).min(poll.catalog),
        });
    }

    /// What to run beside other work on `warehouse`. Give its answer to `take_changes`.
    pub fn changes_job(
        &self,
        warehouse: &str,
        now: Time,
    ) -> impl Future<Output = Option<ChangedSchemas>> + use<> {
        let has_entries = !self.catalog.schemas.is_empty() || !self.catalog.procedures.is_empty();
        let poll = self.reader.poller.account.poll;
        let is_due = has_entries
            && match self.reader.purpose {
                // Not before the first pass has ended, so that readiness never waits for it.
                Purpose::Watch => self.due.is_some() && self.changes.may_ask(now, poll.catalog),
                _ => self.changes.may_ask(now, poll.state),
            };
        let job = is_due.then(|| {
            (
                self.reader.clone(),
                warehouse.to_owned(),
                self.changes.clone(),
            )
        });
        async move {
            let (reader, warehouse, changes) = job?;
            Some(reader.changes(&warehouse, changes, now).await)
        }
    }

    /// The catalog with what `deployment` uses too. It is not stored, as the account does not use that yet.
    pub async fn extended_for(
        &self,
        snapshot: &Snapshot,
        deployment: &Deployment<'_>,
    ) -> (Catalog, Option<String>) {
        let (pass, mut catalog) = (
            self.reader.pass(snapshot, &self.changes),
            self.catalog.clone(),
        );
        let read = read_what_files_use(&pass, &mut catalog, deployment).await;
        (catalog, read.err())
    }

    pub fn take_changes(&mut self, changes: Option<ChangedSchemas>) {
        if let Some(changes) = changes {
            self.changes = changes;
        }
    }
}
