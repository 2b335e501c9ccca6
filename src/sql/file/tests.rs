use proptest::prelude::*;

use super::split::split;
use super::template::{Values, render};
use super::*;

fn statements(text: &str) -> Vec<&str> {
    split(text)
        .into_iter()
        .map(|slice| &text[slice.bytes])
        .collect()
}

/// `LINE:NAME` for each object, and `LINE:?` for each problem.
fn sketch_in(text: &str, session: &Session) -> String {
    let mut words = Vec::new();
    for statement in read(text, session) {
        let names = statement
            .ddl
            .iter()
            .map(|ddl| restore(&ddl.name.to_string()).into_owned());
        let all = names.chain(statement.problem.map(|_| "?".to_owned()));
        words.extend(all.map(|word| format!("{}:{word}", statement.lines.start + 1)));
    }
    words.join(" ")
}

fn sketch(text: &str) -> String {
    sketch_in(text, &Session::default())
}

fn properties(sql: &str) -> Vec<Property> {
    read(&format!("use d.s; {sql}"), &Session::default())
        .remove(0)
        .ddl
        .remove(0)
        .properties
}

fn name(bare: &str) -> frostwatch_base::ObjectName {
    frostwatch_base::ObjectName::new("D", "S", bare)
}

#[test]
fn semicolon_in_a_text_a_comment_or_a_block_ends_nothing() {
    for whole in [
        "select 'a;''\\';', \"b;\", $$;$$ /* ; */ -- ;\n // ;\n from t",
        "put file://data/*.csv @stage/in/*",
        "create task t as begin if (a) then select case when b then 1 end; end if; begin null; end; end",
        "create task t as declare n int; begin case when a then null; end case; for i in 1 to 2 do x := 1; end for; end",
        "begin begin transaction; select 1 as end; commit; exception when other then rollback; end",
        "begin transaction",
        "select * from t match_recognize (pattern (a)\ndefine a as true)",
        "grant\ncreate table on schema s to role r",
    ] {
        assert_eq!(
            statements(&format!("{whole};\nselect 2;;")),
            [whole, "select 2"]
        );
    }
}

#[test]
fn broken_statement_costs_only_itself() {
    for broken in [
        "create task a comment = 'open as select 1;",
        "create task a as begin select 1;",
        "create procedure a() returns int as $$ select 1;",
        "/* open",
        "create task;",
        "create tsak a;",
        "selekt 1;",
    ] {
        assert_eq!(
            sketch(&format!(
                "{broken}\ncreate task b schedule = '1 minute' as select 1;"
            )),
            "1:? 2:B",
            "{broken}"
        );
    }
    assert_eq!(
        sketch("create task a as insert int t;\ncreate view v as select from from"),
        "1:A 1:? 2:V 2:?"
    );
    assert_eq!(
        sketch("!set x=1\ncreate table a (x int)\ncreate table b (x int)"),
        "2:A 3:B"
    );
}

#[test]
fn code_that_runs_elsewhere_is_no_problem_of_the_file() {
    for body in [
        "execute notebook n()",
        "execute immediate :sql",
        "with p as procedure() returns int as 'x' call p()",
    ] {
        assert_eq!(sketch(&format!("create task t as {body}")), "1:T", "{body}");
    }
}

#[test]
fn names_follow_the_session() {
    let script = "create table a; use database d; create table a; create schema s; create table a; use role r; drop table x.a";
    assert_eq!(
        sketch(script),
        "1:A 1:D.PUBLIC.A 1:D.S.\"\" 1:D.S.A 1:D.X.A"
    );
}

#[test]
fn template_values_are_parts_of_names_unless_they_are_given() {
    let script = "drop table db{{ env }}.s.a; drop table <% db %>.s.b; drop table &{db}.&db.c;
        use database identifier($db); drop table ${db}.s.d; drop table e";
    assert_eq!(
        sketch(script),
        "1:DB{{env}}.S.A 1:<% db %>.S.B 1:&{db}.&db.C 2:${db}.S.D 2:identifier($db).PUBLIC.E"
    );
    let mut session = Session::default();
    ["ENV=_dev", "db=x"]
        .iter()
        .for_each(|value| session.set_value(value).unwrap());
    assert_eq!(
        sketch_in(script, &session),
        "1:DB_DEV.S.A 1:X.S.B 1:X.X.C 2:X.S.D 2:X.PUBLIC.E"
    );
}

