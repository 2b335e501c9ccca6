use std::sync::Arc;

use super::Grade::{Fail, Pass, Unknown};
use super::*;
use crate::base::{ObjectName, Span, Time};
use crate::catalog::{Catalog, Stamp, TaskParameters};
use crate::kinds::dynamic_table::model::{DynamicTable, Query, RefreshMode, TargetLag};
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::{Task, TaskCode};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{
    Expect, FreshnessCheck, Header, Kind, Lineage, Listing, Policy, Rule, Snapshot, Text,
    Thresholds,
};
use crate::sql;

const SOUND: &str = "MERGE INTO target t USING (
    SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT' OR NOT METADATA$ISUPDATE
    QUALIFY ROW_NUMBER() OVER (PARTITION BY sku ORDER BY version DESC) = 1) c ON t.sku = c.sku
    WHEN MATCHED AND c.METADATA$ACTION = 'DELETE' THEN DELETE
    WHEN MATCHED AND c.version > t.version THEN UPDATE SET version = c.version
    WHEN NOT MATCHED AND c.METADATA$ACTION = 'INSERT' THEN INSERT (sku, version) VALUES (c.sku, c.version)";
const CARELESS: &str = "MERGE INTO target t USING changes c ON t.sku = c.sku WHEN MATCHED THEN UPDATE SET price = c.price";
const COPY: &str = "INSERT INTO target SELECT sku FROM changes";
const HIDDEN: &str = "CALL hidden()";

fn name(bare: &str) -> ObjectName {
    ObjectName::new("D", "S", bare)
}

fn header(bare: &str) -> Header {
    Header {
        name: name(bare),
        owner: Some("LOADER".into()),
        ..Header::default()
    }
}

#[derive(Default)]
struct World {
    tasks: Vec<Task>,
    tables: Vec<DynamicTable>,
    catalog: Catalog,
    rules: Vec<Rule>,
    is_watched: bool,
    freshness: Vec<FreshnessCheck>,
    source_type: Option<Text>,
}

impl World {
    /// Has the task `T`, which waits for the stream `CHANGES`.
    fn consuming(body: &str) -> Self {
        let mut world = Self::default();
        world.task("T", body);
        world
    }

    fn task(&mut self, bare: &str, body: &str) -> &mut Task {
        let (condition, references) = (
            Some("SYSTEM$STREAM_HAS_DATA('CHANGES')".to_owned()),
            sql::references(body, &name(bare)),
        );
        let code = Arc::new(TaskCode {
            body: body.to_owned(),
            condition,
            waits_for: vec![name("CHANGES")],
            references,
        });
        self.tasks.push(Task {
            header: header(bare),
            suspended: Some(false),
            code,
            ..Task::default()
        });
        self.tasks.last_mut().unwrap()
    }

    /// With no `minutes` it is DOWNSTREAM.
    fn table(&mut self, bare: &str, input: &str, minutes: Option<i64>) -> &mut DynamicTable {
        let inputs = sql::query_inputs(&format!("SELECT * FROM {input}"), &name(bare));
        self.tables.push(DynamicTable {
            header: header(bare),
            target_lag: minutes.map_or(TargetLag::Downstream, |minutes| {
                TargetLag::Fixed(Span::minutes(minutes))
            }),
            query: Arc::new(Query {
                inputs,
                ..Query::default()
            }),
            ..DynamicTable::default()
        });
        self.tables.last_mut().unwrap()
    }

    fn rule(&mut self, bare: &str) -> &mut Rule {
        self.rules.push(Rule {
            pattern: format!("*{bare}"),
            ..Rule::default()
        });
        self.rules.last_mut().unwrap()
    }

