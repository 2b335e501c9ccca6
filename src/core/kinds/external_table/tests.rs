use serde_json::json;

use super::model::ExternalTable;
use crate::model::{Lineage, Object, ObjectId};
use crate::testing::*;

fn table(name: &str, invalid: &str, refreshed: &str) -> serde_json::Value {
    json!({"name": name, "invalid": invalid, "last_refreshed_on": cell(ago(refreshed))})
}

#[test]
fn invalid_table_is_critical_in_any_letter_case_unless_it_is_old() {
    let mut world = World::new();
    world.show::<ExternalTable>([
        table("FINE", "false", "90d"),
        table("ORPHAN", "TRUE", "1h"),
        table("JUNK", "true", "90d"),
    ]);
    assert_eq!(
        world.findings(),
        [
            "JUNK external_table_invalid info",
            "ORPHAN external_table_invalid critical"
        ]
    );
}

#[test]
fn table_that_was_seen_valid_is_not_abandoned_however_old_its_files() {
    let mut world = World::new();
    world.show::<ExternalTable>([table("ARCHIVE", "false", "90d")]);
    world.show::<ExternalTable>([table("ARCHIVE", "true", "90d")]);
    assert_eq!(
        world.findings(),
        ["ARCHIVE external_table_invalid critical"]
    );
}

#[test]
fn task_that_fails_on_it_is_its_symptom() {
    let mut world = World::new();
    world.suspended_task(
        "LOAD",
        "1h",
        "SUSPENDED_DUE_TO_ERRORS",
        "INSERT INTO t SELECT * FROM orphan",
    );
    world.show::<ExternalTable>([table("ORPHAN", "true", "1h")]);
    assert_eq!(
        world.findings(),
        [
            "LOAD task_suspended critical <- ORPHAN",
            "ORPHAN external_table_invalid critical"
        ]
    );
    let lineage = Lineage::of(&world.snapshot());
    let readers = lineage.consumers(&ObjectId::new(ExternalTable::KIND, &name("ORPHAN")));
    assert_eq!(Vec::from_iter(readers.map(|id| id.name.name())), ["LOAD"]);
}
