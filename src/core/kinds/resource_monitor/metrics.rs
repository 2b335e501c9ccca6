//! The metrics of resource monitors.

use super::model::ResourceMonitor;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<ResourceMonitor>] = &[
    metric(
        "snowflake_resource_monitor_used_credits",
        &[],
        "Credits used in the present interval.",
        |_, monitor, series| series.put(monitor.used),
    ),
    metric(
        "snowflake_resource_monitor_limit_credits",
        &[],
        "The credits at which it suspends its warehouses. Absent if it only notifies.",
        |_, monitor, series| series.put(monitor.limit()),
    ),
    metric(
        "snowflake_resource_monitor_reset_timestamp_seconds",
        &[],
        "When its credits next return to zero.",
        |_, monitor, series| series.put(monitor.interval().map(|(_, reset)| reset)),
    ),
];
