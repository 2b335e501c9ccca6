use serde_json::json;

use super::support::*;
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Database, Databases};
use crate::testing::*;

fn world_with_a_share() -> World {
    let mut world = World::new();
    world.table("DT", "1h", "1m", &[]);
    world.rest.set_part(Databases {
        read_at: Some(NOW),
        all: vec![Database {
            name: "VENDOR".into(),
            is_imported: true,
            ..Database::default()
        }],
    });
    world
}

/// The fix's statements, and whether it calls itself a guess.
fn advised(body: &str, error: &str) -> (String, bool) {
    let mut world = world_with_a_share();
    failing(&mut world, "A", body, error, &["5m"]);
    let fix = fix_of(&incidents_of(&world).open[0]);
    let statements = Vec::from_iter(fix.lines().filter(|line| !line.starts_with("--")));
    (statements.join(" "), fix.contains("guess"))
}

#[test]
fn grant_is_the_one_that_snowflake_names() {
    for (sentence, expected) in [
        (
            "Your primary role R must have INSERT granted on TABLE X.Y.T",
            "GRANT INSERT ON TABLE X.Y.T TO ROLE R;",
        ),
        (
            "This executable runs with owner's rights. The owner role \"a b\" must have SELECT granted on TABLE D.S.DT",
            "GRANT SELECT ON DYNAMIC TABLE D.S.DT TO ROLE \"a b\";",
        ),
        (
            "Your primary role R or one of your secondary roles must have CREATE TABLE granted on SCHEMA X.Y",
            "GRANT CREATE TABLE ON SCHEMA X.Y TO ROLE R;",
        ),
        (
            "Your primary role R must have USAGE granted on PROCEDURE X.Y.P(VARCHAR, NUMBER)",
            "GRANT USAGE ON PROCEDURE X.Y.P(VARCHAR, NUMBER) TO ROLE R;",
        ),
        (
            "Your primary role R must have USAGE granted on file format X.Y.F",
            "GRANT USAGE ON FILE FORMAT X.Y.F TO ROLE R;",
        ),
        (
            "Your primary role R must have MODIFY granted on TABLE X.Y.T",
            "GRANT OWNERSHIP ON TABLE X.Y.T TO ROLE R COPY CURRENT GRANTS;",
        ),
        (
            "Your primary role R must have SELECT granted on TABLE VENDOR.Y.T",
            "GRANT IMPORTED PRIVILEGES ON DATABASE VENDOR TO ROLE R;",
        ),
    ] {
        let error = format!("Insufficient privileges to operate on table 'T'. {sentence}.");
        assert_eq!(advised("CALL p()", &error), (expected.to_owned(), false));
    }
}

#[test]
fn guess_follows_the_parsed_sql_and_is_never_ownership() {
    for (body, object, expected) in [
        (
            "INSERT OVERWRITE INTO t SELECT 1",
            "table 'T'",
            "GRANT INSERT, DELETE ON TABLE D.S.T TO ROLE ETL;",
        ),
        (
            "INSERT INTO x.y.t SELECT * FROM raw.src.t",
            "table 'T'",
            "GRANT INSERT ON TABLE X.Y.T TO ROLE ETL;",
        ),
        (
            "INSERT INTO t SELECT REPLACE(a, 'delete', '') FROM u; DELETE FROM u",
            "table 'T'",
            "GRANT INSERT ON TABLE D.S.T TO ROLE ETL;",
        ),
        (
            "CREATE TABLE t AS SELECT 1",
            "schema 'S'",
            "GRANT CREATE TABLE ON SCHEMA D.S TO ROLE ETL;",
        ),
        (
            "ALTER DYNAMIC TABLE dt REFRESH",
            "dynamic table 'DT'",
            "GRANT OPERATE ON DYNAMIC TABLE D.S.DT TO ROLE ETL;",
        ),
        (
            "CREATE OR REPLACE TABLE t AS SELECT 1",
            "table 'T'",
            "SHOW GRANTS ON TABLE D.S.T;",
        ),
        ("CALL hidden()", "table 'T'", "SHOW GRANTS ON TABLE D.S.T;"),
    ] {
        let error = format!("Insufficient privileges to operate on {object}");
        assert_eq!(
            advised(body, &error),
            (expected.to_owned(), expected.starts_with("GRANT")),
            "{body}"
        );
    }
}

