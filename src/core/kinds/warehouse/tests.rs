use serde_json::json;

use super::model::Warehouse;
use crate::model::Sightings;
use crate::testing::*;

#[test]
fn unusable_warehouse_alerts_only_while_something_needs_it() {
    let mut world = World::new();
    for (task, warehouse) in [("B", "OFF"), ("C", "IDLE")] {
        world.task(task, None, "SELECT 1").warehouse = Some(warehouse.into());
    }
    world
        .suspended_task("JUNK", "90d", "USER_SUSPENDED", "SELECT 1")
        .warehouse = Some("OLD".into());
    world
        .suspended_task("A", "1h", "SUSPENDED_DUE_TO_ERRORS", "")
        .warehouse = Some("MANUAL".into());
    let row = |name, state, resumes| json!({"name": name, "state": state, "auto_resume": resumes});
    world.show::<Warehouse>([
        row("MANUAL", "SUSPENDED", "false"),
        row("OFF", "DISABLED", "true"),
        row("IDLE", "SUSPENDED", "true"),
        row("OLD", "SUSPENDED", "false"),
    ]);
    world.rest.forget_part::<Sightings>();
    assert_eq!(
        world.findings(),
        [
            "A task_suspended critical",
            "JUNK task_suspended info",
            "MANUAL warehouse_unusable critical",
            "OFF warehouse_unusable critical",
            "OLD warehouse_unusable info"
        ]
    );
    assert_eq!(
        world.finding("MANUAL").fix,
        "ALTER WAREHOUSE MANUAL SET AUTO_RESUME = TRUE;"
    );
}
