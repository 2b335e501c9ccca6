use serde_json::json;

use super::support::*;
use crate::base::ObjectName;
use crate::kinds::materialized_view::model::MaterializedView;
use crate::kinds::table::model::Newest;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::Disclosure;
use crate::testing::*;

const LATELY: [&str; 3] = ["15m", "10m", "5m"];

#[test]
fn quota_holds_what_names_it_and_hides_no_other_fault() {
    let mut world = World::new();
    for (task, error) in [("A", QUOTA), ("B", QUOTA), ("OWN", DIVISION)] {
        fails(&mut world, task, error);
    }
    let incidents = incidents_of(&world);
    assert_eq!(
        groups(&incidents),
        ["resource_monitor M: A B", "task OWN: OWN"]
    );
    let quota = incidents
        .open
        .iter()
        .find(|incident| incident.members.len() == 2)
        .unwrap();
    assert!(quota.message(Disclosure::Masked).contains(QUOTA));
    assert_eq!(quota.started_at, ago("15m"));
}

#[test]
fn without_errors_a_quota_holds_only_what_stops_by_itself_afterwards() {
    let mut world = World::new();
    suspend(
        healthy(&mut world, "BEFORE", ""),
        ago("2h"),
        "SUSPENDED_DUE_TO_ERRORS",
    );
    show_monitor(&mut world, "99");
    world.elapsed = span("2h");
    suspend(
        healthy(&mut world, "AFTER", ""),
        NOW + span("1h"),
        "SUSPENDED_DUE_TO_ERRORS",
    );
    suspend(
        healthy(&mut world, "BY_HAND", ""),
        NOW + span("1h"),
        "USER_SUSPENDED",
    );
    let elsewhere = healthy(&mut world, "SERVERLESS", "");
    suspend(elsewhere, NOW + span("1h"), "SUSPENDED_DUE_TO_ERRORS");
    elsewhere.warehouse = None;
    healthy(&mut world, "RUNS", "");
    show_monitor(&mut world, "101");
    assert_eq!(
        groups(&incidents_of(&world)),
        [
            "resource_monitor M: M AFTER",
            "task BEFORE: BEFORE",
            "task BY_HAND: BY_HAND",
            "task SERVERLESS: SERVERLESS"
        ]
    );
}

#[test]
fn errors_about_data_are_no_evidence() {
    let mut world = World::new();
    for task in ["A", "B", "C", "D"] {
        fails(&mut world, task, "Numeric value 'x' is not recognized");
    }
    assert_eq!(incidents_of(&world).open.len(), 4);
}

#[test]
fn each_lost_privilege_has_its_own_alert_and_grant() {
    let mut world = World::new();
    fails(&mut world, "A", NO_EXECUTE);
    fails(&mut world, "B", NO_EXECUTE);
    fails(
        &mut world,
        "C",
        "Insufficient privileges to operate on warehouse 'W'.",
    );
    let merge = "MERGE INTO t USING s ON a = b WHEN MATCHED THEN UPDATE SET a = 1";
    failing(
        &mut world,
        "D",
        merge,
        "Insufficient privileges to operate on table 'T'",
        &LATELY,
    );
    let incidents = incidents_of(&world);
    let last_line = |incident| fix_of(incident).lines().last().unwrap().to_owned();
    assert_eq!(
        Vec::from_iter(incidents.open.iter().map(last_line)),
        [
            "GRANT EXECUTE TASK ON ACCOUNT TO ROLE ETL;",
            "GRANT USAGE ON WAREHOUSE W TO ROLE ETL;",
            "GRANT SELECT, UPDATE ON TABLE D.S.T TO ROLE ETL;",
        ]
    );
    assert_eq!(foldhash::HashSet::from_iter(alerts(&incidents)).len(), 3);
}

