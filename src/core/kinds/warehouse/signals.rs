//! Warehouses that run nothing.

use super::model::Warehouse;
use super::users;
use crate::base::counted;
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::model::{Expect, Object, Settings};

signals! {
    kind: Warehouse::KIND;
    WAREHOUSE_UNUSABLE = "warehouse_unusable" {
        summary: "is disabled, or is suspended and does not resume by itself",
        remedy: "Enable it if it is adaptive. Otherwise: ALTER WAREHOUSE {object} SET AUTO_RESUME = TRUE;",
        stops: Stops::Data,
    }
}

pub fn judge(context: &Context<'_>, warehouse: &Warehouse, settings: &Settings) -> Option<Finding> {
    if !warehouse.is_stopped() || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let name = warehouse.name();
    let users = users::count(context, |used| used == name.name());
    let severity = if users > 0 {
        Severity::Critical
    } else {
        Severity::Info
    };
    let finding = Finding::new(WAREHOUSE_UNUSABLE, severity, name, warehouse.header.seen_at)
        .began(warehouse.idle_since());
    let mut finding = match warehouse.is_disabled {
        true => finding
            .with_message("It is disabled")
            .because(warehouse.disabled_reasons.as_deref())
            .fix(format!("ALTER WAREHOUSE {name} ENABLE;")),
        false => finding
            .with_message("It is suspended, and AUTO_RESUME is off")
            .fix(format!("ALTER WAREHOUSE {name} SET AUTO_RESUME = TRUE;")),
    };
    finding.add_sentence(&format!(
        "It is needed by {}.",
        counted(users, "watched object")
    ));
    Some(finding)
}
