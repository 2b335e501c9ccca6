//! The objects that the body of a task or procedure touches.

use std::borrow::Cow;
use std::collections::HashSet;

use super::definition::Routine;
use super::script;
use super::step::{Action, Step};
use frostwatch_base::{ObjectName, without_spare_room};

/// Each list names an object once, in the order of the text. The body's own temporary tables are left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct References {
    /// Without a statement's look at the table that it writes, which brings in no data.
    pub reads: Vec<ObjectName>,
    /// The reads by DML or CREATE TABLE AS, which advance a stream.
    pub consumes: Vec<ObjectName>,
    pub writes: Vec<ObjectName>,
    /// Procedures.
    pub calls: Vec<ObjectName>,
    /// False when some statement could not be parsed, or is not wholly known before it runs.
    pub complete: bool,
    /// Of a procedure with caller's rights. The parts of a name that its caller decides are empty.
    pub depends_on_caller: bool,
}

impl References {
    /// These, which belong to `owner`, and those of every procedure that they lead to, with all names resolved.
    pub fn with_calls<'a>(
        &'a self,
        owner: &ObjectName,
        procedure: impl Fn(&ObjectName) -> Option<&'a Self>,
    ) -> Vec<Cow<'a, Self>> {
        let (mut all, mut homes) = (vec![Cow::Borrowed(self)], vec![owner.clone()]);
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(caller) = all.get(next) {
            for name in caller.calls.clone() {
                let Some(called) = procedure(&name) else {
                    continue;
                };
                let home = if called.depends_on_caller {
                    homes[next].clone()
                } else {
                    name.clone()
                };
                if seen.insert((name, home.clone())) {
                    all.push(called.resolved_in(&home));
                    homes.push(home);
                }
            }
            next += 1;
        }
        all
    }

    fn resolved_in(&self, home: &ObjectName) -> Cow<'_, Self> {
        if !self.depends_on_caller {
            return Cow::Borrowed(self);
        }
        let resolve = |names: &[ObjectName]| {
            let whole = |name: &ObjectName| match name.parts() {
                ["", "", name, _] => home.sibling(name),
                ["", schema, name, _] => ObjectName::new(home.database(), schema, name),
                _ => name.clone(),
            };
            names.iter().map(whole).collect()
        };
        Cow::Owned(Self {
            reads: resolve(&self.reads),
            consumes: resolve(&self.consumes),
            writes: resolve(&self.writes),
            calls: resolve(&self.calls),
            complete: self.complete,
            depends_on_caller: false,
        })
    }
}

/// What the procedure `name` refers to.
pub fn routine_references(routine: &Routine, name: &ObjectName) -> References {
    let undecided = ObjectName::new("", "", "");
    let home = if routine.runs_as_caller {
        &undecided
    } else {
        name
    };
    References {
        depends_on_caller: routine.runs_as_caller,
        ..of_steps(script::routine_steps(routine, home))
    }
}

pub fn references(body: &str, home: &ObjectName) -> References {
    of_steps(script::steps(body, home))
}

