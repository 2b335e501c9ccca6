//! Reads one account's catalog, and keeps it in the store.

use std::rc::Rc;
use std::sync::Arc;

use frostwatch_core::base::Time;
use frostwatch_core::catalog::{
    Catalog, ChangedSchemas, Pass, read_changes, read_definitions, read_task_parameters,
};
use frostwatch_core::model::Snapshot;
use frostwatch_core::stored::{StateFile, StateSubject};

use crate::daemon::poller::Poller;
use crate::daemon::purpose::Purpose;
use crate::store::Store;

/// Statements a second: in the background, and while a person waits.
const BACKGROUND_RATE: u32 = 20;
const FOREGROUND_RATE: u32 = 100;
/// A long pass is stored each time that this many more tasks are read.
const TASKS_A_CHECKPOINT: usize = 1000;

/// Is told how many tasks are read, and how many are due.
pub type ShowProgress = Rc<dyn Fn(usize, usize)>;

#[derive(Clone)]
pub struct Reader {
    pub poller: Poller,
    pub purpose: Purpose,
    pub store: Arc<Store>,
    pub progress: Option<ShowProgress>,
}

impl Reader {
    /// Another role sees other things.
    pub fn subject(&self) -> StateSubject {
        let account = &self.poller.account;
        StateSubject {
            role: account.connection.role.clone(),
            ..account.state_subject()
        }
    }

    /// What was stored for another subject is not found, which makes the next pass a full one.
    pub fn load<T: StateFile + Default>(&self) -> T {
        self.store
            .load(&self.poller.account.label, &self.subject())
            .unwrap_or_default()
    }

    fn save(&self, file: &impl StateFile) {
        self.store
            .save(&self.poller.account.label, &self.subject(), file);
    }

    pub fn pass<'a>(&'a self, snapshot: &'a Snapshot, changes: &'a ChangedSchemas) -> Pass<'a> {
        let statements_a_second = if self.purpose == Purpose::Watch {
            BACKGROUND_RATE
        } else {
            FOREGROUND_RATE
        };
        Pass {
            source: &self.poller.source,
            snapshot,
            policy: &self.poller.account.policy,
            changes,
            statements_a_second,
        }
    }

    /// `warehouse` must be awake for other work.
    pub async fn changes(
        &self,
        warehouse: &str,
        changes: ChangedSchemas,
        now: Time,
    ) -> ChangedSchemas {
        let changes = read_changes(&self.poller.source, warehouse, changes, now).await;
        self.save(&changes);
        changes
    }

    pub async fn definitions(
        &self,
        snapshot: &Snapshot,
        catalog: &mut Catalog,
        changes: &ChangedSchemas,
    ) -> Option<String> {
        let checked = self
            .poller
            .account
            .checks_in(snapshot)
            .iter()
            .map(|check| check.table.clone())
            .collect();
        let read = read_definitions(&self.pass(snapshot, changes), catalog, checked).await;
        self.save(catalog);
        read.err()
    }

    pub async fn parameters(
        &self,
        snapshot: &Snapshot,
        catalog: &mut Catalog,
        changes: &ChangedSchemas,
    ) -> Option<String> {
        let mut saved_at = 0;
        let checkpoint = |catalog: &Catalog, done: usize, total: usize| {
            self.progress.iter().for_each(|show| show(done, total));
            if done - saved_at >= TASKS_A_CHECKPOINT {
                saved_at = done;
                self.save(catalog);
            }
        };
        let read = read_task_parameters(&self.pass(snapshot, changes), catalog, checkpoint).await;
        self.save(catalog);
        read.err()
    }
}
