//! Iceberg tables that no longer follow their catalog.

use super::model::{AutoRefresh, IcebergTable};
use crate::model::{Object, Settings};
use crate::signals::{Context, Fix, Observation, Severity, Stops, signals, sql};

signals! {
    kind: IcebergTable::KIND;
    ICEBERG_REFRESH_STOPPED = "iceberg_refresh_stopped" {
        summary: "no longer follows its catalog",
        remedy: "Switch AUTO_REFRESH off, fix the error until a refresh by hand works, and switch it on.",
        stops: Stops::Data,
    }
}

pub fn judge(
    context: &Context<'_>,
    table: &IcebergTable,
    settings: &Settings,
) -> Option<Observation> {
    let name = table.name();
    let (severity, message, fix) = match table.refresh_state? {
        AutoRefresh::Stopped => (
            Severity::Critical,
            "Its automatic refresh has stopped",
            Fix::advice("Fix the error, then:")
                .run(sql!(
                    "ALTER ICEBERG TABLE {} SET AUTO_REFRESH = FALSE",
                    name
                ))
                .run(sql!("ALTER ICEBERG TABLE {} REFRESH", name))
                .run(sql!("ALTER ICEBERG TABLE {} SET AUTO_REFRESH = TRUE", name)),
        ),
        AutoRefresh::Stalled => (
            Severity::Warning,
            "Its automatic refresh has stalled, and is being tried again",
            Fix::advice("Fix what the error names. The refresh then goes on by itself."),
        ),
        AutoRefresh::Running | AutoRefresh::NotInitialized => return None,
    };
    let stopped = Observation::new(
        ICEBERG_REFRESH_STOPPED,
        severity,
        name,
        table.header.seen_at,
    )
    .message(message)
    .because(table.refresh_error.as_deref())
    .fix(fix);
    Some(context.unless_abandoned(table, settings, table.last_updated, stopped))
}
