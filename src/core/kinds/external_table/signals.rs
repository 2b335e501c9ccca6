//! External tables that have lost their stage or file format.

use super::model::ExternalTable;
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::model::{Object, Settings};

signals! {
    kind: ExternalTable::KIND;
    EXTERNAL_TABLE_INVALID = "external_table_invalid" {
        summary: "has lost its stage or file format",
        remedy: "Restore the stage or file format that was dropped, and create the external table again.",
        stops: Stops::Readers,
    }
}

pub fn judge(context: &Context<'_>, table: &ExternalTable, settings: &Settings) -> Option<Finding> {
    if !table.is_stopped() {
        return None;
    }
    let finding = Finding::new(
        EXTERNAL_TABLE_INVALID,
        Severity::Critical,
        table.name(),
        table.header.seen_at,
    )
    .with_message("It is invalid, as when its stage or file format was dropped")
    .because(table.invalid_reason.as_deref());
    // Snowflake does not say when it became invalid, so its last refresh stands in for that.
    Some(context.unless_abandoned(table, settings, table.last_refreshed_on, finding))
}