#[test]
fn missing_object_that_frostwatch_sees_is_a_lost_grant() {
    let mut world = World::new();
    world.stream("SEEN", span("13d"));
    for table in ["SEEN", "GONE"] {
        let error = format!("Object 'D.S.{table}' does not exist or not authorized.");
        failing(
            &mut world,
            &format!("READS_{table}"),
            &format!("SELECT * FROM {table}"),
            &error,
            &LATELY,
        );
    }
    let incidents = incidents_of(&world);
    assert_eq!(
        groups(&incidents),
        ["role ETL: READS_SEEN", "table GONE: READS_GONE"]
    );
    assert!(incidents.open.iter().any(|incident| {
        fix_of(incident).ends_with("\nGRANT SELECT ON STREAM D.S.SEEN TO ROLE ETL;")
    }));
}

#[test]
fn column_is_put_down_to_a_table_only_if_that_is_all_that_its_readers_read() {
    let mut world = World::new();
    for (task, from) in [
        ("A", "orders, x"),
        ("B", "y, orders"),
        ("C", "returns"),
        ("D", "returns"),
        ("TYPO", "other"),
    ] {
        failing(
            &mut world,
            task,
            &format!("SELECT tax FROM {from}"),
            "invalid identifier 'TAX'",
            &LATELY,
        );
    }
    assert_eq!(
        groups(&incidents_of(&world)),
        [
            "table RETURNS: C D",
            "task A: A",
            "task B: B",
            "task TYPO: TYPO"
        ]
    );
}

#[test]
fn one_missing_thing_takes_three_failures_within_an_hour() {
    let error = "Stage 'D.S.FILES' does not exist or not authorized.";
    for (first, incidents) in [("50m", 1), ("3h", 3)] {
        let mut world = World::new();
        failing(&mut world, "A", "", error, &[first]);
        fails(&mut world, "B", error);
        fails(&mut world, "C", error);
        assert_eq!(incidents_of(&world).open.len(), incidents);
    }
}

#[test]
fn deployment_is_one_incident_from_the_first_that_leaves_its_grace() {
    let mut world = World::new();
    for (task, since) in [
        ("ROOT", "31m"),
        ("CHILD", "28m"),
        ("LAST", "25m"),
        ("EARLIER", "3h"),
    ] {
        suspend(healthy(&mut world, task, ""), ago(since), "USER_SUSPENDED");
    }
    world.tasks[1].predecessors = vec![name("ROOT")];
    let incidents = incidents_of(&world);
    let Some(change) = incidents
        .open
        .iter()
        .find(|it| it.members.len() == 1 && it.cause.id().is_none())
    else {
        panic!("{:?}", groups(&incidents))
    };
    let fix = fix_of(change);
    let resumed: Vec<&str> = fix
        .lines()
        .filter_map(|line| line.strip_prefix("ALTER TASK D.S."))
        .collect();
    assert_eq!(resumed, ["CHILD RESUME;", "ROOT RESUME;", "LAST RESUME;"]);
}

#[test]
fn drop_joins_suspensions_only_once_they_are_left_so() {
    let mut world = World::new();
    for task in ["A", "B", "C"] {
        suspend(healthy(&mut world, task, ""), ago("3m"), "USER_SUSPENDED");
    }
    healthy(&mut world, "GONE", "");
    world.rule("GONE").expect = Some(crate::model::Expect::Running);
    let mut snapshot = world.snapshot();
    world.tasks.pop();
    crate::polling::take_listings(&mut snapshot, world.snapshot(), Some(NOW));
    world.rest = snapshot;
    let kinds = |world: &World| {
        let open = incidents_of(world).incidents.open;
        Vec::from_iter(open.iter().map(|incident| incident.cause.kind.as_str()))
    };
    assert_eq!(kinds(&world), ["task"]);
    world.rule("*").durations = vec![(crate::model::Threshold::SuspendGrace, span("1m"))];
    assert_eq!(kinds(&world), ["change"]);
}

