//! The metrics of external tables.

use super::model::ExternalTable;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<ExternalTable>] = &[
    metric(
        "snowflake_external_table_info",
        &["owner"],
        "Always 1.",
        |_, table, series| {
            let owner = table.header.owner.as_deref().unwrap_or_default();
            series.put_with(&[owner], true);
        },
    ),
    metric(
        "snowflake_external_table_invalid",
        &[],
        "1 if its stage or file format was dropped.",
        |_, table, series| series.put(table.invalid),
    ),
    metric(
        "snowflake_external_table_last_refresh_timestamp_seconds",
        &[],
        "When its list of files was last brought up to date.",
        |_, table, series| series.put(table.last_refreshed_on),
    ),
];