fn of_steps(mut steps: Vec<Step>) -> References {
    for Step { reads, writes, .. } in &mut steps {
        reads.retain(|name| !writes.contains(name));
    }
    let temporary: HashSet<_> = steps
        .iter()
        .filter(|step| step.creates_temporary)
        .flat_map(|step| &step.writes)
        .collect();
    let gather = |names_of: fn(&Step) -> &[ObjectName]| {
        let mut seen = temporary.clone();
        without_spare_room(
            steps
                .iter()
                .flat_map(names_of)
                .filter(|name| seen.insert(name))
                .cloned(),
        )
    };
    References {
        reads: gather(|step| &step.reads),
        consumes: gather(|step| if step.consumes() { &step.reads } else { &[] }),
        writes: gather(|step| &step.writes),
        calls: gather(|step| {
            if let Action::Call(name) = &step.action {
                std::slice::from_ref(name)
            } else {
                &[]
            }
        }),
        complete: !steps
            .iter()
            .any(|step| matches!(step.action, Action::Unreadable)),
        depends_on_caller: false,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `READ CONSUMED* >WRITTEN !CALLED`, and `?` at the end when incomplete.
    fn sketch(body: &str) -> String {
        sketch_of(&references(body, &ObjectName::new("D", "S", "TASK")))
    }

    pub fn sketch_of(found: &References) -> String {
        let reads = found.reads.iter().map(|name| {
            format!(
                "{name}{}",
                if found.consumes.contains(name) {
                    "*"
                } else {
                    ""
                }
            )
        });
        let writes = found.writes.iter().map(|name| format!(">{name}"));
        let calls = found.calls.iter().map(|name| format!("!{name}"));
        let words: Vec<_> = reads
            .chain(writes)
            .chain(calls)
            .chain((!found.complete).then(|| "?".into()))
            .collect();
        words.join(" ").replace("D.S.", "")
    }

    fn assert_sketches(cases: &[(&str, &str)]) {
        let found: Vec<_> = cases
            .iter()
            .map(|(body, _)| (*body, sketch(body)))
            .collect();
        let wrong: Vec<_> = found
            .iter()
            .zip(cases)
            .filter(|(found, case)| found.1 != case.1)
            .collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn each_kind_of_statement_has_its_reads_and_writes() {
        assert_sketches(&[
            (
                "select * from a join b using (id) where x in (select x from c)",
                "A B C",
            ),
            (
                "insert overwrite into t (x) select v:a.b[0]::int from a, lateral flatten(input => v) f",
                "A* >T",
            ),
            (
                "merge into t using (select * from a) s on t.id = s.id when matched then delete",
                "A* >T",
            ),
            (
                "merge into t using a on t.id = a.id when matched then update all by name",
                "A* >T",
            ),
            (
                "merge into t using a on t.id = a.id when not matched then insert all by name",
                "A* >T",
            ),
            (
                "insert all into t into u (x) values (x) select x from a",
                "A* >T >U",
            ),
            (
                "insert first when x > 1 then into t else into u select x from a",
                "A* >T >U",
            ),
            (
                "insert into t with c as (select * from a) select * from c",
                "A* >T",
            ),
            ("update t set x = a.x from a where t.id = a.id", "A* >T"),
            (
                "delete from t using a, (select * from b) c where t.id = a.id",
                "A* B* >T",
            ),
            (
                "insert into t select * from a ->> select * from b",
                "A* B >T",
            ),
            (
                "let r resultset := (show tasks ->> select * from $1 join a)",
                "A",
            ),
            ("truncate table if exists t; truncate u", ">T >U"),
            (
                "create or replace transient table t copy grants as (select * from a)",
                "A* >T",
            ),
            (
                "create table n clone a; alter table n swap with t; alter table u add column x int",
                "A >N >T",
            ),
            (
                "copy into t (x) from (select $1 from @db.s.stage/in/) file_format = (type = csv)",
                ">T",
            ),
            (
                "copy into @out/x from (select * from a); copy into 's3://b' from b",
                "A* B*",
            ),
            (
                "insert into t select $1 from @stage/p (file_format => 'f')",
                ">T",
            ),
            (
                "alter dynamic table a, x.b refresh; alter dynamic table c suspend",
                ">A >D.X.B",
            ),
            (
                "call p(1, (select max(x) from a)); call system$wait(1); execute task other",
                "A !P",
            ),
            (
                "select * from a changes(information => default) at(offset => -60)",
                "A",
            ),
            (
                "select 1 from dual, table(generator(rowcount => 1)), (values (1)) v",
                "",
            ),
        ]);
    }

    #[test]
    fn names_resolve_as_in_snowflake() {
        assert_sketches(&[
            (
                r#"select * from x.a, "b""c", raw..c, identifier('y."d"'), table('e')"#,
                r#"D.X.A "b""c" RAW.PUBLIC.C D.Y."d" E"#,
            ),
            (
                "with a as (select * from a), b as (select * from a, c) select * from b, s.b",
                "A C B",
            ),
            (
                "with r as (select 1 from a union all select 1 from r) select * from r",
                "A",
            ),
            (
                "select * from (with a as (select 1) select * from a), a",
                "A",
            ),
            (
                "use schema x; select * from a; use database y; select * from a",
                "D.X.A Y.PUBLIC.A",
            ),
            (
                "\u{feff}select 'from a' -- from b\r\nfrom /* c */ d // , e",
                "D",
            ),
            (
                "create temp table x as select * from a; insert into t select * from x",
                "A* >T",
            ),
        ]);
    }

    #[test]
    fn look_at_its_own_target_is_no_read_but_draining_a_table_is() {
        assert_sketches(&[
            (
                "insert into t select * from a where at > (select max(at) from t)",
                "A* >T",
            ),
            ("insert into t select * from a; truncate a", "A* >T >A"),
        ]);
    }

    #[test]
    fn callers_rights_resolve_names_in_the_callers_schema() {
        let library = |name| ObjectName::new("LIB", "P", name);
        let procedures = [
            (
                "SHARED",
                "delete from t; delete from x.u; delete from a.b.c; call lib.p.nested()",
                true,
            ),
            ("NESTED", "delete from n; call lib.p.shared()", true),
            ("OWNED", "call nested()", false),
        ]
        .map(|(name, body, runs_as_caller)| {
            let routine = Routine {
                body: body.to_owned(),
                runs_as_caller,
                ..Routine::default()
            };
            (library(name), routine_references(&routine, &library(name)))
        });
        let written = |body| {
            let task = ObjectName::new("D", "S", "TASK");
            let own = references(body, &task);
            let all = own.with_calls(&task, |name| {
                procedures
                    .iter()
                    .find(|known| known.0 == *name)
                    .map(|known| &known.1)
            });
            let names = all.iter().flat_map(|references| &references.writes);
            names.map(ToString::to_string).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(written("call lib.p.shared()"), "D.S.T D.X.U A.B.C D.S.N");
        assert_eq!(
            written("call lib.p.owned()"),
            "LIB.P.N LIB.P.T LIB.X.U A.B.C"
        );
    }

    #[test]
    fn scripting_blocks_are_read_through() {
        let body = "DECLARE n INT DEFAULT (SELECT COUNT(*) FROM a); rows CURSOR FOR SELECT * FROM b; oops EXCEPTION (-20001, 'x');
            BEGIN
              LET m := 0; m := (SELECT 1 FROM c); SELECT x, y INTO :n, :m FROM d WHERE z = :n;
              IF (EXISTS (SELECT 1 FROM e)) THEN BEGIN TRANSACTION; INSERT INTO t SELECT CASE WHEN x THEN :m END FROM f; COMMIT;
              ELSEIF (n = 1) THEN RAISE oops; ELSE CALL p(:n) INTO :m; END IF;
              FOR r IN rows DO DELETE FROM u WHERE id = :m; END FOR;
              CASE (n) WHEN 1 THEN NULL; ELSE WHILE (n < 3) LOOP n := n + 1; END LOOP; END CASE;
              REPEAT ASYNC (UPDATE v SET x = 1); UNTIL (n > 1) END REPEAT;
              RETURN 'done';
            EXCEPTION WHEN oops OR STATEMENT_ERROR THEN ROLLBACK; INSERT INTO log VALUES (:SQLERRM);
            END";
        assert_sketches(&[(body, "A B C D E F* >T >U >V >LOG !P")]);
    }

    #[test]
    fn sql_that_is_not_wholly_known_is_incomplete() {
        assert_sketches(&[
            (
                "execute immediate $$ begin insert into t select * from a; end; $$",
                "A* >T",
            ),
            (
                r"execute immediate 'delete from t\nwhere x = ''a'' ' || 'and y = ?' using (y)",
                ">T",
            ),
            (
                "begin truncate t; execute immediate 'delete from ' || :name; end",
                ">T ?",
            ),
            ("insert into t select * from identifier(:name)", ">T ?"),
            ("truncate identifier($name)", "?"),
            ("insert into t selec * frm a; select * from b", "B >T ?"),
            ("select 'open", "?"),
            ("", "?"),
        ]);
    }

    #[test]
    fn built_sql_gives_the_tables_that_stand_in_its_text() {
        assert_sketches(&[
            (
                "declare q varchar; begin q := 'insert into t select ' || 3; execute immediate :q; end",
                ">T",
            ),
            (
                "declare q default 'delete from '; begin q := concat(q, 't'); execute immediate q; end",
                ">T",
            ),
            (
                "let q := 'insert into t select ' || cols || ' from a, b where ' || x; execute immediate q",
                "A B >T ?",
            ),
            (
                "let q := 'truncate t'; if (x) then q := 'truncate u'; end if; execute immediate q",
                ">U >T",
            ),
            (
                "let q := 'truncate t'; if (x) then q := 'truncate u'; else q := 'truncate v'; end if; execute immediate q",
                ">V >U",
            ),
            (
                "let q := 'truncate t'; select text into :q from a; execute immediate q",
                "A ?",
            ),
            (
                "if (x) then q := 'truncate t'; end if; execute immediate q",
                ">T ?",
            ),
            (
                "execute immediate replace('truncate <t>', '<t>', 'u')",
                ">U",
            ),
            (
                "execute immediate 'insert into t_' || day || ' select * from ' || db || '.s.a'",
                "?",
            ),
            ("execute immediate 'call p(''' || x || ''')'", "!P ?"),
            (
                "let r resultset := (execute immediate 'select * from a where x = ''' || x || '''')",
                "A ?",
            ),
            ("let message := 'insert into t failed'; return message", ""),
            ("let name := 'x.t'; truncate identifier(:name)", ">D.X.T"),
            (
                "use schema identifier(:name); truncate t; truncate a.b.c",
                ">A.B.C ?",
            ),
        ]);
    }

    #[test]
    fn statement_that_cannot_be_parsed_still_names_its_tables() {
        assert_sketches(&[
            (
                "insert into t with c (x) as (select extract(day from at) from a) ?? select x is distinct from y
                 from c, b join lateral flatten(v) f join d using (id), f(1) order by x, y",
                "A B D >T ?",
            ),
            ("create temp table w as select ?? ?? from a; delete from t using w", "A >T ?"),
            ("revoke ?? from role r; frobnicate from a", "?"),
        ]);
    }

    #[test]
    fn methods_of_models_are_read() {
        assert_sketches(&[
            (
                "insert into t select db.s.m!predict(url, 1):x, \"m\"!f() from a",
                "A* >T",
            ),
            ("select model(s.m, v1)!predict(x) from a where x != y", "A"),
            (
                "insert into t select * from table(m!forecast(periods => 3)); call m!show_metrics()",
                ">T",
            ),
        ]);
    }

    #[test]
    fn huge_and_deep_input_fits_a_small_stack() {
        let work = || {
            let chain =
                |link: &str, length| format!("select 1 from a where 1{}", link.repeat(length));
            assert_eq!(sketch(&chain("+1", 1900)), "A");
            assert_eq!(sketch(&chain(" union select 1, 2", 3900)), "A");
            assert_eq!(
                sketch(&format!(
                    "select 1 from a where x in (1{})",
                    ", 1".repeat(50_000)
                )),
                "A"
            );
            for link in [
                "+1",
                " or x",
                "::int",
                "[0]",
                " is null",
                " union select 1, 2",
            ] {
                assert_eq!(sketch(&chain(link, 50_000)), "A ?");
            }
            for (start, open, close) in [
                ("select ", "(", ")"),
                ("select ", "f(", ")"),
                ("select ", "not ", ""),
                ("select ", "case when ", " then 1 end"),
                ("select ", "cast(", " as int)"),
                ("select * from ", "(", ")"),
                ("select * from ", "(select * from ", ")"),
                ("", "begin ", "; end"),
                ("", "call p((", "))"),
            ] {
                for depth in [45, 900, 20_000] {
                    let body = format!("{start}{}1 1 1{}", open.repeat(depth), close.repeat(depth));
                    assert!(sketch(&body).ends_with('?'), "{open}");
                }
            }
        };
        crate::testing::on_a_small_stack(work);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_is_consumed_is_read(
            words in "((begin|end|if|then|else|declare|exception|select|from|into|insert|create|table|as|copy|alter|call|a|[();.,@]) ){0,12}",
            noise in crate::testing::noise(),
        ) {
            for body in [words.clone(), words + &noise] {
                let found = references(&body, &ObjectName::new("D", "S", "TASK"));
                prop_assert!(found.consumes.iter().all(|name| found.reads.contains(name)));
            }
        }
    }
}
