//! The signals of dynamic tables.

use super::model::DynamicTable;
use crate::model::Object;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: DynamicTable::KIND;
    DYNAMIC_TABLE_SUSPENDED = "dynamic_table_suspended" {
        summary: "is suspended",
        remedy: "Fix what stopped it, and resume it.",
        stops: Stops::Refreshes,
    }
    DYNAMIC_TABLE_FAILING = "dynamic_table_failing" {
        summary: "fails to refresh",
        remedy: "Fix the error of its last refresh, and refresh it.",
        stops: Stops::Refreshes,
    }
    DYNAMIC_TABLE_LAG = "dynamic_table_lag" {
        summary: "is behind its target lag",
        remedy: "Look at its warehouse's queue and its refresh times.",
        stops: Stops::Refreshes,
        is_held: true,
        can_become_normal: true,
    }
    DYNAMIC_TABLE_REINITIALIZED = "dynamic_table_reinitialized" {
        summary: "was rebuilt from scratch",
        remedy: "Find what replaced or changed its input, and change inputs in place from now on.",
        aspect: Aspect::Separate,
        can_become_normal: true,
    }
    DYNAMIC_TABLE_SLOW_REFRESH = "dynamic_table_slow_refresh" {
        summary: "takes nearly its whole target lag to refresh",
        remedy: "Give it a larger warehouse or a longer target lag, or simplify its query.",
        aspect: Aspect::Timing,
        can_become_normal: true,
    }
    DYNAMIC_TABLE_FULL_REFRESH = "dynamic_table_full_refresh" {
        summary: "fell back to full refreshes",
        remedy: "Rewrite what prevents incremental refresh, or recreate it with REFRESH_MODE = FULL.",
        aspect: Aspect::Separate,
    }
}
