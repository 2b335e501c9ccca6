//! The metrics of task graphs.

use super::model::TaskGraph;
use crate::base::Schedule;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<TaskGraph>] = &[
    metric(
        "snowflake_task_graph_info",
        &["owner", "schedule"],
        "Always 1.",
        |_, graph, series| {
            let owner = graph.header.owner.as_deref().unwrap_or_default();
            series.put_with(
                &[owner, graph.schedule.as_deref().map_or("", Schedule::text)],
                true,
            );
        },
    ),
    metric(
        "snowflake_task_graph_suspended",
        &[],
        "1 if the task graph is suspended.",
        |_, graph, series| series.put(graph.suspended),
    ),
];
