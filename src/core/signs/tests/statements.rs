use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::base::{ObjectName, Scope, Span};
use crate::signs::table_counts::{Listed, WideScopes};
use crate::signs::{EventSource, Questions, find_event_source};
use crate::testing::{NOW, name, source_answering};

fn cover(wide: &WideScopes, names: &[&str], after: Span) -> Vec<String> {
    let names = names.iter().map(|name| ObjectName::parse(name).unwrap());
    let in_words = |listed| match listed {
        Listed::Table(table) => table.to_string(),
        Listed::Scope(scope) => scope.to_string(),
    };
    let statements = wide.cover(names.collect(), 2, NOW + after);
    statements.into_iter().map(in_words).collect()
}

#[test]
fn one_statement_is_no_wider_than_its_tables_need() {
    let cover = |names| cover(&WideScopes::default(), names, Span::ZERO);
    assert_eq!(cover(&["A.S.T", "A.S.T"]), ["A.S.T"]);
    assert_eq!(cover(&["A.S.T", "A.S.U"]), ["schema A.S"]);
    assert_eq!(cover(&["A.S.T", "A.R.U"]), ["database A"]);
    assert_eq!(cover(&["A.S.T", "A.S.U", "B.S.T"]), ["the account"]);
}

#[test]
fn scope_that_was_too_large_is_left_out_for_an_hour() {
    let mut wide = WideScopes::default();
    wide.add(Scope::Account, NOW);
    let names = ["C.S.T", "A.S.T", "B.S.T", "C.R.T"];
    assert_eq!(cover(&wide, &names, Span::MINUTE), ["database C", "A.S.T"]);
    assert_eq!(cover(&wide, &names, Span::HOUR), ["the account"]);
}

/// Each statement but that for the parameters gets one row with these cells.
fn found(table: &'static str, level: &'static str, cells: Value) -> EventSource {
    let source = source_answering(move |sql| match sql.starts_with("SHOW PARAMETERS") {
        true => Some(vec![
            json!({"key": "EVENT_TABLE", "value": table}),
            json!({"key": "LOG_EVENT_LEVEL", "value": level}),
        ]),
        false => Some(vec![cells.clone()]),
    });
    find_event_source(&source).now_or_never().unwrap().unwrap()
}

#[test]
fn event_table_is_watched_by_whatever_the_role_can_see() {
    let listed = json!({"database_name": "D", "schema_name": "S", "name": "LOG", "rows": "7"});
    let token = json!({"C0": "1661920053987000000"});
    assert_eq!(found("d.s.log", "OFF", listed.clone()), EventSource::Off);
    assert_eq!(found("d.s.log", "FATAL", listed.clone()), EventSource::Off);
    assert_eq!(
        found("d.s.log", "error", listed),
        EventSource::RowCount(name("LOG"))
    );
    assert_eq!(
        found("D.S.LOG", "WARN", token.clone()),
        EventSource::ChangeToken(name("LOG"))
    );
    assert_eq!(
        found("snowflake.telemetry.events", "ERROR", token),
        EventSource::ChangeToken(EventSource::default_view())
    );
    assert_eq!(
        found("D.S.LOG", "ERROR", json!({"C0": null})),
        EventSource::Hidden(name("LOG"))
    );
}

#[test]
fn slow_statement_is_given_up_and_its_scope_left_out() {
    let questions = Questions {
        tables: vec![Listed::Scope(Scope::Account)],
        finds_events: true,
        ..Questions::default()
    };
    let source = source_answering(|_| None);
    let readings = questions.ask(&source, async || ()).now_or_never().unwrap();
    assert_eq!(readings.wide_scopes, [Scope::Account]);
    assert_eq!(readings.event_source, None);
}
