//! Reads one account's catalog, and keeps it in the store.

use std::sync::Arc;

use super::poll::Poller;
use crate::clock::Clock;
use crate::collect::{self, catalog::Pass};
use crate::config::Account;
use crate::model::{Catalog, Changes, Snapshot, Time};
use crate::store::{Slot, Store};

/// Statements a second: in the background, and while a person waits.
const BACKGROUND_RATE: u32 = 20;
const FOREGROUND_RATE: u32 = 100;
/// A long pass is stored each time that this many more tasks are read.
const TASKS_A_CHECKPOINT: usize = 1000;

#[derive(Clone)]
pub struct Reader {
    poller: Poller,
    clock: Clock,
    store: Arc<Store>,
    rate: u32,
}

impl Reader {
    pub fn in_foreground(poller: &Poller, store: Arc<Store>) -> Self {
        Self {
            poller: poller.clone(),
            clock: Clock::System,
            store,
            rate: FOREGROUND_RATE,
        }
    }

    pub fn in_background(poller: &Poller, clock: &Clock, store: &Arc<Store>) -> Self {
        Self {
            poller: poller.clone(),
            clock: clock.clone(),
            store: store.clone(),
            rate: BACKGROUND_RATE,
        }
    }

    pub fn account(&self) -> &Arc<Account> {
        &self.poller.account
    }

    /// Reads for `poller` from now on. Gives whether what was read before still applies.
    pub fn follow(&mut self, poller: &Poller) -> bool {
        let old = std::mem::replace(&mut self.poller, poller.clone());
        scope(&old.account) == scope(&poller.account)
    }

    pub fn is_saving(&self) -> bool {
        self.store.is_saving() == Some(true)
    }

    /// What was stored for another scope is not found, which makes the next pass a full one.
    pub fn load(&self) -> (Catalog, Changes) {
        let (account, scope) = (&self.poller.account.label, scope(&self.poller.account));
        let slot = |part| Slot {
            account,
            part,
            scope: &scope,
        };
        (
            self.store.load(slot("catalog")).unwrap_or_default(),
            self.store.load(slot("changes")).unwrap_or_default(),
        )
    }

    fn save(&self, part: &str, value: &impl serde::Serialize) {
        let account = &self.poller.account;
        self.store.save(
            Slot {
                account: &account.label,
                part,
                scope: &scope(account),
            },
            value,
        );
    }

    fn pass<'a>(&'a self, snapshot: &'a Snapshot, changes: &'a Changes) -> Pass<'a> {
        let (source, policy) = (&*self.poller.source, &self.poller.account.policy);
        Pass {
            source,
            clock: &self.clock,
            snapshot,
            policy,
            changes,
            statements_a_second: self.rate,
        }
    }

    /// `warehouse` must be awake for other work.
    pub async fn changes(&self, warehouse: &str, changes: Changes, now: Time) -> Changes {
        let changes =
            collect::catalog::changes::poll(&self.poller.source, warehouse, changes, now).await;
        self.save("changes", &changes);
        changes
    }

    pub async fn definitions(
        &self,
        snapshot: &Snapshot,
        catalog: &mut Catalog,
        changes: &Changes,
    ) -> Option<String> {
        let checked = self
            .poller
            .account
            .checks
            .iter()
            .map(|check| check.table.clone())
            .collect();
        let read = self
            .pass(snapshot, changes)
            .definitions(catalog, checked)
            .await;
        self.save("catalog", catalog);
        read.err()
    }

    /// Also reads the warehouses into `snapshot`, if the state poll has no use for them.
    pub async fn parameters(
        &self,
        snapshot: &mut Snapshot,
        catalog: &mut Catalog,
        changes: &Changes,
        progress: impl Fn(usize, usize),
    ) -> Option<String> {
        let mut saved_at = 0;
        let checkpoint = |catalog: &Catalog, done: usize, total: usize| {
            progress(done, total);
            if done - saved_at >= TASKS_A_CHECKPOINT {
                saved_at = done;
                self.save("catalog", catalog);
            }
        };
        let error = self
            .pass(snapshot, changes)
            .parameters(catalog, checkpoint)
            .await
            .err();
        self.save("catalog", catalog);
        let has_work = !snapshot.tasks.is_empty() || !snapshot.dynamic_tables.is_empty();
        if error.is_none() && has_work && !self.poller.account.can_read_history() {
            match collect::catalog::unless_refused(
                collect::warehouses::poll(&self.poller.source).await,
            ) {
                Ok(warehouses) => snapshot.warehouses = Arc::new(warehouses.unwrap_or_default()),
                Err(error) => return Some(format!("warehouses: {error}")),
            }
        }
        error
    }
}

/// Another role sees other things.
fn scope(account: &Account) -> String {
    format!("{} {:?}", account.scope(), account.connection.role)
}