#[test]
fn task_that_times_out_is_given_twice_as_long() {
    let error =
        "Statement reached its statement or warehouse timeout of 3,600 second(s) and was canceled.";
    assert_eq!(
        advised("SELECT 1", error).0,
        "ALTER TASK D.S.A SUSPEND; ALTER TASK D.S.A SET USER_TASK_TIMEOUT_MS = 7200000; \
         ALTER TASK D.S.A RESUME; EXECUTE TASK D.S.A;"
    );
}

#[test]
fn column_is_added_only_to_what_takes_one() {
    for (table, expected) in [("plain", true), ("dt", false), ("vendor.s.t", false)] {
        let mut world = world_with_a_share();
        for task in ["A", "B"] {
            let body = format!("INSERT INTO x SELECT zone FROM {table}");
            failing(
                &mut world,
                task,
                &body,
                "invalid identifier 'ZONE'",
                &["5m"],
            );
        }
        let [incident] = &incidents_of(&world).incidents.open[..] else {
            panic!("{table}")
        };
        assert_eq!(fix_of(incident).contains("ADD COLUMN"), expected, "{table}");
    }
}

#[test]
fn disabled_adaptive_warehouse_and_a_nameless_quota_belong_to_their_monitor() {
    let mut world = World::new();
    fails(&mut world, "A", &QUOTA.replace("'M'", "'{1}'"));
    world.show::<Warehouse>([
        json!({"name": "W", "type": "ADAPTIVE", "state": "DISABLED", "resource_monitor": "M"}),
    ]);
    world.show::<ResourceMonitor>([
        json!({"name": "M", "level": "WAREHOUSE", "credit_quota": "100", "used_credits": "103", "suspend_at": "100%"}),
    ]);
    let memory = incidents_of(&world);
    assert_eq!(groups(&memory), ["resource_monitor M: M W A"]);
    assert!(!fix_of(&memory.open[0]).contains("ENABLE"));
}

#[test]
fn warehouse_grant_follows_the_error_and_is_otherwise_a_guess() {
    const DENIED: &str = "Insufficient privileges to operate on warehouse 'BIG'.";
    let named = format!("{DENIED} Your primary role R must have OPERATE granted on WAREHOUSE BIG.");
    let grant = |what: &str, role: &str| format!("GRANT {what} ON WAREHOUSE BIG TO ROLE {role};");
    assert_eq!(advised("CALL p()", &named), (grant("OPERATE", "R"), false));
    assert_eq!(advised("SELECT 1", DENIED), (grant("USAGE", "ETL"), true));
    let (statements, _) = advised("ALTER WAREHOUSE big SUSPEND", DENIED);
    assert_eq!(statements, "SHOW GRANTS ON WAREHOUSE BIG;");
}

#[test]
fn database_role_is_granted_to_as_one() {
    let mut world = World::new();
    let error = "Insufficient privileges to operate on table 'T'";
    failing(&mut world, "A", "INSERT INTO t SELECT 1", error, &["5m"])
        .header
        .has_database_role = true;
    let fix = fix_of(&incidents_of(&world).open[0]);
    assert!(
        fix.contains("ON TABLE D.S.T TO DATABASE ROLE D.ETL;"),
        "{fix}"
    );
}

#[test]
fn task_that_a_person_suspended_for_its_failures_still_gives_its_error() {
    let mut world = World::new();
    let task = failing(&mut world, "A", "SELECT 1", DIVISION, &["5h", "4h"]);
    suspend(task, ago("3h"), "USER_SUSPENDED");
    let memory = incidents_of(&world);
    let message = memory.open[0].message(Default::default());
    assert!(
        message.contains("after 2 failures: Division by zero"),
        "{message}"
    );
    assert_eq!(memory.open[0].started_at, ago("5h"));
}
