//! Whether each table with a stated check is current.

use std::collections::BTreeSet;

use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, ObjectId};
use frostwatch_core::signals::Context;
use frostwatch_core::watch::{Metric, MetricsOutput, metric, write_object_metrics};

use super::view::View;

pub const DATA_METRICS: &[Metric<bool>] = &[metric(
    "snowflake_data_current",
    &[],
    "For a table with a freshness check: 1 if its data is current, and 0 if it is held up or cannot be seen.",
    |_, is_current, series| series.put(*is_current),
)];

/// It says nothing until Frostwatch has seen everything, so that a restart is no outage.
pub fn write(view: &View, context: &Context<'_>, output: &mut MetricsOutput<'_>) {
    if !view.activity.is_settled {
        return;
    }
    let is_current = |table| {
        let status = view.data_status(context, &ObjectId::new(Kind::TABLE, table));
        // The wait for the result of each nightly run is no outage either.
        let is_blind = status
            .doubt
            .as_ref()
            .is_some_and(|doubt| doubt.is_blindness);
        status.holders.is_empty() && !is_blind && (status.has_evidence || status.doubt.is_some())
    };
    let tables = BTreeSet::from_iter(view.checks().iter().map(|check| &check.table));
    let listed = view.snapshot.part::<Tables>();
    let objects = tables.into_iter().map(|table| {
        let value = if is_current(table) { &true } else { &false };
        (table, listed.owner(table), value)
    });
    write_object_metrics(context, DATA_METRICS, Kind::TABLE, objects, output);
}
