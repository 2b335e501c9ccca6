//! One account's series, as compressed chunks.

use std::sync::Arc;

use foldhash::HashMap;
use frostwatch_core::base::ObjectName;
use frostwatch_core::kinds::KINDS;
use frostwatch_core::model::{AnyListing, Kind};
use frostwatch_core::stored::stored_parts;
use frostwatch_core::watch::{Kept, MetricDeclaration, MetricsOutput, write_account_metrics};

use super::chunk::Chunk;
use super::data_metrics::{self, DATA_METRICS};
use super::incident_alerts::INCIDENT_METRICS;
use super::own_metrics::OWN_METRICS;
use super::sign_metrics::SIGN_METRICS;
use super::view::View;

/// In the order of the metrics page.
pub fn declarations() -> impl Iterator<Item = MetricDeclaration> {
    let own = OWN_METRICS
        .iter()
        .chain(SIGN_METRICS)
        .chain(INCIDENT_METRICS)
        .map(|metric| metric.declaration);
    KINDS
        .iter()
        .flat_map(|watched| watched.metrics())
        .chain(DATA_METRICS.iter().map(|metric| metric.declaration))
        .chain(own)
}

pub struct RenderedMetrics {
    pub view: Arc<View>,
    /// By the name of the metric.
    pub chunks: HashMap<&'static str, Vec<Arc<Chunk>>>,
}

pub fn render(view: View, previous: Option<&RenderedMetrics>) -> RenderedMetrics {
    let earlier = |name: &str| previous.and_then(|previous| previous.chunks.get(name));
    let (context, account) = (view.context(), view.account.label.as_str());
    let (mut chunks, mut kept) = (HashMap::<_, Vec<_>>::default(), Vec::new());
    let chunk = &mut |name, text: &[u8]| {
        let chunks = chunks.entry(name).or_default();
        chunks.push(Chunk::of(
            text,
            earlier(name).and_then(|old| old.get(chunks.len())),
        ));
    };
    for watched in KINDS {
        let mut of_history = watched.metrics();
        of_history.retain(|metric| metric.follows_history);
        let skips_history = !of_history.is_empty()
            && previous.is_some_and(|old| has_same_history(&old.view, &view, watched.kind()));
        watched.write_metrics(
            &context,
            &mut MetricsOutput {
                account,
                skips_history,
                chunk,
            },
        );
        if skips_history {
            kept.extend(
                of_history
                    .iter()
                    .filter_map(|metric| Some((metric.name, earlier(metric.name)?.clone()))),
            );
        }
    }
    let output = &mut MetricsOutput {
        account,
        skips_history: false,
        chunk,
    };
    data_metrics::write(&view, &context, output);
    for metrics in [OWN_METRICS, SIGN_METRICS, INCIDENT_METRICS] {
        write_account_metrics(&context, metrics, &view, output);
    }
    chunks.extend(kept);
    RenderedMetrics {
        chunks,
        view: Arc::new(view),
    }
}

/// Whether the same history is shown for the same objects.
fn has_same_history(old: &View, new: &View, kind: Kind) -> bool {
    fn names(view: &View, kind: Kind) -> impl Iterator<Item = &ObjectName> {
        view.snapshot
            .listing(kind)
            .into_iter()
            .flat_map(AnyListing::headers)
            .map(|header| &header.name)
    }
    Arc::ptr_eq(&old.account, &new.account)
        && stored_parts(Some(Kept::WithHistory))
            .all(|part| (part.is_shared)(&old.snapshot, &new.snapshot))
        && names(old, kind).eq(names(new, kind))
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
