use serde_json::json;

use super::model::MaterializedView;
use crate::kinds::table::model::Newest;
use crate::query::Error;
use crate::testing::*;

fn view(name: &str, invalid: &str, refreshed: &str) -> serde_json::Value {
    json!({
        "name": name, "invalid": invalid, "refreshed_on": cell(ago(refreshed)), "behind_by": "1h2m3s",
        "source_database_name": "D", "source_schema_name": "S", "source_table_name": "EVENTS",
    })
}

#[test]
fn invalid_view_is_critical_unless_it_is_old_and_being_behind_is_no_fault() {
    let mut world = World::new();
    world.show::<MaterializedView>([
        view("BEHIND", "false", "1d"),
        view("BROKEN", "true", "1h"),
        view("JUNK", "true", "90d"),
    ]);
    assert_eq!(
        world.findings(),
        [
            "BROKEN materialized_view_invalid critical",
            "JUNK materialized_view_invalid info"
        ]
    );
}

#[test]
fn stale_data_is_traced_through_a_view_and_blamed_on_it_only_if_it_is_invalid() {
    let mut world = World::new();
    world.check("TOTALS", Newest::At(ago("1d")));
    world.show::<MaterializedView>([view("TOTALS", "true", "1h")]);
    assert_eq!(
        world.findings(),
        [
            "TOTALS data_stale critical <- TOTALS",
            "TOTALS materialized_view_invalid critical"
        ]
    );
    world.suspended_task("LOAD", "1d", "USER_SUSPENDED", "DELETE FROM events");
    assert_eq!(world.findings()[1], "TOTALS data_stale critical <- LOAD");
}

#[test]
fn refusal_means_no_such_feature_until_a_view_has_been_seen() {
    let refusal = || {
        Err(Error::Statement {
            code: "000002".into(),
            message: "Unsupported feature 'MATERIALIZED VIEWS'.".into(),
        })
    };
    let mut world = World::new();
    assert_eq!(world.list::<MaterializedView>(refusal()), None);
    world.show::<MaterializedView>([view("BROKEN", "true", "1h")]);
    assert!(world.list::<MaterializedView>(refusal()).is_some());
    assert_eq!(
        world.findings(),
        ["BROKEN materialized_view_invalid critical"]
    );
}
