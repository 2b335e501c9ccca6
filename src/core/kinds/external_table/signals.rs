//! External tables that have lost their stage or file format.

use super::model::ExternalTable;
use crate::model::{Object, Settings};
use crate::signals::{Context, Observation, Severity, Stops, signals};

signals! {
    kind: ExternalTable::KIND;
    EXTERNAL_TABLE_INVALID = "external_table_invalid" {
        summary: "has lost its stage or file format",
        remedy: "Restore the stage or file format that was dropped, and create the external table again.",
        stops: Stops::Readers,
    }
}

pub fn judge(
    context: &Context<'_>,
    table: &ExternalTable,
    settings: &Settings,
) -> Option<Observation> {
    if !table.is_stopped() {
        return None;
    }
    let invalid = Observation::new(
        EXTERNAL_TABLE_INVALID,
        Severity::Critical,
        table.name(),
        table.header.seen_at,
    )
    .message("It is invalid, as when its stage or file format was dropped")
    .reason(table.invalid_reason.as_deref());
    // Snowflake does not say when it became invalid, so its last refresh stands in for that.
    Some(context.unless_abandoned(table, settings, table.last_refreshed_on, invalid))
}
