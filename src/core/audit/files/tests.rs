use super::*;
use crate::audit::{Grade, Outcome};
use crate::base::ObjectName;
use crate::model::AccountSettings;
use crate::sql::file::{Session, restore};

const LIVE: &str = "create stream changes on table orders append_only = true;
    create task load when system$stream_has_data('changes') as insert into totals (id, n) select id, amount from changes;
    alter task load resume;
    create view priced as select id, price from items;
    create dynamic table daily target_lag = '1 hour' refresh_mode = incremental as select * from priced;
    create task old schedule = '1 minute' as select 1;";
const CARELESS: &str =
    "merge into totals t using changes s on t.id = s.id when matched then update set n = s.n";

fn files(texts: &[&str]) -> Vec<SourceFile> {
    let mut session = Session::default();
    session.use_place("d.s").unwrap();
    let read = |(number, text): (usize, &&str)| {
        SourceFile::read(format!("f{number}"), (*text).to_owned(), &session).unwrap()
    };
    texts.iter().enumerate().map(read).collect()
}

/// `CHECK NAME FILE:LINE` for each of a grade.
fn sketch(outcomes: &[Outcome], grade: Grade) -> Vec<String> {
    let line = |outcome: &Outcome| {
        let location = outcome.location.as_ref().unwrap();
        format!(
            "{} {} {}:{}",
            outcome.check,
            restore(outcome.id.name.name()),
            location.file,
            location.lines.start
        )
    };
    outcomes
        .iter()
        .filter(|outcome| outcome.grade == grade)
        .map(line)
        .collect()
}

fn failures(texts: &[&str]) -> Vec<String> {
    sketch(
        &judge_files(&Deployment::of(&files(texts), None)),
        Grade::Fail,
    )
}

fn change(text: &str) -> Vec<Outcome> {
    let (live_files, name) = (files(&[LIVE]), |bare| ObjectName::new("D", "S", bare));
    let live = Deployment::of(&live_files, None);
    let mut details = Details::default();
    details.columns.insert(
        name("ORDERS"),
        ["ID", "AMOUNT", "NOTE"].map(str::to_owned).into(),
    );
    for ((_, name), trace) in &live.traces {
        details
            .queries
            .extend(trace.query.map(|text| (name.clone(), text.to_owned())));
    }
    let (snapshot, catalog, files) = (&live.snapshot, &live.catalog, files(&[text]));
    let account = &AccountSettings::default();
    judge_change(
        &Deployment::of(&files, Some((snapshot, catalog))),
        &Live {
            account,
            snapshot,
            catalog,
            details: &details,
        },
    )
}

