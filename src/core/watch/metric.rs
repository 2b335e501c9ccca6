//! Metrics in Prometheus's text format. Each is declared once, beside what computes it.
//!
//! Object series are written straight to bytes: the `prometheus` crate keeps every label of every series as a string
//! of its own, which 100,000 objects cannot afford.

use std::ops::Range;

use super::series::Series;
use super::series::label;
use crate::base::ObjectName;
use crate::model::Kind;
use crate::signals::Context;

/// Few enough to stay in the processor's cache from one metric to the next.
const OBJECTS_A_CHUNK: usize = 512;

#[derive(Clone, Copy)]
pub struct MetricDeclaration {
    pub name: &'static str,
    /// Its labels beyond those of its object or account.
    pub labels: &'static [&'static str],
    pub help: &'static str,
    /// Its series depend only on what was read on a warehouse, so they need not be written again until that changes.
    pub follows_history: bool,
}

impl MetricDeclaration {
    pub fn type_name(&self) -> &'static str {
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
            self.type_name()
        )
    }
}

pub struct Metric<T> {
    pub declaration: MetricDeclaration,
    write: fn(&Context<'_>, &T, &mut Series<'_>),
}

pub const fn metric<T>(
    name: &'static str,
    labels: &'static [&'static str],
    help: &'static str,
    write: fn(&Context<'_>, &T, &mut Series<'_>),
) -> Metric<T> {
    Metric {
        declaration: MetricDeclaration {
            name,
            labels,
            help,
            follows_history: false,
        },
        write,
    }
}

impl<T> Metric<T> {
    pub const fn of_history(mut self) -> Self {
        self.declaration.follows_history = true;
        self
    }
}

/// Where the series of one kind go.
pub struct MetricsOutput<'a> {
    /// The `account` label.
    pub account: &'a str,
    /// The caller still has the series that follow history.
    pub skips_history: bool,
    /// Takes a metric's name and some of its series.
    pub chunk: &'a mut dyn FnMut(&'static str, &[u8]),
}

/// Takes each object with its name and owner. Escapes its labels once, for all of its metrics.
pub fn write_object_metrics<'o, T: 'o>(
    context: &Context<'_>,
    metrics: &[Metric<T>],
    kind: Kind,
    objects: impl Iterator<Item = (&'o ObjectName, Option<&'o str>, &'o T)>,
    output: &mut MetricsOutput<'_>,
) {
    let (mut labels, mut shown, mut text) = (Vec::new(), Vec::new(), Vec::new());
    for (name, owner, object) in objects {
        let settings = context.policy.settings(kind, name, owner);
        if !settings.ignore && !settings.hide_metrics {
            let ([database, schema, name, pipe], start) = (name.parts(), labels.len());
            let pairs = [
                ("account", output.account),
                ("database", database),
                ("schema", schema),
                ("name", name),
            ];
            for (key, value) in pairs
                .into_iter()
                .chain((!pipe.is_empty()).then_some(("pipe", pipe)))
            {
                label(&mut labels, key, value);
            }
            shown.push((start..labels.len(), object));
        }
        if shown.len() == OBJECTS_A_CHUNK {
            write_chunks(context, metrics, &labels, &shown, &mut text, output);
            labels.clear();
            shown.clear();
        }
    }
    write_chunks(context, metrics, &labels, &shown, &mut text, output);
}

/// For metrics whose only common label is the account.
pub fn write_account_metrics<T>(
    context: &Context<'_>,
    metrics: &[Metric<T>],
    subject: &T,
    output: &mut MetricsOutput<'_>,
) {
    let mut labels = Vec::new();
    label(&mut labels, "account", output.account);
    write_chunks(
        context,
        metrics,
        &labels,
        &[(0..labels.len(), subject)],
        &mut Vec::new(),
        output,
    );
}

/// Gives each metric a chunk, unless it would be empty. Each object comes with the place of its own in `labels`.
fn write_chunks<T>(
    context: &Context<'_>,
    metrics: &[Metric<T>],
    labels: &[u8],
    objects: &[(Range<usize>, &T)],
    text: &mut Vec<u8>,
    output: &mut MetricsOutput<'_>,
) {
    for Metric { declaration, write } in metrics {
        if output.skips_history && declaration.follows_history {
            continue;
        }
        text.clear();
        for (own_labels, object) in objects {
            let own_labels = &labels[own_labels.clone()];
            write(
                context,
                object,
                &mut Series::new(text, declaration.name, own_labels, declaration.labels),
            );
        }
        if !text.is_empty() {
            (output.chunk)(declaration.name, text);
        }
    }
}