#[test]
fn every_branch_of_whole_statements_is_read_and_the_first_within_one() {
    let script = "{# it's\n a note #}{% set x %} drop table no; {% endset %}
        {% if prod %} drop table a; {% else %} drop table b; {% endif %}
        drop table {% if prod -%} c {%- else %} {% if x %} d {% endif %} {% endif %};
        {{ make_roles('a') }}
        drop table e";
    assert_eq!(sketch(script), "3:A 3:B 4:C 5:? 6:E");
    let plain = "select '{%', '<%>', '{{', a & b where x like '%}'";
    assert_eq!(render(plain, &Values::new()), plain);
}

#[test]
fn definitions_inside_blocks_are_read() {
    let script = "execute immediate $$\nbegin\n  if (x) then\n alter task a resume; end if;\n drop task b;\nend $$;\nexecute immediate $x";
    assert_eq!(sketch(script), "4:A 5:B 7:?");
}

#[test]
fn task_has_its_clauses_and_the_line_of_its_body() {
    let sql = "define task t warehouse = wh execute as user u after a, b when cast(f('x') as boolean) started as\n-- c\nselect 1";
    assert_eq!(
        properties(sql),
        [
            Property::Setting("WAREHOUSE".into(), Some("WH".into())),
            Property::Suspended(false),
            Property::AddAfter(vec![name("A"), name("B")]),
            Property::Condition(Some("cast ( f ( 'x' ) as boolean )".into())),
            Property::Body {
                sql: "select 1".into(),
                line: 2
            },
        ]
    );
}

#[test]
fn stream_on_a_stage_has_two_spellings() {
    for on in ["stage docs", "directory(@s.docs)"] {
        let source = Property::Source {
            name: name("DOCS"),
            source_type: "Stage",
        };
        assert_eq!(properties(&format!("create stream x on {on}")), [source]);
    }
}

#[test]
fn columns_are_told_from_constraints() {
    let list = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    assert_eq!(
        properties("create table t (a number(3, 1), \"b\" int, primary key (a))"),
        [Property::Columns(list(&["A", "b"]))]
    );
    assert_eq!(
        properties("create table t as select o.a, 1 as b from o"),
        [Property::Columns(list(&["A", "B"]))]
    );
    assert_eq!(
        properties("alter table t drop column if exists a, b"),
        [Property::DropColumns(list(&["A", "B"]))]
    );
    assert_eq!(
        properties("alter table t drop primary key"),
        [Property::DropColumns(Vec::new())]
    );
    assert_eq!(properties("alter table t drop clustering key"), []);
}

#[test]
fn waiver_needs_a_comment() {
    let found =
        waivers("select 'frostwatch: waive a b';\n/* Frostwatch: waive chain_depth: It is fine */");
    assert_eq!(
        found,
        [Waiver {
            line: 1,
            check: "chain_depth".into(),
            reason: "It is fine".into()
        }]
    );
}

#[test]
fn endless_openings_end() {
    for opening in [
        "begin x;\ncreate ",
        "/*\ndrop ",
        "{{ ",
        "{% if a %}",
        "(",
        "execute immediate '",
        "if (a) then ",
        "${",
    ] {
        let text = format!("begin {} end", opening.repeat(2000));
        assert!(read(&text, &Session::default()).len() <= 2001, "{opening}");
    }
}