/// The messages of all that fails.
fn broken(text: &str) -> String {
    let failed = change(text)
        .into_iter()
        .filter(|outcome| outcome.grade == Grade::Fail);
    failed
        .map(|outcome| outcome.message.replace("D.S.", ""))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn fault_is_located_at_its_statement_in_a_procedure_of_another_file() {
    let task = "create stream changes on table orders append_only = true;\ncreate task t when system$stream_has_data('changes')\nas call p();";
    let procedure = format!(
        "create procedure p() returns int as\n$$\nbegin\n  select 1;\n  {CARELESS};\nend\n$$;"
    );
    assert_eq!(
        failures(&[task, &procedure]),
        [
            "merge_deduplicates T f1:5",
            "merge_guards_order T f1:5",
            "task_resumed T f0:2"
        ]
    );
}

#[test]
fn later_statements_change_earlier_ones() {
    let graph =
        "create task a schedule = '1 minute' as select 1; create task b after a as select 2;";
    let resume = "select system$task_dependents_enable('a');";
    assert_eq!(failures(&[graph, resume]), [""; 0]);
    assert_eq!(
        failures(&[graph, resume, "\nalter task b suspend"]),
        ["task_resumed B f2:2"]
    );
    assert_eq!(
        failures(&[
            graph,
            resume,
            "create or replace task b after a as select 3"
        ]),
        ["task_resumed B f2:1"]
    );
    assert_eq!(
        failures(&[graph, resume, "create or alter task b after a as select 3"]),
        [""; 0]
    );
    assert_eq!(
        failures(&[
            graph,
            resume,
            "create task if not exists b after a as select 3"
        ]),
        [""; 0]
    );
    assert_eq!(
        failures(&[graph, "drop task b; alter task a unset schedule"]),
        [""; 0]
    );
    assert_eq!(failures(&[graph, "drop schema s"]), [""; 0]);
    assert_eq!(failures(&[graph, "create or replace database d"]).len(), 2);
    assert_eq!(
        failures(&[
            "alter task a resume",
            "define task a schedule = '1 minute' as select 1"
        ]),
        [""; 0]
    );
    let limited = "alter task a set suspend_task_after_num_failures = 0";
    assert_eq!(
        failures(&[graph, resume, limited]),
        ["task_failure_limit A f0:1", "task_failure_limit B f0:1"]
    );
}

#[test]
fn graph_object_gives_its_tasks_their_schedule_and_state() {
    let tasks = "define task a as select 1; define task graph after a as select 2;";
    let graph = "define task graph g schedule = '1 minute' roots = (a)";
    assert_eq!(
        failures(&[graph, tasks]),
        ["task_resumed A f1:1", "task_resumed GRAPH f1:1"]
    );
    assert_eq!(failures(&[&format!("{graph} started"), tasks]), [""; 0]);
    assert_eq!(
        failures(&[graph, tasks, "alter task graph g resume"]),
        [""; 0]
    );
}

#[test]
fn checks_that_need_an_account_are_left_out() {
    let outcomes = judge_files(&Deployment::of(&files(&[LIVE]), None));
    assert_eq!(sketch(&outcomes, Grade::Unknown), [""; 0]);
    assert_eq!(sketch(&outcomes, Grade::Fail), ["task_resumed OLD f0:6"]);
    assert!(
        outcomes
            .iter()
            .all(|outcome| !outcome.check.needs_account())
    );
}

#[test]
fn template_value_in_a_condition_makes_no_verdict() {
    let task = "create stream changes on table orders;
        create task t as merge into u using (select * from changes where {{ keep }}) s on u.id = s.id when matched then delete";
    let unknown = sketch(
        &judge_files(&Deployment::of(&files(&[task]), None)),
        Grade::Unknown,
    );
    assert!(
        unknown.contains(&"merge_filters_before_image T f0:2".to_owned()),
        "{unknown:?}"
    );
}

#[test]
fn template_value_in_a_comparison_hides_no_fault() {
    let merge = CARELESS.replace(
        "changes",
        "(select * from changes where region = {{ region }} and n > $least)",
    );
    let failed = failures(&[&format!(
        "create stream changes on table orders; create task t as {merge}"
    )]);
    assert!(
        failed.contains(&"merge_deduplicates T f0:1".to_owned()),
        "{failed:?}"
    );
}

#[test]
fn comment_waives_one_check_of_one_statement() {
    let text = "-- frostwatch: waive task_resumed The deployment resumes it\ncreate task a schedule = '1 minute' as select 1;
        create task b schedule = '1 minute' as select 1;";
    assert_eq!(failures(&[text]), ["task_resumed B f0:3"]);
    for (comment, error) in [
        ("task_resumd Why", "f:2: cannot waive"),
        ("task_resumed", "f:2: the waiver has no reason"),
    ] {
        let read = SourceFile::read(
            "f".into(),
            format!("\n-- frostwatch: waive {comment}"),
            &Session::default(),
        );
        assert!(
            read.is_err_and(|message| message.starts_with(error)),
            "{comment}"
        );
    }
}

#[test]
fn change_reports_what_it_breaks_and_no_old_fault() {
    assert_eq!(
        sketch(&change("create table fresh (id int)"), Grade::Fail),
        [""; 0]
    );
    assert_eq!(
        sketch(
            &change("create or alter task old schedule = '5 minute' as select 1"),
            Grade::Fail
        ),
        [""; 0]
    );
    let second = "\ncreate task other when system$stream_has_data('changes') as insert into log select * from changes; alter task other resume";
    assert_eq!(
        sketch(&change(second), Grade::Fail),
        ["stream_has_one_consumer CHANGES f0:2"]
    );
    assert_eq!(
        sketch(&change("alter task load suspend"), Grade::Fail),
        ["task_resumed LOAD f0:1"]
    );
}

#[test]
fn losing_a_table_names_what_breaks() {
    let again = "create or replace stream changes on table orders append_only = true";
    let replace = "create or replace table orders (id int, amount int)";
    for (text, expected) in [
        (replace, "Replacing it breaks task LOAD, stream CHANGES"),
        (&format!("{replace}; {again}"), ""),
        (
            &format!("{again}; {replace}"),
            "Replacing it breaks task LOAD, stream CHANGES",
        ),
        (
            "drop table orders; create table orders (id int)",
            "Replacing it breaks task LOAD, stream CHANGES",
        ),
        ("create table if not exists orders (id int)", ""),
        ("alter table orders rename to old_orders", ""),
        (
            "alter table orders rename to o; drop table o",
            "Dropping it breaks task LOAD, stream CHANGES",
        ),
        (
            "alter table n swap with orders",
            "Putting another table in place of it breaks task LOAD, stream CHANGES",
        ),
        (
            "create schema d.green clone d.s; alter schema d.green swap with d.s",
            "Putting another table in place of it breaks task LOAD, stream CHANGES",
        ),
        (
            "alter database d swap with green",
            "Putting another table in place of it breaks task LOAD, stream CHANGES",
        ),
        (
            "alter table orders set change_tracking = false",
            "Switching off change tracking on it breaks task LOAD, stream CHANGES",
        ),
        (
            "create or alter table items (id int, price int) change_tracking = false",
            "Switching off change tracking on it breaks dynamic table DAILY",
        ),
        ("alter table totals set change_tracking = false", ""),
        (
            "alter table totals rename to sums",
            "Renaming it breaks task LOAD",
        ),
        ("create or replace table totals (id int, n int)", ""),
        ("drop stream changes", "Dropping it breaks task LOAD"),
        ("drop table items", "Dropping it breaks dynamic table DAILY"),
        ("drop table items; drop dynamic table daily", ""),
        (
            "create or replace table items (id int, price int)",
            "Replacing it breaks dynamic table DAILY",
        ),
        (
            "create or replace table items (id int, price int) change_tracking = true",
            "",
        ),
    ] {
        assert_eq!(broken(text), expected, "{text}");
    }
}

#[test]
fn losing_a_column_breaks_only_what_uses_it() {
    for (text, expected) in [
        (
            "alter table orders drop column amount",
            "It loses AMOUNT, which breaks task LOAD",
        ),
        ("alter table orders drop column note", ""),
        (
            "alter table orders drop amount; alter table orders add amount float",
            "",
        ),
        (
            "define table orders (id int, note text)",
            "It loses AMOUNT, which breaks task LOAD",
        ),
        ("define table orders (id int, amount int)", ""),
        (
            "alter table totals rename column n to sum",
            "It loses N, which breaks task LOAD",
        ),
        (
            "alter table items rename column price to cost",
            "It loses PRICE, which breaks dynamic table DAILY",
        ),
    ] {
        assert_eq!(broken(text), expected, "{text}");
    }
}

#[test]
fn name_that_cannot_be_looked_up_is_no_pass() {
    assert_eq!(
        sketch(&change("drop table {{ db }}.s.orders"), Grade::Unknown),
        ["change_keeps_readers ORDERS f0:1"]
    );
    let files = files(&["create task {{ db }}.s.t as select 1"]);
    assert_eq!(
        [false, true].map(|needs_names| unreadable(&files, needs_names).len()),
        [0, 1]
    );
}

#[test]
fn dbt_models_are_linked_by_their_sql_or_by_their_refs() {
    let model = |name: &str, materialized, input: &str| {
        serde_json::json!({
            "database": "d", "schema": "s", "name": name, "original_file_path": format!("{name}.sql"),
            "depends_on": {"nodes": [input]},
            "config": {"materialized": materialized, "target_lag": "downstream", "refresh_mode": "full"},
        })
    };
    let mut compiled = model("leaf", "dynamic_table", "missing");
    compiled["compiled_code"] = "select * from d.s.middle".into();
    let nodes = serde_json::json!({
        "top": model("top", "dynamic_table", "raw"), "inline": model("inline", "ephemeral", "top"),
        "middle": model("middle", "dynamic_table", "inline"), "leaf": compiled, "raw": model("raw", "table", ""),
    });
    let files = dbt_models(&serde_json::json!({"nodes": nodes}).to_string(), |path| {
        format!("p/{path}")
    })
    .unwrap();
    assert_eq!(
        sketch(&judge_files(&Deployment::of(&files, None)), Grade::Fail),
        ["downstream_has_consumer LEAF p/leaf.sql:1"]
    );
    assert!(dbt_models("{}", str::to_owned).is_err());
}
