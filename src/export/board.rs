//! Where accounts publish and requests read. A request never renders a metric.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::watch;

use super::View;
use super::chunk::{self, Chunk};
use super::metrics::{self, Rendered};

/// Longer than any scrape interval, so that only a look by hand lets go of the text again.
const TEXT_HELD_FOR: Duration = Duration::from_secs(600);

pub struct Board {
    /// Every account that is expected, with what it last published.
    accounts: Mutex<BTreeMap<String, Option<Arc<Rendered>>>>,
    headers: Vec<Arc<Chunk>>,
    read_plain_at: Mutex<Option<Instant>>,
    process: prometheus::Registry,
    page: watch::Sender<Arc<Page>>,
}

/// All accounts at one moment.
#[derive(Default)]
pub struct Page {
    pub views: Vec<Arc<View>>,
    pub is_ready: bool,
    metrics: Vec<Arc<Chunk>>,
    pub metrics_gzipped: Bytes,
}

impl Default for Board {
    fn default() -> Self {
        let headers = metrics::declarations()
            .map(|metric| Chunk::of(metric.header().as_bytes(), None))
            .collect();
        Self {
            accounts: Mutex::default(),
            headers,
            read_plain_at: Mutex::default(),
            process: metrics::process_registry(),
            page: watch::Sender::default(),
        }
    }
}

impl Board {
    pub fn page(&self) -> Arc<Page> {
        self.page.borrow().clone()
    }

    /// The length of the metrics page without compression, and its parts.
    pub fn plain_metrics(&self) -> (usize, impl Iterator<Item = Bytes> + use<>) {
        *self
            .read_plain_at
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        let chunks = self.page().metrics.clone();
        (
            chunks.iter().map(|chunk| chunk.plain_length()).sum(),
            chunks.into_iter().map(|chunk| chunk.plain()),
        )
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Page>> {
        self.page.subscribe()
    }

    /// Other accounts are taken off, and cannot publish again.
    pub fn expect(&self, labels: &[String]) {
        self.change(|accounts| {
            accounts.retain(|label, _| labels.contains(label));
            labels
                .iter()
                .for_each(|label| _ = accounts.entry(label.clone()).or_default());
        });
    }

    /// Renders on the caller's thread, and holds no lock meanwhile.
    pub fn publish(&self, view: View) {
        let label = view.account.label.clone();
        let previous = self
            .accounts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&label)
            .cloned()
            .flatten();
        let rendered = Arc::new(metrics::render(view, previous.as_deref()));
        drop(previous);
        self.change(|accounts| {
            if let Some(place) = accounts.get_mut(&label) {
                *place = Some(rendered);
            }
        });
        // Only now that the old page is gone, so that two texts are never held at once. And only on this thread,
        // since what is freed in the heap of the one that serves is of no use to a poll.
        let read_at = *self
            .read_plain_at
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let is_wanted = read_at.is_some_and(|at| at.elapsed() < TEXT_HELD_FOR);
        self.page()
            .metrics
            .iter()
            .for_each(|chunk| chunk.hold_text(is_wanted));
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Option<Arc<Rendered>>>)) {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut accounts);
        let mut chunks = Vec::new();
        // The format wants all of a metric's series together, whichever account they belong to.
        for (index, header) in self.headers.iter().enumerate() {
            let series = accounts
                .values()
                .flatten()
                .filter_map(|rendered| rendered.chunks.get(index));
            let mut series = series.flatten().peekable();
            chunks.extend(series.peek().map(|_| header.clone()));
            chunks.extend(series.cloned());
        }
        let process = prometheus::TextEncoder::new()
            .encode_to_string(&self.process.gather())
            .unwrap_or_default();
        chunks.push(Chunk::of(process.as_bytes(), None));
        self.page.send_replace(Arc::new(Page {
            views: accounts
                .values()
                .flatten()
                .map(|rendered| rendered.view.clone())
                .collect(),
            is_ready: accounts.values().all(|rendered| {
                rendered
                    .as_ref()
                    .is_some_and(|rendered| rendered.view.activity.is_ready)
            }),
            metrics_gzipped: chunk::gzip(&chunks),
            metrics: chunks,
        }));
    }
}
