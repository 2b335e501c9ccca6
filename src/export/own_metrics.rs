//! Findings, and how the monitoring itself is doing.

use std::collections::BTreeMap;

use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, Status};
use frostwatch_core::registry;
use frostwatch_core::watch::{Metric, metric};

use super::view::View;

pub const OWN_METRICS: &[Metric<View>] = &[
    metric(
        "frostwatch_finding",
        &[
            "database", "schema", "name", "signal", "severity", "kind", "cause", "owner",
        ],
        "1 while the finding holds. It also has the labels that the configuration gives its object.",
        |_, view, series| {
            view.findings
                .iter()
                .for_each(|finding| series.put_alone(&view.labels(finding), true))
        },
    ),
    metric(
        "frostwatch_findings",
        &["signal", "severity"],
        "Findings that hold, symptoms included.",
        |_, view, series| {
            let mut counts = BTreeMap::<_, u64>::new();
            view.findings.iter().for_each(|finding| {
                *counts
                    .entry((finding.signal, finding.severity))
                    .or_default() += 1
            });
            counts.into_iter().for_each(|((signal, severity), count)| {
                series.put_with(&[signal.as_str(), severity.as_str()], count)
            });
        },
    ),
    metric(
        "frostwatch_audit_results",
        &["check", "status"],
        "Results of the audit, as of the latest pass over the catalog.",
        |_, view, series| {
            for ((check, grade), count) in view.audit.iter() {
                series.put_with(&[check.as_str(), grade.as_str()], *count);
            }
        },
    ),
    metric(
        "frostwatch_objects",
        &["kind"],
        "Objects that the role sees, and freshness checks as the kind table.",
        |_, view, series| {
            let is_off = |kind| {
                registry::watched(kind)
                    .and_then(|watched| watched.collector())
                    .is_some_and(|collector| view.health.is(collector, Status::Off))
            };
            for count in view
                .snapshot
                .counts()
                .filter(|count| (count.is_whole || count.objects > 0) && !is_off(count.kind))
            {
                series.put_with(&[count.kind.as_str()], count.objects);
            }
            series.put_with(&[Kind::TABLE.as_str()], view.checks().len());
        },
    ),
    metric(
        "frostwatch_tables",
        &["state"],
        "Tables that SHOW lists, by whether they are learning, watched or without a pattern.",
        |_, view, series| {
            let tables = view.snapshot.part::<Tables>();
            for (state, count) in tables
                .read_at
                .iter()
                .flat_map(|_| tables.counts(&view.account.policy))
            {
                series.put_with(&[state.in_words()], count);
            }
        },
    ),
    metric(
        "frostwatch_collector_success",
        &["collector"],
        "1 if its last poll read everything, and Snowflake still answers. Absent while it is off.",
        |_, view, series| {
            for (collector, health) in view
                .health
                .iter()
                .filter(|(_, health)| health.status != Status::Off)
            {
                series.put_with(
                    &[collector.as_str()],
                    health.status == Status::Ok && !view.activity.is_unanswered,
                );
            }
        },
    ),
    metric(
        "frostwatch_collector_last_success_timestamp_seconds",
        &["collector"],
        "When it last read everything.",
        |_, view, series| {
            view.health.iter().for_each(|(collector, health)| {
                series.put_with(&[collector.as_str()], health.last_success)
            });
        },
    ),
    metric(
        "frostwatch_collector_duration_seconds",
        &["collector"],
        "How long its last poll took.",
        |_, view, series| {
            view.health.iter().for_each(|(collector, health)| {
                series.put_with(&[collector.as_str()], health.took)
            });
        },
    ),
    metric(
        "frostwatch_statements_total",
        &[],
        "Statements sent to Snowflake.",
        |_, view, series| {
            series.put(view.activity.statements);
        },
    ),
    metric(
        "frostwatch_unreadable_values_total",
        &[],
        "Cells and states that were not understood.",
        |_, view, series| {
            series.put(view.activity.unreadable_values);
        },
    ),
    metric(
        "frostwatch_estimated_credits_total",
        &[],
        "Estimated warehouse credits that monitoring has cost.",
        |_, view, series| {
            series.put(view.activity.credits_total);
        },
    ),
    metric(
        "frostwatch_daily_credit_budget",
        &[],
        "The most credits to spend in any 24 hours.",
        |_, view, series| {
            series.put(view.account.daily_credit_budget);
        },
    ),
    metric(
        "frostwatch_state_saved",
        &[],
        "1 if the last write of every file in state_dir worked. Absent in the demo.",
        |_, view, series| {
            series.put(view.activity.is_saving);
        },
    ),
    metric(
        "frostwatch_settled",
        &[],
        "1 once findings are complete after a start. Until then the alert rules keep firing what was firing.",
        |_, view, series| series.put(view.activity.is_settled),
    ),
];