    fn outcomes(&self, check: Check) -> Vec<Outcome> {
        let warehouse = |(name, idle): (&str, Option<i64>)| Warehouse {
            header: Header {
                name: ObjectName::in_account(name),
                ..Header::default()
            },
            auto_suspend: idle.map(Span::seconds),
            ..Warehouse::default()
        };
        let stream = Stream {
            header: header("CHANGES"),
            source_type: self.source_type.clone(),
            ..Stream::default()
        };
        let warehouses = [
            ("OWN", Some(60)),
            ("BRISK", Some(300)),
            ("SLOW", Some(301)),
            ("ALWAYS", None),
        ];
        let snapshot = Snapshot::default()
            .with_objects(Listing::whole(vec![stream]))
            .with_objects(Listing::whole(self.tasks.clone()))
            .with_objects(Listing::whole(self.tables.clone()))
            .with_objects(Listing::whole(warehouses.map(warehouse).into()))
            .with_part(self.catalog.definitions());
        let mut all = outcomes(&Subject {
            snapshot: &snapshot,
            lineage: &Lineage::of(&snapshot),
            catalog: &self.catalog,
            policy: &Policy::new(Thresholds::default(), self.rules.clone()).unwrap(),
            warehouse: Some("OWN"),
            reads_history: self.is_watched,
            freshness: &self.freshness,
        });
        all.retain(|outcome| outcome.check == check);
        all
    }

    /// In the order of the objects' kinds and names.
    fn grades(&self, check: Check) -> Vec<Grade> {
        self.outcomes(check)
            .iter()
            .map(|outcome| outcome.grade)
            .collect()
    }
}

#[test]
fn each_check_on_sql_passes_fails_and_admits_what_it_cannot_read() {
    let twice = format!("BEGIN {COPY}; INSERT INTO other SELECT sku FROM changes; END");
    for (check, faulty) in [
        (Check::MergeOnStableKey, COPY),
        (Check::MergeDeduplicates, CARELESS),
        (Check::MergeGuardsOrder, CARELESS),
        (Check::MergeFiltersBeforeImage, CARELESS),
        (Check::StreamReadInTransaction, &twice),
        (Check::StreamTypeFits, COPY),
    ] {
        let grades = [SOUND, faulty, HIDDEN].map(|body| World::consuming(body).grades(check));
        assert_eq!(grades, [[Pass], [Fail], [Unknown]], "{check}");
    }
}

#[test]
fn a_second_consumer_fails_and_a_task_that_only_waits_does_not() {
    for (second, grade) in [(SOUND, Fail), ("SELECT 1", Pass), (HIDDEN, Unknown)] {
        let mut world = World::consuming(SOUND);
        world.task("U", second);
        assert_eq!(world.grades(Check::StreamHasOneConsumer), [grade]);
    }
}

#[test]
fn an_ignored_stream_fails_stream_watched_and_has_no_other_result() {
    assert_eq!(World::default().grades(Check::StreamWatched), [Unknown]);
    let mut world = World::consuming(SOUND);
    assert_eq!(world.grades(Check::StreamWatched), [Pass]);
    world.rule("CHANGES").ignore = Some(true);
    assert_eq!(world.grades(Check::StreamWatched), [Fail]);
    assert_eq!(world.grades(Check::StreamHasOneConsumer), []);
}

#[test]
fn a_consumer_or_its_root_must_wait_for_data() {
    let mut world = World::consuming(SOUND);
    for (bare, body, parents) in [
        ("U", SOUND, vec![name("T")]),
        ("V", SOUND, vec![]),
        ("W", HIDDEN, vec![]),
    ] {
        let task = world.task(bare, body);
        let code = Arc::make_mut(&mut task.code);
        (code.condition, code.waits_for, task.predecessors) = (None, Vec::new(), parents);
    }
    assert_eq!(
        world.grades(Check::TaskWaitsForData),
        [Pass, Pass, Fail, Unknown]
    );
    let fix = world
        .outcomes(Check::TaskWaitsForData)
        .remove(2)
        .fix
        .unwrap();
    assert!(
        fix.contains("ALTER TASK D.S.V MODIFY WHEN SYSTEM$STREAM_HAS_DATA('D.S.CHANGES');"),
        "{fix}"
    );
}

#[test]
fn a_suspended_task_fails_with_its_children_unless_that_is_meant() {
    let mut world = World::default();
    world.task("A", "").suspended = Some(true);
    world.task("B", "").predecessors = vec![name("A")];
    world.task("C", "").suspended = None;
    let by_hand = world.task("D", "");
    (by_hand.suspended, by_hand.code) = (Some(true), Arc::default());
    world.task("E", "");
    assert_eq!(
        world.grades(Check::TaskResumed),
        [Fail, Fail, Unknown, Pass, Pass]
    );
    world.rule("A").expect = Some(Expect::Suspended);
    assert_eq!(
        world.grades(Check::TaskResumed),
        [Pass, Pass, Unknown, Pass, Pass]
    );
}

