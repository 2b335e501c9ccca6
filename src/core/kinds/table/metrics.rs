//! The metrics of freshness checks.

use super::model::{Reading, Readings};
use crate::findings::Context;
use crate::model::FreshnessCheck;
use crate::watch::{Metric, metric};

fn reading<'a>(context: &'a Context<'_>, check: &FreshnessCheck) -> Option<&'a Reading> {
    context.snapshot.part::<Readings>().get(&check.key)
}

pub const METRICS: &[Metric<FreshnessCheck>] = &[
    metric(
        "snowflake_freshness_newest_row_timestamp_seconds",
        &["check"],
        "The time of the table's newest row.",
        |context, check, series| {
            series.put_with(
                &[&check.label],
                reading(context, check).and_then(Reading::newest_row),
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
                reading(context, check).and_then(|last| Some(last.read_at - last.newest_row()?)),
            );
        },
    ),
];
