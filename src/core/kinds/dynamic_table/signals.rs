//! The signals of dynamic tables.

use super::model::DynamicTable;
use crate::findings::{Stops, signals};
use crate::model::Object;

signals! {
    kind: DynamicTable::KIND;
    DYNAMIC_TABLE_SUSPENDED = "dynamic_table_suspended" {
        summary: "is suspended",
        remedy: "Mend what stopped it, then: ALTER DYNAMIC TABLE {object} RESUME;",
        stops: Stops::Refreshes,
        is_suspension: true,
    }
    DYNAMIC_TABLE_FAILING = "dynamic_table_failing" {
        summary: "fails to refresh",
        remedy: "Mend the error of its last refresh, then: ALTER DYNAMIC TABLE {object} REFRESH;",
        stops: Stops::Refreshes,
    }
    DYNAMIC_TABLE_LAG = "dynamic_table_lag" {
        summary: "is behind its target lag",
        remedy: "Look at its warehouse's queue and its refresh times. To catch up: ALTER DYNAMIC TABLE {object} REFRESH;",
        stops: Stops::Refreshes,
        is_held: true,
    }
    DYNAMIC_TABLE_REINITIALIZED = "dynamic_table_reinitialized" {
        summary: "was rebuilt from scratch",
        remedy: "Find what replaced or changed its input, and change inputs in place from now on.",
    }
    DYNAMIC_TABLE_SLOW_REFRESH = "dynamic_table_slow_refresh" {
        summary: "takes nearly its whole target lag to refresh",
        remedy: "Give it a larger warehouse or a longer target lag, or simplify its query.",
    }
    DYNAMIC_TABLE_FULL_REFRESH = "dynamic_table_full_refresh" {
        summary: "fell back to full refreshes",
        remedy: "Rewrite what prevents incremental refresh, or recreate it with REFRESH_MODE = FULL.",
    }
}
