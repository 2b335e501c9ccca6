//! The metrics of dynamic tables.

use super::{Metric, View, metric};
use crate::model::{DynamicTable, Object, Refreshes};

fn refreshes<'a>(view: &'a View, table: &DynamicTable) -> Option<&'a Refreshes> {
    view.snapshot.history.refreshes.get(table.name())
}

pub const METRICS: &[Metric<DynamicTable>] = &[
    metric(
        "snowflake_dynamic_table_info",
        &["owner", "warehouse", "refresh_mode"],
        "Always 1.",
        |_, table, series| {
            let [owner, warehouse] = [&table.header.owner, &table.warehouse]
                .map(|text| text.as_deref().unwrap_or_default());
            series.put_with(&[owner, warehouse, table.mode.as_str()], true);
        },
    ),
    metric(
        "snowflake_dynamic_table_suspended",
        &[],
        "1 if the table is suspended.",
        |_, table, series| {
            series.put(table.suspended);
        },
    ),
    metric(
        "snowflake_dynamic_table_lag_seconds",
        &[],
        "The age of the table's data at the last poll, or of the table before its first refresh.",
        |_, table, series| series.put(table.lag()),
    ),
    metric(
        "snowflake_dynamic_table_target_lag_seconds",
        &[],
        "The target lag. For DOWNSTREAM, the shortest among the table's consumers.",
        |view, table, series| series.put(view.lineage.target(table)),
    ),
    metric(
        "snowflake_dynamic_table_refreshes_total",
        &["state", "action"],
        "Refreshes that have ended, each counted once.",
        |view, table, series| {
            for (state, action, count) in refreshes(view, table)
                .iter()
                .flat_map(|refreshes| &refreshes.counts)
            {
                series.put_with(&[state.as_str(), action.as_str()], *count);
            }
        },
    )
    .of_history(),
    metric(
        "snowflake_dynamic_table_refresh_duration_seconds",
        &[],
        "How long the latest refresh took.",
        |view, table, series| {
            series.put(
                refreshes(view, table).and_then(|refreshes| {
                    refreshes.recent.iter().rev().find_map(|one| one.duration)
                }),
            );
        },
    )
    .of_history(),
    metric(
        "snowflake_dynamic_table_refresh_seconds_total",
        &[],
        "Time spent refreshing.",
        |view, table, series| {
            series.put(refreshes(view, table).map(|refreshes| refreshes.time_spent));
        },
    )
    .of_history(),
];
