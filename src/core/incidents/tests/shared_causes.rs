use std::sync::Arc;

use super::support::*;
use crate::base::ObjectName;
use crate::kinds::table::model::Newest;
use crate::testing::*;

fn three_fail(body: &str, code: &str, error: &str) -> Vec<String> {
    let mut world = World::new();
    for task in ["A", "B", "C"] {
        failing(&mut world, task, body, error, &["5m"]);
        let runs = Arc::make_mut(world.runs.summaries.get_mut(&name(task)).unwrap());
        runs.last_failure.as_mut().unwrap().code = Some(code.into());
    }
    groups(&incidents_of(&world))
}

#[test]
fn objects_that_fail_over_one_thing_are_one_incident() {
    let (reads_share, loads) = (
        "INSERT INTO t SELECT * FROM vendor.s.t",
        "COPY INTO t FROM @lake/t/",
    );
    for (body, code, error, cause) in [
        (
            reads_share,
            "003030",
            "Shared database is no longer available for use.",
            "VENDOR",
        ),
        (
            loads,
            "003167",
            "Error assuming AWS_ROLE: no on resource: arn:aws:iam::2:role/r",
            "arn:aws:iam::2:role/r",
        ),
        (
            loads,
            "100089",
            "Failed to access remote file: access denied. Please check your credentials",
            "D.S.LAKE",
        ),
        (
            "",
            "000625",
            "Statement 'a' has locked table 'T' in transaction 17 and so on",
            "lock 17",
        ),
        (
            "",
            "000603",
            "SQL execution internal error: Processing aborted; incident 4821.",
            "Snowflake",
        ),
        (loads, "091003", "An error that is not known", "D.S.LAKE"),
        ("", "099999", "Integration 'I' is feeling unwell", "I"),
    ] {
        assert_eq!(
            three_fail(body, code, error),
            [format!("error {cause}: A B C")]
        );
    }
}

#[test]
fn data_error_or_a_table_that_all_read_is_no_shared_cause() {
    let loads = "COPY INTO t FROM @lake/t/";
    assert_eq!(
        three_fail(loads, "100038", "Numeric value 'x' is not recognized").len(),
        3
    );
    assert_eq!(
        three_fail("INSERT INTO t SELECT * FROM u", "099999", "Unknown").len(),
        3
    );
}

#[test]
fn pipes_of_one_replaced_stage_are_one_incident() {
    let mut world = World::new();
    for (pipe, stage) in [("A", "LANDING"), ("B", "LANDING"), ("C", "OTHER")] {
        world.pipe(pipe, "STOPPED_STAGE_DROPPED");
        world.pipes.last_mut().unwrap().stage = Some(name(stage));
    }
    assert_eq!(
        groups(&incidents_of(&world)),
        ["error D.S.LANDING: A B", "pipe C: C"]
    );
}

#[test]
fn transfer_of_ownership_is_one_incident() {
    let mut world = World::new();
    for task in ["A", "B"] {
        suspend(healthy(&mut world, task, ""), ago("5m"), "GRANT_OWNERSHIP");
    }
    let memory = incidents_of(&world);
    assert_eq!(groups(&memory), ["role ETL: A B"]);
    assert!(fix_of(&memory.open[0]).ends_with("ALTER TASK D.S.B RESUME;"));
}

#[test]
fn suspensions_of_different_owners_are_not_one_change() {
    let mut world = World::new();
    for task in ["A", "B", "C"] {
        let suspended = healthy(&mut world, task, "");
        suspend(suspended, ago("1h"), "USER_SUSPENDED");
        suspended.header.owner = Some(task.into());
    }
    assert_eq!(incidents_of(&world).open.len(), 3);
}

#[test]
fn late_tables_of_one_owner_are_one_job_in_any_number_of_schemas() {
    use crate::kinds::table::listing::{Table, Tables};
    use crate::model::{Header, Listing};

    for (owners, expected) in [(["DBT"; 3], 1), (["X", "Y", "Z"], 3)] {
        let (mut world, mut tables) = (World::new(), Vec::new());
        for (schema, owner) in ["A", "B", "C"].into_iter().zip(owners) {
            world.check(schema, Newest::At(ago("7h")));
            let name = ObjectName::new("D", schema, "T");
            world.checks.last_mut().unwrap().table = name.clone();
            let header = Header {
                name,
                owner: Some(owner.into()),
                ..Header::default()
            };
            tables.push(Table {
                header,
                ..Table::default()
            });
        }
        world.rest.set_part(Tables {
            listed: Listing::whole(tables),
            ..Tables::default()
        });
        assert_eq!(incidents_of(&world).open.len(), expected);
    }
}

const WITHDRAWN: &str = "Shared database is no longer available for use.";

#[test]
fn withdrawn_share_is_the_one_that_all_its_victims_read() {
    let mut world = World::new();
    for (task, also) in [("A", ""), ("B", ", acme.s.t"), ("C", ", acme.s.t")] {
        let body = format!("INSERT INTO t SELECT * FROM vendor.s.t{also}");
        failing(&mut world, task, &body, WITHDRAWN, &["5m"]);
    }
    assert_eq!(groups(&incidents_of(&world)), ["error VENDOR: A B C"]);
}

#[test]
fn one_victim_that_is_left_behind_does_not_keep_the_incident_open() {
    let (mut world, body) = (World::new(), "INSERT INTO t SELECT * FROM vendor.s.t");
    for bare in ["A", "B", "C"] {
        let task = failing(&mut world, bare, body, WITHDRAWN, &["15m", "10m", "5m"]);
        suspend(task, ago("4m"), "SUSPENDED_DUE_TO_ERRORS");
    }
    let mut memory = incidents_of(&world);
    for bare in ["A", "B"] {
        works(&mut world, bare, body);
    }
    for wait in ["1m", "40m"] {
        later(&mut memory, &mut world, wait);
    }
    assert_eq!(alerts(&memory), ["C critical"]);
}
