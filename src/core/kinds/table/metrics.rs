//! The metrics of freshness checks, and of the tables that are watched.

use super::listing::Table;
use super::model::reading_of;
use crate::model::FreshnessCheck;
use crate::watch::{Metric, metric};

pub const OF_CHECKS: &[Metric<FreshnessCheck>] = &[
    metric(
        "snowflake_freshness_newest_row_timestamp_seconds",
        &["check"],
        "The time of the table's newest row, or of its last change where the check names no column.",
        |context, check, series| {
            series.put_with(
                &[&check.label],
                reading_of(context.snapshot, check).and_then(|last| last.newest_row()),
            );
        },
    ),
    metric(
        "snowflake_freshness_age_seconds",
        &["check"],
        "The age of the newest row when it was last read.",
        |context, check, series| {
            series.put_with(
                &[&check.label],
                reading_of(context.snapshot, check)
                    .and_then(|last| Some(last.read_at - last.newest_row()?)),
            );
        },
    ),
];

pub const OF_WATCHED_TABLES: &[Metric<Table>] = &[
    metric(
        "snowflake_table_rows",
        &[],
        "The rows of a table whose pattern is learned.",
        |_, table, series| series.put(table.learner.rows()),
    ),
    metric(
        "snowflake_table_last_load_timestamp_seconds",
        &[],
        "When a table whose pattern is learned was last seen to be loaded.",
        |_, table, series| series.put(table.learner.last_load_seen()),
    ),
];
