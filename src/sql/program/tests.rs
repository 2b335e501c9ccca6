use proptest::prelude::*;

use crate::references::tests::sketch_of;
use crate::{Language, Routine, routine_references};
use frostwatch_base::ObjectName;

/// `READ CONSUMED* >WRITTEN !CALLED`, and `?` at the end when incomplete.
fn sketch(language: Language, body: &str) -> String {
    let routine = Routine {
        language,
        body: body.to_owned(),
        runs_as_caller: false,
    };
    sketch_of(&routine_references(
        &routine,
        &ObjectName::new("D", "S", "P"),
    ))
}

#[track_caller]
fn assert_javascript(body: &str, expected: &str) {
    assert_eq!(sketch(Language::JavaScript, body), expected, "{body}");
}

/// `body` is that of the handler.
#[track_caller]
fn assert_python(body: &str, expected: &str) {
    let handler = format!(
        "def main(session: Session, day):\n    {}\n",
        body.replace('\n', "\n    ")
    );
    assert_eq!(sketch(Language::Python, &handler), expected, "{body}");
}

#[test]
fn javascript_gives_the_statements_that_it_runs() {
    assert_javascript(
        "snowflake.execute({sqlText: 'insert into t\\nselect * from a'})",
        "A* >T",
    );
    assert_javascript(
        "var sqlText = 'truncate ' + \"t\"; snowflake.createStatement({sqlText}).execute()",
        ">T",
    );
    assert_javascript(
        "let q = `insert into t`; q += ` select * from a where n > ${N}`; snowflake.execute({sqlText: q})",
        "A >T ?",
    );
    assert_javascript(
        "var o = {'sqlText': ['delete', 'from t', 'where x = ?'].join(' '), binds: [X]}; snowflake.execute(o)",
        ">T",
    );
    assert_javascript("snowflake.execute({sqlText: 'call p(' + X + ')'})", "!P ?");
    assert_javascript("snowflake.execute({sqlText: STATEMENT})", "?");
}

#[test]
fn javascript_is_followed_through_functions_branches_and_loops() {
    let run = "function run(sql) { return snowflake.execute({sqlText: sql}); }";
    let assert_runs = |body: &str, expected| assert_javascript(&format!("{body}\n{run}"), expected);
    assert_runs(
        "run('truncate t'); const of = n => `truncate ${n}`; run(of('u'))",
        ">T >U",
    );
    assert_runs(
        "var q; if (X) { q = 'truncate t' } else q = 'truncate u'; run(q)",
        ">U >T",
    );
    assert_runs("for (const t of ['t', 'u']) run('truncate ' + t)", ">T >U");
    assert_runs(
        "var l = []; l.push('t'); l.forEach(function (t) { run('truncate ' + t) })",
        ">T",
    );
    assert_runs(
        "var l = ['t', 'u']; for (var i = 0; i < 2; i++) run('truncate ' + l[i])",
        ">T >U",
    );
    assert_runs(
        "try { run('truncate t') } catch (e) { run(`insert into log values ('${e}')`) }",
        ">T >LOG ?",
    );
    assert_runs("var o = {q: 'truncate t'}; o.q = X; run(o.q)", "?");
}

#[test]
fn statements_are_followed_through_collections_and_methods() {
    let pairs = "var l = [{to: 't'}, {to: 'u'}]; for (var i in l) snowflake.execute({sqlText: 'truncate ' + l[i].to})";
    assert_javascript(pairs, ">T >U");
    assert_javascript(
        "'truncate t;truncate u'.split(';').map(sqlText => snowflake.execute({sqlText}))",
        ">T >U",
    );
    assert_javascript(
        "snowflake.execute({sqlText: 'truncate\\n{t}'.replace(/\\s+/g, ' ').replace(/\\{t\\}/g, 'u')})",
        ">U",
    );
    assert_javascript(
        "snowflake.execute({sqlText: 'truncate t'.replace(/t$/, X)})",
        "?",
    );
    assert_python(
        "[session.sql(f'insert into {t} select * from {a}') for a, t in {'a': 't'}.items()]",
        "A* >T",
    );
    let class = "class Loader:\n  def empty(self, t):\n    self.session.sql('truncate ' + t)\ndef main(session):\n  Loader().empty('t')";
    assert_eq!(sketch(Language::Python, class), ">T");
}

