//! The metrics of warehouses.

use super::model::Warehouse;
use crate::model::Object;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<Warehouse>] = &[
    metric(
        "snowflake_warehouse_info",
        &["owner", "size", "resource_monitor"],
        "Always 1.",
        |_, warehouse, series| {
            let owner = warehouse.header.owner.as_deref().unwrap_or_default();
            let monitor = warehouse
                .resource_monitor
                .as_ref()
                .map_or("", |name| name.name());
            series.put_with(&[owner, &warehouse.size, monitor], true);
        },
    ),
    metric(
        "snowflake_warehouse_usable",
        &[],
        "0 if it is disabled, or is suspended and does not resume by itself.",
        |_, warehouse, series| series.put(!warehouse.is_stopped()),
    ),
    metric(
        "snowflake_warehouse_queued_statements",
        &[],
        "Statements that waited for it at the last poll.",
        |_, warehouse, series| series.put(warehouse.queued),
    ),
];
