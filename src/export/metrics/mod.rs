//! Metrics in Prometheus's text format. Each is declared once, beside what computes it.
//!
//! Object series are written straight to bytes: the `prometheus` crate keeps every label of every series as a string
//! of its own, which 100,000 objects cannot afford. It serves the metrics of the process.

mod dynamic_tables;
mod ingestion;
mod own;
mod series;
mod streams;
mod tasks;

use std::ops::Range;
use std::sync::Arc;

use series::Series;

use super::View;
use super::chunk::Chunk;
use crate::model::{Kind, Listing, Object, ObjectName};

/// Few enough to stay in the processor's cache from one metric to the next.
const OBJECTS_A_CHUNK: usize = 512;

#[derive(Clone, Copy)]
pub struct Declaration {
    pub name: &'static str,
    /// Its labels beyond those of its object or account.
    pub labels: &'static [&'static str],
    pub help: &'static str,
}

impl Declaration {
    pub fn kind(&self) -> &'static str {
        if self.name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        }
    }

    pub fn header(&self) -> String {
        format!(
            "# HELP {0} {1}\n# TYPE {0} {2}\n",
            self.name,
            self.help,
            self.kind()
        )
    }
}

struct Metric<T> {
    declaration: Declaration,
    write: fn(&View, &T, &mut Series<'_>),
    follows_history: bool,
}

impl<T> Metric<T> {
    /// Its series depend only on run or refresh summaries, so they are not written again until those are read again.
    const fn of_history(self) -> Self {
        Self {
            follows_history: true,
            ..self
        }
    }
}

const fn metric<T>(
    name: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    write: fn(&View, &T, &mut Series<'_>),
) -> Metric<T> {
    Metric {
        declaration: Declaration { name, labels, help },
        write,
        follows_history: false,
    }
}

/// In the order of `render`'s metrics.
pub fn declarations() -> impl Iterator<Item = Declaration> {
    fn of<T>(metrics: &'static [Metric<T>]) -> impl Iterator<Item = Declaration> {
        metrics.iter().map(|metric| metric.declaration)
    }
    let objects = of(streams::METRICS)
        .chain(of(tasks::METRICS))
        .chain(of(dynamic_tables::METRICS));
    objects
        .chain(of(ingestion::PIPES))
        .chain(of(ingestion::CHANNELS))
        .chain(of(ingestion::FRESHNESS))
        .chain(of(own::METRICS))
}

/// One account's view, and its series as the chunks of each metric.
pub(super) struct Rendered {
    pub view: Arc<View>,
    pub chunks: Vec<Vec<Arc<Chunk>>>,
}

pub(super) fn render(view: View, previous: Option<&Rendered>) -> Rendered {
    let snapshot = &view.snapshot;
    let mut renderer = Renderer {
        view: &view,
        previous: previous.map_or(&[], |previous| &previous.chunks),
        keeps_history: previous.is_some_and(|previous| has_same_history(&previous.view, &view)),
        chunks: Vec::new(),
        text: Vec::new(),
    };
    renderer.listing(streams::METRICS, &snapshot.streams);
    renderer.listing(tasks::METRICS, &snapshot.tasks);
    renderer.listing(dynamic_tables::METRICS, &snapshot.dynamic_tables);
    renderer.listing(ingestion::PIPES, &snapshot.pipes);
    renderer.listing(ingestion::CHANNELS, &snapshot.channels);
    renderer.objects(
        ingestion::FRESHNESS,
        Kind::Table,
        view.account
            .checks
            .iter()
            .map(|check| (&check.table, check)),
    );
    let mut account = Vec::new();
    series::label(&mut account, "account", &view.account.label);
    renderer.begin(own::METRICS);
    renderer.batch(own::METRICS, &account, &[(0..account.len(), &())]);
    Rendered {
        chunks: renderer.chunks,
        view: Arc::new(view),
    }
}

/// Whether the same summaries are shown for the same objects.
fn has_same_history(old: &View, new: &View) -> bool {
    fn names<T: Object>(listing: &Listing<T>) -> impl Iterator<Item = &ObjectName> {
        listing.iter().map(Object::name)
    }
    let (before, now) = (&old.snapshot, &new.snapshot);
    Arc::ptr_eq(&old.account, &new.account)
        && Arc::ptr_eq(&before.history.runs, &now.history.runs)
        && Arc::ptr_eq(&before.history.refreshes, &now.history.refreshes)
        && names(&before.tasks).eq(names(&now.tasks))
        && names(&before.dynamic_tables).eq(names(&now.dynamic_tables))
}

struct Renderer<'a> {
    view: &'a View,
    previous: &'a [Vec<Arc<Chunk>>],
    keeps_history: bool,
    chunks: Vec<Vec<Arc<Chunk>>>,
    text: Vec<u8>,
}

impl Renderer<'_> {
    fn listing<T: Object>(&mut self, metrics: &[Metric<T>], listing: &Listing<T>) {
        self.objects(
            metrics,
            T::KIND,
            listing.iter().map(|object| (object.name(), object)),
        );
    }