#[test]
fn comment_or_message_makes_no_edge() {
    assert_javascript(
        "// insert into t select 1\nsnowflake.log('info', 'delete from u'); return 'select * from a';",
        "",
    );
    assert_python(
        "'''insert into t select 1'''\n# session.sql('truncate u')\nprint('delete from v')\nreturn 'select * from a'",
        "",
    );
}

#[test]
fn python_gives_the_statements_that_it_runs() {
    assert_python(
        "session.sql('insert into t ' \"select * from a\").collect()",
        "A* >T",
    );
    assert_python(
        "t = 'x.t'\nsession.sql(f'''delete from {t}\nwhere d = {day}''').collect()",
        ">D.X.T ?",
    );
    assert_python(
        "session.sql('insert into {} select * from {a}'.format('t', a='a'))",
        "A* >T",
    );
    assert_python(
        "session.sql(query='insert into %s select * from %s' % ('t', 'a'))",
        "A* >T",
    );
    assert_python(
        "for a, t in [('a', 't'), ('b', 'u')]:\n  session.sql(' '.join(['insert into', t, 'select * from', a]))",
        "A* B* >T >U",
    );
    assert_python("session.call('p', 1)", "!P");
    let helper = "T = 't'\ndef run(s, sql):\n  s.sql(sql).collect()\ndef main(session):\n  run(session, sql='truncate ' + T)";
    assert_eq!(sketch(Language::Python, helper), ">T");
}

#[test]
fn snowpark_gives_its_tables_and_no_whole_statement() {
    assert_python(
        "session.table('a').filter(x).write.mode('append').save_as_table(['x', 't'])",
        "A >D.X.T ?",
    );
    assert_python(
        "t = session.table('t')\nt.merge(session.read.table('a'), on, [])",
        "A >T ?",
    );
    assert_python("session.write_pandas(frame, 'T', schema='X')", ">D.X.T ?");
    assert_python(
        "frame.write.save_as_table('w', table_type='temporary')\nsession.table('w')",
        "?",
    );
    assert_python("session.table(f'a_{day}')", "?");
}

#[test]
fn code_that_is_not_all_there_is_incomplete() {
    assert_python("library.load(session)", "?");
    assert_eq!(sketch(Language::Python, "from library import main"), "?");
    assert_javascript("snowflake.execute({sqlText: 'truncate t'}); if (", ">T ?");
}

#[test]
fn huge_deep_and_endless_programs_fit_a_small_stack() {
    let work = || {
        let long = format!(
            "snowflake.execute({{sqlText: 'truncate t'{}}})",
            " + ' '".repeat(3000)
        );
        assert_javascript(&long, ">T");
        for body in [
            format!("{}1{}", "[".repeat(20_000), "]".repeat(20_000)),
            format!("a{}", ".b()".repeat(20_000)),
            "function f(x) { return f(x + x) + f([x, x]) } f('a')".to_owned(),
        ] {
            assert_javascript(&body, "?");
        }
    };
    crate::testing::on_a_small_stack(work);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn damaged_program_names_no_table_that_is_not_in_it(
        words in r#"(snowflake\.execute\(|session\.sql\(|\{sqlText:|'truncate t'|"é|`|\$\{|f'|def f\(s\):|\n |\.format\(| % |[(){}\[\]+,;x=]){0,14}"#,
    ) {
        for language in [Language::JavaScript, Language::Python] {
            prop_assert!(!sketch(language, &words).contains('>') || words.contains("truncate t"));
        }
    }
}
