//! Warehouses that run nothing.

use super::model::Warehouse;
use super::users;
use crate::base::counted;
use crate::model::{Expect, Object, Settings};
use crate::signals::{Context, Excuse, Fix, Observation, Severity, Stops, signals, sql};

signals! {
    kind: Warehouse::KIND;
    WAREHOUSE_UNUSABLE = "warehouse_unusable" {
        summary: "is disabled, or is suspended and does not resume by itself",
        remedy: "Enable it if it is adaptive, and otherwise switch AUTO_RESUME on.",
        stops: Stops::Data,
    }
}

pub fn judge(
    context: &Context<'_>,
    warehouse: &Warehouse,
    settings: &Settings,
) -> Option<Observation> {
    if !warehouse.is_stopped() || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let name = warehouse.name();
    let users = users::count(context, |used| used == name.name());
    let unusable = Observation::new(
        WAREHOUSE_UNUSABLE,
        Severity::Critical,
        name,
        warehouse.header.seen_at,
    )
    .excused((users == 0).then_some(Excuse::Unneeded))
    .began(warehouse.idle_since());
    let unusable = match warehouse.is_disabled {
        true => unusable
            .message("It is disabled")
            .reason(warehouse.disabled_reasons.as_deref())
            .fix(
                Fix::advice("If a resource monitor disabled it, raise that quota instead, which enables it.")
                    .run(sql!("ALTER WAREHOUSE {} ENABLE", name)),
            ),
        false => unusable
            .message("It is suspended, and AUTO_RESUME is off")
            .fix(Fix::statement(sql!("ALTER WAREHOUSE {} SET AUTO_RESUME = TRUE", name))),
    };
    Some(unusable.sentence(format!(
        "It is needed by {}.",
        counted(users, "watched object")
    )))
}
