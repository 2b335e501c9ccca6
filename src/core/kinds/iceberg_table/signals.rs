//! Iceberg tables that no longer follow their catalog.

use super::model::{AutoRefresh, IcebergTable};
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::model::{Object, Settings};

signals! {
    kind: IcebergTable::KIND;
    ICEBERG_REFRESH_STOPPED = "iceberg_refresh_stopped" {
        summary: "no longer follows its catalog",
        remedy: "Switch AUTO_REFRESH off, mend the error until ALTER ICEBERG TABLE {object} REFRESH works, and switch it on.",
        stops: Stops::Data,
    }
}

pub fn judge(context: &Context<'_>, table: &IcebergTable, settings: &Settings) -> Option<Finding> {
    let name = table.name();
    let (severity, message, fix) = match table.refresh_state? {
        AutoRefresh::Stopped => (
            Severity::Critical,
            "Its automatic refresh has stopped",
            format!(
                "-- Mend the error, then:\n\
                 ALTER ICEBERG TABLE {name} SET AUTO_REFRESH = FALSE;\n\
                 ALTER ICEBERG TABLE {name} REFRESH;\n\
                 ALTER ICEBERG TABLE {name} SET AUTO_REFRESH = TRUE;"
            ),
        ),
        AutoRefresh::Stalled => (
            Severity::Warning,
            "Its automatic refresh has stalled, and is being tried again",
            "Mend what the error names. The refresh then goes on by itself.".to_owned(),
        ),
        AutoRefresh::Running | AutoRefresh::NotInitialized => return None,
    };
    let finding = Finding::new(
        ICEBERG_REFRESH_STOPPED,
        severity,
        name,
        table.header.seen_at,
    )
    .with_message(message)
    .because(table.refresh_error.as_deref())
    .fix(fix);
    Some(context.unless_abandoned(table, settings, table.last_updated, finding))
}