    /// Escapes each object's labels once, for all of its metrics.
    fn objects<'o, T: 'o>(
        &mut self,
        metrics: &[Metric<T>],
        kind: Kind,
        objects: impl Iterator<Item = (&'o ObjectName, &'o T)>,
    ) {
        let account = &self.view.account;
        let (mut labels, mut shown) = (Vec::new(), Vec::new());
        self.begin(metrics);
        for (name, object) in objects {
            let settings = account.policy.settings(kind, name);
            if !settings.ignore && !settings.hide_metrics {
                let ([database, schema, name, pipe], start) = (name.parts(), labels.len());
                let pairs = [
                    ("account", account.label.as_str()),
                    ("database", database),
                    ("schema", schema),
                    ("name", name),
                ];
                for (key, value) in pairs
                    .into_iter()
                    .chain((kind == Kind::Channel).then_some(("pipe", pipe)))
                {
                    series::label(&mut labels, key, value);
                }
                shown.push((start..labels.len(), object));
            }
            if shown.len() == OBJECTS_A_CHUNK {
                self.batch(metrics, &labels, &shown);
                labels.clear();
                shown.clear();
            }
        }
        self.batch(metrics, &labels, &shown);
    }

    fn begin<T>(&mut self, metrics: &[Metric<T>]) {
        for metric in metrics {
            let kept = self
                .previous
                .get(self.chunks.len())
                .filter(|_| self.keeps(metric));
            self.chunks.push(kept.cloned().unwrap_or_default());
        }
    }

    fn keeps<T>(&self, metric: &Metric<T>) -> bool {
        self.keeps_history && metric.follows_history
    }

    /// Adds a chunk to each of the metrics that were last begun, unless it would be empty.
    fn batch<T>(&mut self, metrics: &[Metric<T>], labels: &[u8], objects: &[(Range<usize>, &T)]) {
        for (
            index,
            metric @ Metric {
                declaration, write, ..
            },
        ) in (self.chunks.len() - metrics.len()..).zip(metrics)
        {
            if self.keeps(metric) {
                continue;
            }
            self.text.clear();
            for (own_labels, object) in objects {
                write(
                    self.view,
                    object,
                    &mut Series::new(&mut self.text, declaration, &labels[own_labels.clone()]),
                );
            }
            if !self.text.is_empty() {
                let chunks = &mut self.chunks[index];
                chunks.push(Chunk::of(
                    &self.text,
                    self.previous
                        .get(index)
                        .and_then(|old| old.get(chunks.len())),
                ));
            }
        }
    }
}

pub(super) fn process_registry() -> prometheus::Registry {
    let registry = prometheus::Registry::new();
    let options = prometheus::Opts::new(
        "frostwatch_build_info",
        "Always 1, with the version as a label.",
    );
    // These only fail on a bad or doubled name.
    if let Ok(build) =
        prometheus::IntGauge::with_opts(options.const_label("version", env!("CARGO_PKG_VERSION")))
    {
        build.set(1);
        let _ = registry.register(Box::new(build));
    }
    #[cfg(target_os = "linux")]
    let _ = registry.register(Box::new(
        prometheus::process_collector::ProcessCollector::for_self(),
    ));
    registry
}