#[test]
fn a_failure_limit_of_zero_fails() {
    for (limit, grade) in [(Some(0), Fail), (Some(1), Pass), (None, Unknown)] {
        let mut world = World::consuming(SOUND);
        let stamp = Stamp {
            fingerprint: 0,
            read_at: Time::default(),
        };
        world.catalog.schemas.insert(
            name(""),
            Arc::new(TaskParameters {
                stamp,
                failure_limits: [(name("T"), limit)].into(),
            }),
        );
        assert_eq!(world.grades(Check::TaskFailureLimit), [grade]);
    }
}

#[test]
fn auto_fails_and_so_does_its_fall_to_full() {
    use RefreshMode::{Auto, Full, Incremental};
    let mut world = World::default();
    for (bare, asked, used) in [
        ("A", Auto, Incremental),
        ("B", Auto, Full),
        ("C", Full, Full),
        ("D", RefreshMode::Unknown, Full),
    ] {
        let table = world.table(bare, "base", Some(5));
        (table.configured_mode, table.mode) = (asked, used);
    }
    assert_eq!(
        world.grades(Check::RefreshModeExplicit),
        [Fail, Fail, Pass, Unknown]
    );
    assert_eq!(
        world.grades(Check::RefreshModeIntended),
        [Pass, Fail, Pass, Unknown]
    );
}

#[test]
fn an_own_or_inherited_target_must_be_within_max_lag() {
    let mut world = World::default();
    world.table("A", "base", None);
    world.table("B", "a", Some(10));
    assert_eq!(world.grades(Check::TargetLagRequired), [Unknown, Unknown]);
    world.rule("A").max_lag = Some(Span::minutes(9));
    world.rule("B").max_lag = Some(Span::minutes(10));
    assert_eq!(world.grades(Check::TargetLagRequired), [Fail, Pass]);
}

#[test]
fn a_downstream_table_needs_a_consumer_on_its_side_of_a_boundary() {
    for (input, grade) in [
        ("a", Pass),
        ("v", Pass),
        ("DYNAMIC_TABLE_REFRESH_BOUNDARY(a)", Fail),
        ("base", Fail),
        ("((", Unknown),
    ] {
        let mut world = World::default();
        world.catalog.views.insert(
            name("V"),
            vec![sql::Input {
                name: name("A"),
                inside_boundary: false,
            }],
        );
        world.table("A", "base", None);
        world.table("B", input, Some(5));
        assert_eq!(
            world.grades(Check::DownstreamHasConsumer),
            [grade],
            "{input}"
        );
    }
}

#[test]
fn a_table_in_a_chain_need_not_be_fresher_than_its_consumers() {
    for (own, consumer, grade) in [
        (Some(1), Some(5), Fail),
        (Some(5), Some(5), Pass),
        (None, Some(5), Pass),
        (Some(1), None, Unknown),
    ] {
        let mut world = World::default();
        world.table("A", "base", own);
        world.table("B", "a", consumer);
        assert_eq!(world.grades(Check::IntermediateIsDownstream), [grade]);
    }
}

#[test]
fn the_sixth_table_of_a_chain_fails() {
    let mut world = World::default();
    (1..=6)
        .for_each(|step| _ = world.table(&format!("T{step}"), &format!("t{}", step - 1), Some(5)));
    world.table("U", "((", Some(5));
    world.table("V", "u", Some(5));
    assert_eq!(
        world.grades(Check::ChainDepth),
        [Pass, Pass, Pass, Pass, Pass, Fail, Unknown, Unknown]
    );
}

#[test]
fn an_administrator_must_not_own_a_pipeline() {
    let mut world = World::default();
    world.task("A", "").header.owner = Some("SYSADMIN".into());
    world.task("B", "").header.owner = None;
    assert_eq!(
        world.grades(Check::DedicatedIdentity),
        [Pass, Fail, Unknown]
    );
}

#[test]
fn fixes_neither_cut_a_graph_nor_skip_its_children() {
    let mut world = World::consuming(SOUND);
    let root = world.task("ROOT", SOUND);
    (root.header.owner, Arc::make_mut(&mut root.code).waits_for) =
        (Some("SYSADMIN".into()), Vec::new());
    world.task("CHILD", "").predecessors = vec![name("ROOT")];
    let fix = |check| {
        world
            .outcomes(check)
            .into_iter()
            .find_map(|outcome| outcome.fix)
            .unwrap()
    };
    assert!(
        fix(Check::DedicatedIdentity).contains("GRANT OWNERSHIP ON ALL TASKS IN SCHEMA D.S TO")
    );
    assert!(!fix(Check::TaskWaitsForData).contains("ALTER"));
}

