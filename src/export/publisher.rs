//! Where accounts publish and requests read. A request never renders a metric.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use frostwatch_core::model::Disclosure;
use tokio::sync::watch;

use super::chunk::{self, Chunk};
use super::dismissals::Dismissals;
use super::metrics::{self, RenderedMetrics};
use super::push_health::PushHealth;
use super::view::View;

pub struct Publisher {
    /// Every account that is expected, with what it last published.
    accounts: Mutex<BTreeMap<String, Option<Arc<RenderedMetrics>>>>,
    /// Each metric's name, and its HELP and TYPE lines.
    headers: Vec<(&'static str, Arc<Chunk>)>,

    process: prometheus::Registry,
    latest: watch::Sender<Arc<Published>>,
    pub push_health: PushHealth,
    pub dismissals: Dismissals,
}

/// All accounts at one moment.
#[derive(Default)]
pub struct Published {
    pub views: Vec<Arc<View>>,
    pub is_ready: bool,
    metrics: Vec<Arc<Chunk>>,
    pub metrics_gzipped: Bytes,
    /// Made when it is first asked for.
    unmasked: OnceLock<Box<Published>>,
}

impl Published {
    /// Views are published with errors masked. This gives them as a reader may see them.
    pub fn disclosing(&self, disclosure: Disclosure) -> &Self {
        if disclosure == Disclosure::Masked {
            return self;
        }
        self.unmasked.get_or_init(|| {
            let unmask = |view: &Arc<View>| {
                Arc::new(View {
                    disclosure,
                    ..View::clone(view)
                })
            };
            Box::new(Self {
                views: self.views.iter().map(unmask).collect(),
                is_ready: self.is_ready,
                ..Self::default()
            })
        })
    }
}

impl Default for Publisher {
    fn default() -> Self {
        let headers = metrics::declarations()
            .map(|metric| (metric.name, Chunk::of(metric.header().as_bytes(), None)))
            .collect();
        Self {
            accounts: Mutex::default(),
            headers,

            process: metrics::process_registry(),
            latest: watch::Sender::default(),
            push_health: PushHealth::default(),
            dismissals: Dismissals::default(),
        }
    }
}

impl Publisher {
    pub fn latest(&self) -> Arc<Published> {
        self.latest.borrow().clone()
    }

    /// The length of the metrics page without compression, and its parts.
    pub fn plain_metrics(&self) -> (usize, impl Iterator<Item = Bytes> + use<>) {
        let chunks = self.latest().metrics.clone();
        (
            chunks.iter().map(|chunk| chunk.plain_length()).sum(),
            chunks.into_iter().map(|chunk| chunk.plain()),
        )
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Published>> {
        self.latest.subscribe()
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
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Option<Arc<RenderedMetrics>>>)) {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut accounts);
        let mut chunks = Vec::new();
        // The format wants all of a metric's series together, whichever account they belong to.
        for (name, header) in &self.headers {
            let series = accounts
                .values()
                .flatten()
                .filter_map(|rendered| rendered.chunks.get(name));
            let mut series = series.flatten().peekable();
            chunks.extend(series.peek().map(|_| header.clone()));
            chunks.extend(series.cloned());
        }
        let process = prometheus::TextEncoder::new()
            .encode_to_string(&self.process.gather())
            .unwrap_or_default();
        chunks.push(Chunk::of(process.as_bytes(), None));
        self.latest.send_replace(Arc::new(Published {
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
            unmasked: OnceLock::new(),
        }));
    }
}
