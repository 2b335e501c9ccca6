//! The metrics of Iceberg tables.

use super::model::{AutoRefresh, IcebergTable};
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<IcebergTable>] = &[
    metric(
        "snowflake_iceberg_table_info",
        &["owner"],
        "Always 1.",
        |_, table, series| {
            let owner = table.header.owner.as_deref().unwrap_or_default();
            series.put_with(&[owner], true);
        },
    ),
    metric(
        "snowflake_iceberg_table_refresh_running",
        &[],
        "1 if its automatic refresh is RUNNING. Absent where that is off.",
        |_, table, series| {
            series.put(
                table
                    .refresh_state
                    .map(|state| state == AutoRefresh::Running),
            )
        },
    ),
    metric(
        "snowflake_iceberg_table_pending_snapshots",
        &[],
        "Snapshots that wait to be applied.",
        |_, table, series| series.put(table.pending_snapshots),
    ),
    metric(
        "snowflake_iceberg_table_last_update_timestamp_seconds",
        &[],
        "When a snapshot was last applied.",
        |_, table, series| series.put(table.last_updated),
    ),
];
