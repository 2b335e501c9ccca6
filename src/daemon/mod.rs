//! What to poll when, the credit budget, reload and shutdown.

mod audit;
mod budget;
mod catalog_reader;
mod catalog_tier;
mod job;
mod log;
mod once;
mod planner;
mod poll;
mod watcher;

use std::collections::BTreeMap;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
pub use audit::{Audited, audit_once};
pub use once::poll_once;
pub use planner::Planner;
pub use poll::Poller;
use tokio::sync::watch;
use tracing::Instrument;
pub use watcher::Shared;
use watcher::Watcher;

use crate::clock::Clock;
use crate::config::Config;
use crate::snowflake::Client;

/// How long accounts get to cancel their statements at the end.
const GRACE: Duration = Duration::from_secs(3);
/// For the threads that parse SQL, which recurses.
const STACK: usize = 16 << 20;

/// Opens every account's credentials, and sends nothing.
pub fn pollers(config: &Config, clock: &Clock) -> Result<Vec<Poller>> {
    let poller = |account: &std::sync::Arc<crate::config::Account>| {
        let client = Client::new(&account.connection, clock.clone())
            .with_context(|| format!("accounts.{}", account.label))?;
        Ok(Poller::new(account.clone(), client))
    };
    config.accounts.iter().map(poller).collect()
}

/// The accounts being watched. Each has a thread, so that one that hangs or is huge delays no other.
pub struct Daemon {
    shared: Shared,
    watched: BTreeMap<String, (watch::Sender<Poller>, JoinHandle<()>)>,
}

impl Daemon {
    pub fn new(shared: Shared) -> Self {
        Self {
            shared,
            watched: BTreeMap::new(),
        }
    }

    /// Watches exactly these accounts from now on. Those that were watched before keep what they know.
    pub fn watch(&mut self, pollers: Vec<Poller>) -> Result<()> {
        let labels: Vec<String> = pollers
            .iter()
            .map(|poller| poller.account.label.clone())
            .collect();
        self.watched.retain(|label, _| labels.contains(label));
        self.shared.board.expect(&labels);
        for (label, poller) in labels.into_iter().zip(pollers) {
            if let Some((orders, _)) = self.watched.get(&label) {
                orders.send_replace(poller);
                continue;
            }
            let span = tracing::info_span!("watch", account = label);
            let (orders, received) = watch::channel(poller.clone());
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            let (shared, (restored, is_restored)) =
                (self.shared.clone(), std::sync::mpsc::channel::<()>());
            let life = async move || {
                let watcher = Watcher::restored(poller, shared);
                drop(restored);
                watcher.run(received).await;
            };
            let thread = std::thread::Builder::new()
                .name("account".into())
                .stack_size(STACK);
            self.watched.insert(
                label,
                (
                    orders,
                    thread.spawn(move || runtime.block_on(life().instrument(span)))?,
                ),
            );
            // Nothing is served until the stored findings are, or a scrape could resolve them.
            let _ = is_restored.recv();
        }
        Ok(())
    }

    /// An account whose thread has ended, which only a bug can cause.
    pub fn dead_account(&self) -> Option<&str> {
        self.watched
            .iter()
            .find(|(_, (_, thread))| thread.is_finished())
            .map(|(label, _)| label.as_str())
    }

    pub async fn stop(self) {
        let threads: Vec<JoinHandle<()>> = self
            .watched
            .into_values()
            .map(|(_, thread)| thread)
            .collect();
        let deadline = Instant::now() + GRACE;
        while Instant::now() < deadline && !threads.iter().all(JoinHandle::is_finished) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
