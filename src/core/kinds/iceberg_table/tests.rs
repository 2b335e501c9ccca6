use serde_json::json;

use super::model::IcebergTable;
use crate::kinds::table::model::Newest;
use crate::testing::*;

fn table(name: &str, state: &str, updated: &str) -> serde_json::Value {
    let status = json!({"executionState": state, "lastUpdatedTime": ago(updated).timestamp()});
    json!({"name": name, "auto_refresh_status": status.to_string()})
}

#[test]
fn stopped_is_critical_stalled_warns_and_abandoned_does_neither() {
    let mut world = World::new();
    world.show::<IcebergTable>([
        table("FOLLOWS", "RUNNING", "90d"),
        table("RETRIES", "STALLED", "1h"),
        table("GAVE_UP", "STOPPED", "1h"),
        table("JUNK", "STOPPED", "90d"),
        table("NEW_WORD", "RESTING", "1h"),
        json!({"name": "BY_HAND", "auto_refresh_status": ""}),
    ]);
    assert_eq!(
        world.findings(),
        [
            "GAVE_UP iceberg_refresh_stopped critical",
            "JUNK iceberg_refresh_stopped info",
            "RETRIES iceberg_refresh_stopped warning"
        ]
    );
}

#[test]
fn stale_data_below_it_is_its_symptom() {
    let mut world = World::new();
    world.table("REPORT", "10m", "1m", &["GAVE_UP"]);
    world.check("REPORT", Newest::At(ago("1d")));
    world.show::<IcebergTable>([table("GAVE_UP", "STOPPED", "1d")]);
    assert_eq!(
        world.findings(),
        [
            "GAVE_UP iceberg_refresh_stopped critical",
            "REPORT data_stale critical <- GAVE_UP"
        ]
    );
}
