//! When the daemon reads the catalog. The stages of a pass take turns in one job, so two passes never overlap.

use std::sync::Arc;

use futures_util::FutureExt;

use super::STACK;
use super::audit::subject;
use super::catalog_reader::Reader;
use super::job::Job;
use super::poll::Poller;
use crate::audit::{self, Counts};
use crate::config::Account;
use crate::model::{
    Catalog, Changes, Collector, Definitions, Lineage, Report, Snapshot, Time, Warehouse,
};

pub struct CatalogTier {
    reader: Reader,
    catalog: Catalog,
    changes: Changes,
    job: Job<Ended>,
    started: Time,
    due: Option<Time>,
    failures: u32,
    pub counts: Arc<Counts>,
}

/// A stage that has ended, with the first error of its pass.
pub struct Ended(Stage, Option<String>);

enum Stage {
    Definitions(Catalog),
    /// With the warehouses, if the state poll does not read them.
    Parameters(Catalog, Arc<Vec<Warehouse>>),
    Audit(Counts),
}

impl CatalogTier {
    pub fn restored(reader: Reader) -> Self {
        let (catalog, changes) = reader.load();
        let (job, started, due, failures, counts) = Default::default();
        Self {
            reader,
            catalog,
            changes,
            job,
            started,
            due,
            failures,
            counts,
        }
    }

    /// A pass follows at once, since the settings decide what the audit finds.
    pub fn reload(&mut self, poller: &Poller) {
        if !self.reader.follow(poller) {
            (self.catalog, self.changes, self.counts) = Default::default();
        } else if self.is_running() && self.reader.is_saving() {
            // A pass that is cut short has stored more than it has handed over.
            self.catalog = self.reader.load().0;
        }
        (self.job, self.due) = Default::default();
    }

    pub fn definitions(&self) -> Arc<Definitions> {
        Arc::new(self.catalog.definitions())
    }

    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    /// Call it after a state poll that saw something, or failures would put the next pass off until long after.
    pub fn start_if_due(&mut self, snapshot: &Snapshot, now: Time) {
        let every = self.reader.account().poll.catalog;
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
            Ended(Stage::Definitions(catalog), error)
        });
    }

    /// Waits for ever if nothing runs.
    pub async fn finished(&mut self) -> Ended {
        self.job.finished().await
    }

    /// Puts new definitions into `snapshot`, and starts the next stage. Gives a report when the pass has ended.
    pub fn take(
        &mut self,
        ended: Ended,
        snapshot: &mut Snapshot,
        lineage: &Arc<Lineage>,
        now: Time,
    ) -> Option<Report> {
        let Ended(stage, error) = ended;
        match stage {
            Stage::Definitions(catalog) => {
                self.catalog = catalog;
                snapshot.definitions = self.definitions();
                self.start_parameters(snapshot, error);
            }
            Stage::Parameters(catalog, warehouses) => {
                self.catalog = catalog.clone();
                let mut snapshot = snapshot.clone();
                if !self.reader.account().can_read_history() {
                    snapshot.warehouses = warehouses;
                }
                let counts = count_aside(
                    self.reader.account().clone(),
                    snapshot,
                    lineage.clone(),
                    catalog,
                );
                self.job.start(counts.map(|counts| {
                    let failed = counts
                        .is_none()
                        .then(|| "the audit ended early; see the log".to_owned());
                    Ended(Stage::Audit(counts.unwrap_or_default()), error.or(failed))
                }));
            }
            Stage::Audit(counts) => {
                self.counts = Arc::new(counts);
                self.plan_next_pass(error.is_some(), now);
                return Some(Report {
                    collector: Collector::Catalog,
                    error,
                    took: now - self.started,
                });
            }
        }
        None
    }

    fn start_parameters(&mut self, snapshot: &Snapshot, earlier: Option<String>) {
        let (reader, mut catalog, changes) = (
            self.reader.clone(),
            self.catalog.clone(),
            self.changes.clone(),
        );
        // This stage can outlast many polls, so it keeps no more of this one alive than it reads.
        let Snapshot {
            as_of,
            tasks,
            dynamic_tables,
            ..
        } = snapshot.clone();
        let mut snapshot = Snapshot {
            as_of,
            tasks,
            dynamic_tables,
            ..Snapshot::default()
        };
        self.job.start(async move {
            let error = reader
                .parameters(&mut snapshot, &mut catalog, &changes, |_, _| {})
                .await;
            Ended(
                Stage::Parameters(catalog, snapshot.warehouses),
                earlier.or(error),
            )
        });
    }

    fn plan_next_pass(&mut self, has_failed: bool, now: Time) {
        let poll = self.reader.account().poll;
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        self.due = Some(match self.failures {
            0 => now.floor(poll.catalog) + poll.catalog,
            failures => now + (poll.state * (1 << failures.min(16))).min(poll.catalog),
        });
    }

    /// What to run beside a burst on `warehouse`. Give its answer to `take_changes`.
    pub fn changes_job(
        &self,
        warehouse: &str,
        now: Time,
    ) -> impl Future<Output = Option<Changes>> + use<> {
        let has_entries = !self.catalog.schemas.is_empty() || !self.catalog.procedures.is_empty();
        // Not before the first pass has ended, so that readiness never waits for it.
        let is_due = has_entries
            && self.due.is_some()
            && self
                .changes
                .may_ask(now, self.reader.account().poll.catalog);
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

    pub fn take_changes(&mut self, changes: Option<Changes>) {
        if let Some(changes) = changes {
            self.changes = changes;
        }
    }
}

/// On a thread of its own, since parsing every task would hold up the state poll.
async fn count_aside(
    account: Arc<Account>,
    snapshot: Snapshot,
    lineage: Arc<Lineage>,
    catalog: Catalog,
) -> Option<Counts> {
    let (sender, counts) = tokio::sync::oneshot::channel();
    let work = move || {
        sender.send(audit::counts(&subject(
            &account, &snapshot, &lineage, &catalog,
        )))
    };
    std::thread::Builder::new()
        .name("audit".into())
        .stack_size(STACK)
        .spawn(work)
        .ok()?;
    counts.await.ok()
}