#[test]
fn invalid_view_is_the_cause_of_its_failing_reader() {
    let mut world = World::new();
    world.show::<MaterializedView>([
        json!({"name": "V", "invalid": "true", "refreshed_on": cell(ago("1h"))}),
    ]);
    failing(
        &mut world,
        "A",
        "INSERT INTO t SELECT * FROM v",
        "Failure during expansion of view",
        &LATELY,
    );
    assert_eq!(world.finding("A").cause.unwrap().name, name("V"));
    assert_eq!(groups(&incidents_of(&world)), ["materialized_view V: A V"]);
}

#[test]
fn table_that_got_rows_long_after_a_writer_broke_has_a_fault_of_its_own() {
    for (broke, incidents) in [("7h", 1), ("3d", 2)] {
        let mut world = World::new();
        failing(
            &mut world,
            "A",
            "INSERT INTO t SELECT 1",
            DIVISION,
            &[broke],
        );
        world.check("T", Newest::At(ago("7h")));
        assert_eq!(incidents_of(&world).open.len(), incidents, "{broke}");
    }
}

#[test]
fn tables_of_one_schema_that_stop_together_blame_their_loader() {
    let mut world = World::new();
    for (table, age) in [
        ("A", "7h"),
        ("B", "430m"),
        ("C", "415m"),
        ("LONG_DEAD", "3d"),
    ] {
        world.check(table, Newest::At(ago(age)));
    }
    assert_eq!(
        groups(&incidents_of(&world)),
        ["schema D.S: A B C", "table LONG_DEAD: LONG_DEAD"]
    );
}

#[test]
fn table_refreshed_on_demand_follows_a_reader_that_is_further_behind() {
    for (lag, cause) in [("30m", "READER"), ("70m", "INPUT")] {
        let mut world = World::new();
        world.table("INPUT", "DOWNSTREAM", lag, &[]);
        world.table("READER", "10m", "70m", &["INPUT"]);
        assert_eq!(
            groups(&incidents_of(&world)),
            [format!("dynamic_table {cause}: INPUT READER")]
        );
    }
}

#[test]
fn tables_that_lag_blame_their_warehouse_only_while_it_has_a_queue() {
    for (queued, incidents) in [("4", 1), ("0", 3)] {
        let mut world = World::new();
        for table in ["A", "B", "C"] {
            world.table(table, "10m", "1h", &[]).warehouse = Some("W".into());
        }
        world.show::<Warehouse>([json!({"name": "W", "state": "STARTED", "queued": queued})]);
        assert_eq!(incidents_of(&world).open.len(), incidents);
    }
}

#[test]
fn name_without_its_schema_is_one_thing_only_where_it_can_be() {
    for (error, incidents) in [
        ("Stage 'FILES' does not exist", 3),
        ("Stage 'D.S.FILES' does not exist", 1),
        ("Unknown function TIDY", 1),
    ] {
        let mut world = World::new();
        for schema in ["A", "B", "C"] {
            let task = fails(&mut world, "T", error);
            let moved = ObjectName::new("D", schema, "T");
            task.header.name = moved.clone();
            let runs = world.runs.summaries.remove(&name("T")).unwrap();
            world.runs.summaries.insert(moved, runs);
        }
        assert_eq!(incidents_of(&world).open.len(), incidents);
    }
}

#[test]
fn streams_whose_source_is_no_longer_shown_are_joined_by_their_readers_errors() {
    let mut world = World::new();
    for bare in ["X", "Y"] {
        let stream = world.stream(bare, span("1d"));
        (stream.source, stream.stale, stream.stale_after) = (None, Some(true), None);
        let error = format!("Base table 'D.S.T' dropped, cannot read from stream '{bare}'");
        failing(
            &mut world,
            &format!("READ_{bare}"),
            &format!("INSERT INTO u SELECT * FROM {bare}"),
            &error,
            &LATELY,
        );
    }
    let incidents = incidents_of(&world);
    assert_eq!(groups(&incidents), ["table T: X Y READ_X READ_Y"]);
    assert!(fix_of(&incidents.open[0]).contains("UNDROP TABLE D.S.T;"));
}
