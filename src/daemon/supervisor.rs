//! Gives each account a thread, and follows reloads.

use std::collections::BTreeMap;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::watch;
use tracing::Instrument;

use super::job::spawn_thread;
use super::poller::Poller;
use super::watcher::{Shared, Watcher};

/// How long accounts get to cancel their statements at the end.
const GRACE: Duration = Duration::from_secs(3);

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
        let subjects = pollers.iter().map(|poller| poller.account.state_subject());
        let accounts = Vec::from_iter(labels.iter().cloned().zip(subjects));
        self.shared.store.follow_renames(&accounts);
        self.shared.publisher.expect(&labels);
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
            let thread =
                spawn_thread("account", move || runtime.block_on(life().instrument(span)))?;
            self.watched.insert(label, (orders, thread));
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
