//! The metrics of materialized views.

use super::model::MaterializedView;
use crate::base::ObjectName;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<MaterializedView>] = &[
    metric(
        "snowflake_materialized_view_info",
        &["owner", "source"],
        "Always 1.",
        |_, view, series| {
            let owner = view.header.owner.as_deref().unwrap_or_default();
            let source = view
                .source
                .as_ref()
                .map(ObjectName::dotted)
                .unwrap_or_default();
            series.put_with(&[owner, &source], true);
        },
    ),
    metric(
        "snowflake_materialized_view_invalid",
        &[],
        "1 if every query on the view fails.",
        |_, view, series| series.put(view.invalid),
    ),
    metric(
        "snowflake_materialized_view_behind_seconds",
        &[],
        "How far it is behind its source. That slows queries, and never makes them wrong.",
        |_, view, series| series.put(view.behind_by),
    ),
];