const FRAGMENTS: &str = r#"((create|define|alter|drop|use|task|table|view|stream|procedure|on|as|begin|end|declare|case|if|then|execute immediate|identifier\(\$a\)|a|é|\u{a0}) |\{% (if|else|endif|set|endset) %\}|\{\{|\}\}|\{#|#\}|<%|%>|&\{|\$\{|\$\$|--|/\*|\*/|[;'"\\()\n@&$!.,=}]){0,40}"#;

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..crate::testing::seeded() })]

    #[test]
    fn any_text_splits_in_order_and_keeps_its_lines(text in prop_oneof![4 => FRAGMENTS, 1 => crate::testing::noise()]) {
        let mut end = 0;
        for slice in split(&text) {
            prop_assert!(end <= slice.bytes.start && slice.bytes.start < slice.bytes.end);
            end = slice.bytes.end;
        }
        let breaks = |text: &str| text.matches('\n').count();
        prop_assert_eq!(breaks(&render(&text, &Values::new())), breaks(&text));
        for statement in read(&text, &Session::default()) {
            prop_assert!(!statement.lines.is_empty() && statement.lines.end <= breaks(&text) + 1);
        }
    }
}

#[test]
fn statement_ends_where_its_tool_ends_it() {
    let task = "create task a as call p()";
    let block = "create task a as begin select 4 / 2, '/\n'; end";
    for text in [
        format!("!set sql_delimiter=/\n{task}/\nalter task a resume /\n"),
        format!("!SET SQL_DELIMITER = \"$$\"\n{task} $$ -- done\nalter task a resume$$"),
        format!("!print it's time\n!set sql_delimiter=/\n{task}/ \nalter task a resume"),
        format!("!set sql_delimiter=//\n{task} /* why */ //\nalter task a resume"),
        format!("--liquibase formatted sql\n{task}\n-- changeset a:2\nalter task a resume"),
    ] {
        let sketch = sketch(&text);
        assert!(
            ["2:A 3:A", "2:A 4:A", "3:A 4:A"].contains(&sketch.as_str()),
            "{text}: {sketch}"
        );
    }
    for (setting, end) in [
        ("/", ";\n/"),
        ("\\nGO", "\ngo"),
        ("\"//\"", "\n//"),
        ("^/$", "\n/"),
        ("\\$\\$", "\n$$"),
    ] {
        let text = format!(
            "--liquibase formatted sql\n--changeset a:1 endDelimiter:{setting}\n{block}{end}\nalter task a resume"
        );
        assert_eq!(sketch(&text), "3:A 6:A", "{text}");
    }
}

#[test]
fn division_and_ordinary_comment_end_nothing() {
    let task = "create task a as select 4 /\n-- changeset of rows\n2";
    assert_eq!(sketch(task), "1:A");
    let changeset = "--liquibase formatted sql\n--changeset a:1 endDelimiter:/\ncreate task a as select 4 /\n2\n/";
    assert_eq!(sketch(changeset), "3:A");
}

#[test]
fn valid_sql_that_the_parser_lacks_still_gives_its_tables() {
    assert_eq!(
        sketch("use database d; create or alter versioned schema code; create table t (a int)")
            .split(' ')
            .next_back(),
        Some("1:D.CODE.T")
    );
    let pattern = "match_recognize (partition by id order by at measures final last(x) as x all rows per match \
                   pattern (a {- b+? -}) define a as x > lag(x))";
    for source in ["events", "(select * from events)", "events e"] {
        let found = properties(&format!(
            "create view v as select * from {source} {pattern} m join shops using (id)"
        ));
        let Property::Query {
            inputs: Some(inputs),
            ..
        } = &found[0]
        else {
            panic!("{source}: {found:?}")
        };
        assert_eq!(
            Vec::from_iter(inputs.iter().map(|input| input.name.name())),
            ["EVENTS", "SHOPS"]
        );
    }
}

#[test]
fn block_that_a_procedure_defines_is_not_run_by_it() {
    for definition in [
        "create or replace task t schedule = '5 minute' as begin insert into inner_table select 1; end",
        "alter task t modify as declare n int; begin use schema other; if (n) then delete from inner_table; end if; end",
        "create procedure q() returns int as begin delete from inner_table; exception when other then raise; end",
    ] {
        let body = format!("begin {definition}; insert into outer_table select 1; end");
        assert_eq!(
            sketch(&format!("create procedure p() returns text as {body};")),
            "1:P"
        );
        let references = crate::references(&body, &name("P"));
        assert_eq!(
            (references.writes, references.complete),
            (vec![name("OUTER_TABLE")], true),
            "{body}"
        );
    }
    assert!(
        !crate::references("create task t as begin select 1; delete from a", &name("P")).complete
    );
}
