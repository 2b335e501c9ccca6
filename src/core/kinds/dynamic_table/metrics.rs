//! The metrics of dynamic tables.

use super::model::DynamicTable;
use super::refreshes::Refreshes;
use crate::model::{Log, Object};
use crate::signals::Context;
use crate::watch::{Metric, metric};

fn refreshes<'a>(context: &'a Context<'_>, table: &DynamicTable) -> Option<&'a Refreshes> {
    context.snapshot.part::<Log<Refreshes>>().get(table.name())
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
        |context, table, series| series.put(table.target(context.lineage)),
    ),
    metric(
        "snowflake_dynamic_table_refreshes_total",
        &["state", "action"],
        "Refreshes that have ended, each counted once.",
        |context, table, series| {
            for (state, action, count) in refreshes(context, table)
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
        |context, table, series| {
            series.put(
                refreshes(context, table).and_then(|refreshes| {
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
        |context, table, series| {
            series.put(refreshes(context, table).map(|refreshes| refreshes.time_spent));
        },
    )
    .of_history(),
];