#[test]
fn a_warehouse_must_be_another_than_the_monitors_and_suspend_soon() {
    for (warehouse, grade) in [
        ("OWN", Fail),
        ("BRISK", Pass),
        ("SLOW", Fail),
        ("ALWAYS", Fail),
        ("HIDDEN", Unknown),
    ] {
        let mut world = World::default();
        world.task("A", "").warehouse = Some(warehouse.into());
        world.task("SERVERLESS", "");
        world.table("B", "base", None).warehouse = Some(warehouse.into());
        assert_eq!(
            world.grades(Check::DedicatedWarehouse),
            [grade, Pass, grade]
        );
    }
}

#[test]
fn the_account_must_be_watched_or_the_check_waived() {
    for check in [Check::DriftWatched, Check::FreshnessWatched] {
        assert_eq!(
            World {
                is_watched: true,
                freshness: vec![FreshnessCheck::default()],
                ..World::default()
            }
            .grades(check),
            [Pass]
        );
        let mut world = World::default();
        assert_eq!(world.grades(check), [Fail]);
        let rule = world.rule("");
        (rule.kind, rule.waived) = (
            Some(Kind::ACCOUNT),
            [(check.to_string(), "A sandbox".to_owned())].into(),
        );
        let outcome = world.outcomes(check).remove(0);
        assert_eq!(
            (outcome.grade, outcome.waived.as_deref()),
            (Pass, Some("A sandbox"))
        );
    }
}

#[test]
fn the_manual_lists_every_check() {
    let manual = include_str!("../../../docs/audit.md");
    assert!(
        Check::ALL
            .iter()
            .all(|check| manual.contains(&format!("| `{check}` |")))
    );
}

#[test]
fn a_stream_that_cannot_be_append_only_is_not_asked_to_be() {
    for (source_type, grade) in [("Table", Fail), ("Stage", Pass), ("Dynamic Table", Pass)] {
        let mut world = World::consuming(COPY);
        world.source_type = Some(source_type.into());
        assert_eq!(
            world.grades(Check::StreamTypeFits),
            [grade],
            "{source_type}"
        );
    }
}

#[test]
fn waiting_for_a_stream_that_nothing_consumes_fails() {
    let mut world = World::consuming("INSERT INTO target SELECT * FROM base");
    assert_eq!(world.grades(Check::TaskWaitsForData), [Fail]);
    world.catalog.unreadable_views.insert(name("BASE"));
    assert_eq!(world.grades(Check::TaskWaitsForData), [Unknown]);
    for (child, grades) in [(SOUND, [Pass].as_slice()), (HIDDEN, &[Unknown, Unknown])] {
        let mut world = World::consuming("SELECT 1");
        let task = world.task("U", child);
        task.predecessors = vec![name("T")];
        Arc::make_mut(&mut task.code).waits_for.clear();
        assert_eq!(world.grades(Check::TaskWaitsForData), grades);
    }
}

#[test]
fn downstream_is_not_advised_against_a_stated_limit() {
    let chain = || {
        let mut world = World::default();
        world.table("A", "base", None);
        world.table("B", "a", Some(10));
        world.table("C", "b", Some(120));
        world
    };
    let of_b = |world: &World| world.grades(Check::IntermediateIsDownstream)[1];
    for (table, hours, grade) in [
        ("B", 1, Pass),
        ("A", 2, Pass),
        ("B", 3, Fail),
        ("BASE", 1, Fail),
    ] {
        let mut world = chain();
        world.freshness.push(FreshnessCheck {
            table: name(table),
            warn_after: Some(Span::hours(hours)),
            ..FreshnessCheck::default()
        });
        assert_eq!(of_b(&world), grade, "{table} {hours}");
    }
    for (minutes, grade) in [(119, Pass), (120, Fail)] {
        let mut world = chain();
        world.rule("B").max_lag = Some(Span::minutes(minutes));
        assert_eq!(of_b(&world), grade, "{minutes}");
    }
}
