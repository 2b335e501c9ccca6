use serde_json::json;

use super::model::Alert;
use crate::model::{Expect, Lineage, Object, ObjectId};
use crate::testing::*;

#[test]
fn only_an_alert_that_snowflake_suspended_or_that_must_run_is_critical() {
    let mut world = World::new();
    world.rule("NEEDED").expect = Some(Expect::Running);
    world.show::<Alert>([
        json!({"name": "RUNS", "state": "started", "was_auto_suspended": "false"}),
        json!({"name": "OFF", "state": "suspended"}),
        json!({"name": "NEEDED", "state": "suspended"}),
        json!({"name": "GAVE_UP", "state": "SUSPENDED", "was_auto_suspended": "TRUE"}),
    ]);
    assert_eq!(
        world.findings(),
        [
            "GAVE_UP alert_suspended critical",
            "NEEDED alert_suspended critical",
            "OFF alert_suspended info"
        ]
    );
}

#[test]
fn it_reads_what_its_condition_does_and_writes_what_its_action_does() {
    let mut world = World::new();
    let (condition, action) = (
        "select * from gauges -- too high",
        "insert into log values (1)",
    );
    world.show::<Alert>([
        json!({"name": "A", "state": "started", "condition": condition, "action": action}),
    ]);
    let (lineage, id) = (
        Lineage::of(&world.snapshot()),
        ObjectId::new(Alert::KIND, &name("A")),
    );
    let around = lineage.inputs(&id).chain(lineage.consumers(&id));
    assert_eq!(
        Vec::from_iter(around.map(|id| id.name.name())),
        ["GAUGES", "LOG"]
    );
}
