use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::catalog::{Catalog, ChangedSchemas, Pass};
use frostwatch_core::catalog::{read_changes, read_definitions, read_task_parameters};
use frostwatch_core::kinds::stream::model::Stream;
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::model::AccountSettings;
use frostwatch_core::model::{Definitions, Lineage, Object, ObjectId, Policy, Snapshot};
use frostwatch_core::query::Source;
use frostwatch_core::query::Splits;
use frostwatch_core::watch::{Listed, Poll};
use frostwatch_sim::{self as sim, Account, MONITOR_WAREHOUSE, Options, Simulator, Speed};
use jiff::SignedDuration;
use proptest::prelude::*;

use crate::clock::Clock;
use crate::config::Config;
use crate::snowflake::Client;

const LATE: SignedDuration = SignedDuration::from_hours(3);

struct Bench {
    sim: Simulator,
    client: Client,
    source: Source,
    snapshot: Snapshot,
    changes: ChangedSchemas,
}

impl Bench {
    /// Schemas `D.S0` and so on, each with tasks `T0` and so on. `T0` calls the procedure `P`.
    async fn new(schemas: usize, tasks: usize) -> Self {
        let mut account = Account::new(1, "2026-03-02T00:00:00Z".parse().unwrap());
        for (schema, task) in
            (0..schemas).flat_map(|schema| (0..tasks).map(move |task| (schema, task)))
        {
            let spec = sim::Task::new(&format!("D.S{schema}.T{task}"))
                .body("DELETE FROM old")
                .never_resumed();
            account.add_task(if task == 0 { spec.calls("P") } else { spec });
        }
        account
            .add_table(sim::Table::new("D.V.BASE"))
            .add_view("D.V.TOP", "D.V.BASE")
            .add_view("D.V.IDLE", "D.V.BASE");
        let sim = Simulator::start(
            account,
            Options {
                speed: Speed::Manual,
                ..Options::default()
            },
        )
        .await
        .unwrap();
        let config = format!(
            "[accounts.a]\naccount = '{}'\nuser = '{}'\nurl = '{}'\nauthenticator = 'oauth'\ntoken = 'any'",
            sim::ACCOUNT,
            sim::USER,
            sim.url()
        );
        let client = Client::new(
            &Config::from_toml(&config).unwrap().accounts[0].connection,
            Clock::System,
        )
        .unwrap();
        let source = Source::new(Box::new(client.clone()), Vec::new(), "SNOWFLAKE".to_owned());
        Self {
            sim,
            client,
            source,
            snapshot: Snapshot::default(),
            changes: ChangedSchemas::default(),
        }
    }

    fn wait(&self, length: SignedDuration) {
        self.sim.advance_to(self.sim.now() + length);
    }

    async fn ask_account_usage(&mut self) {
        self.changes = read_changes(
            &self.source,
            MONITOR_WAREHOUSE,
            self.changes.clone(),
            self.sim.now().into(),
        )
        .await;
    }

    async fn list<T: Listed>(&mut self) {
        let (account, lineage) = (&AccountSettings::default(), &Lineage::default());
        let poll = Poll {
            source: &self.source,
            account,
            snapshot: &self.snapshot,
            lineage,
        };
        let listing = T::list(&poll, &mut Splits::default()).await.value;
        self.snapshot.set_objects(listing);
    }

    /// Gives how many statements the pass sent.
    async fn pass(
        &mut self,
        catalog: &mut Catalog,
        progress: impl FnMut(&Catalog, usize, usize),
    ) -> u64 {
        self.list::<Task>().await;
        let before = self.client.statements_sent();
        let (source, snapshot, changes, policy) = (
            &self.source,
            &self.snapshot,
            &self.changes,
            &Policy::default(),
        );
        let pass = Pass {
            source,

            snapshot,
            policy,
            changes,
            statements_a_second: u32::MAX,
        };
        read_definitions(&pass, catalog, [ObjectName::new("D", "V", "TOP")].into())
            .await
            .unwrap();
        read_task_parameters(&pass, catalog, progress)
            .await
            .unwrap();
        self.client.statements_sent() - before
    }

    async fn refresh(&mut self, catalog: &mut Catalog) -> u64 {
        self.pass(catalog, |_, _, _| {}).await
    }
}

fn contents(catalog: &Catalog) -> impl PartialEq + std::fmt::Debug {
    let limits = catalog
        .schemas
        .values()
        .flat_map(|schema| &schema.failure_limits);
    let bodies = catalog.procedures.values().map(|procedure| &procedure.body);
    (
        Vec::from_iter(limits),
        Vec::from_iter(bodies),
        catalog.definitions(),
    )
}

#[tokio::test]
async fn one_changed_schema_of_200_costs_at_most_2_percent_of_a_full_pass() {
    let (mut bench, mut catalog) = (Bench::new(200, 5).await, Catalog::default());
    let full = bench.refresh(&mut catalog).await;
    bench.wait(SignedDuration::from_hours(1));
    bench.sim.with(|account| {
        _ = account.add_task(sim::Task::new("D.S7.T1").failure_limit(0).never_resumed())
    });
    let incremental = bench.refresh(&mut catalog).await;
    assert_eq!(
        catalog.failure_limit(&ObjectName::new("D", "S7", "T1")),
        Some(0)
    );
    assert_eq!((full, incremental), (1202, 8));
}

#[tokio::test]
async fn runs_change_nothing_and_a_day_brings_a_full_pass() {
    let (mut bench, mut catalog) = (Bench::new(2, 2).await, Catalog::default());
    bench
        .sim
        .with(|account| _ = account.add_task(sim::Task::new("D.S0.BUSY").schedule("30 MINUTE")));
    let full = bench.refresh(&mut catalog).await;
    bench.wait(SignedDuration::from_hours(23));
    assert_eq!(
        bench.refresh(&mut catalog).await,
        2,
        "only procedures and views are listed"
    );
    bench.wait(SignedDuration::from_hours(1));
    assert_eq!(bench.refresh(&mut catalog).await, full);
}

#[tokio::test]
async fn a_pass_goes_on_from_a_checkpoint_inside_a_schema() {
    let (mut bench, mut whole, mut stored) =
        (Bench::new(2, 20).await, Catalog::default(), String::new());
    let checkpoint = |catalog: &Catalog, done, _| {
        if done == 28 {
            stored = serde_json::to_string(catalog).unwrap();
        }
    };
    bench.pass(&mut whole, checkpoint).await;
    let mut resumed = serde_json::from_str(&stored).unwrap();
    assert_eq!(bench.refresh(&mut resumed).await, 2 + 12);
    assert_eq!(contents(&resumed), contents(&whole));
}

#[tokio::test]
async fn only_what_pipelines_reach_is_kept() {
    let (mut bench, mut catalog) = (Bench::new(1, 1).await, Catalog::default());
    bench.sim.with(|account| {
        account.set_procedure("D.S0.P", "BEGIN CALL D.LIB.INNER_ONE('x'); END", LATE);
        account.set_procedure("D.LIB.INNER_ONE", "BEGIN CALL D.S0.P('x'); END", LATE);
        account.set_procedure("D.LIB.UNUSED", "BEGIN RETURN 1; END", LATE);
    });
    bench.refresh(&mut catalog).await;
    let Definitions { procedures, views } = catalog.definitions();
    let names: Vec<_> = procedures
        .keys()
        .chain(views.keys())
        .map(ObjectName::name)
        .collect();
    assert_eq!(names, ["INNER_ONE", "P", "TOP"]);
}

#[tokio::test]
async fn views_that_a_callers_procedure_reads_are_followed_to_a_stream() {
    let (mut bench, mut catalog) = (Bench::new(1, 1).await, Catalog::default());
    bench.sim.with(|account| {
        account.set_procedure("D.S0.P", "BEGIN CALL D.LIB.COPY_ALL('x'); END", LATE);
        account.set_procedure(
            "D.LIB.COPY_ALL",
            "INSERT INTO t SELECT * FROM fresh, odd",
            LATE,
        );
        account.give_callers_rights("D.LIB.COPY_ALL");
        for (view, query) in [
            ("D.S0.FRESH", "SELECT * FROM v.changes"),
            ("D.S0.ODD", "SELECT FROM FROM"),
        ] {
            account
                .add_view(view, "D.V.BASE")
                .set_view_query(view, query);
        }
        account.add_stream(sim::Stream::new("D.V.CHANGES", "D.V.BASE"));
    });
    bench.list::<Stream>().await;
    bench.refresh(&mut catalog).await;
    let name = |bare| ObjectName::new("D", "S0", bare);
    assert_eq!(Vec::from_iter(catalog.view_texts.keys()), [&name("FRESH")]);
    assert_eq!(catalog.unreadable_views, [name("ODD")].into());

    bench.snapshot.set_part(catalog.definitions());
    let lineage = Lineage::of(&bench.snapshot);
    let inputs = lineage.inputs(&ObjectId::new(Task::KIND, &name("T0")));
    let inputs: Vec<_> = inputs.map(|id| id.name.to_string()).collect();
    assert_eq!(inputs, ["D.S0.FRESH", "D.V.CHANGES", "D.S0.ODD"]);
}

#[tokio::test]
async fn what_is_refused_is_unknown_and_account_usage_rests_for_a_day() {
    let (mut bench, mut catalog) = (Bench::new(1, 1).await, Catalog::default());
    bench.sim.faults(|faults| {
        faults
            .refuse("GET_DDL")
            .refuse("SHOW PARAMETERS")
            .refuse("SHOW VIEWS")
    });
    bench.refresh(&mut catalog).await;
    assert_eq!(
        catalog.failure_limit(&ObjectName::new("D", "S0", "T0")),
        None
    );
    assert_eq!(catalog.definitions(), Definitions::default());
    bench.ask_account_usage().await;
    let may_ask_after = |hours| {
        bench
            .changes
            .may_ask(Time::from(bench.sim.now()) + Span::hours(hours), Span::HOUR)
    };
    assert_eq!([may_ask_after(23), may_ask_after(24)], [false, true]);
}

fn change(account: &mut Account, (what, schema, task, value, is_late): (u8, u8, u8, u32, bool)) {
    let (schema, latency) = (
        format!("D.S{schema}"),
        if is_late { LATE } else { SignedDuration::ZERO },
    );
    let task = format!("{schema}.T{task}");
    let exists = account.names(sim::Kind::Task).contains(&task);
    let body = format!(
        "BEGIN DELETE FROM t{value}; CALL D.S{}.P('x'); END",
        value % 3
    );
    match what {
        0 => account.add_task(
            sim::Task::new(&task)
                .body("CALL P('x')")
                .failure_limit(value)
                .never_resumed(),
        ),
        1 if exists => account.drop(&task),
        2 => account.set_failure_limit(&task, value, latency),
        3 => account.set_failure_limit(&schema, value, latency),
        4 => account.set_failure_limit("D", value, latency),
        5 => account
            .add_table(sim::Table::new(&format!("D.V.T{value}")))
            .add_view("D.V.TOP", &format!("D.V.T{value}")),
        _ => account.set_procedure(&format!("{schema}.P"), &body, latency),
    };
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..crate::testing::seeded() })]

    /// It ends within a day, so no full pass comes to its help.
    #[test]
    fn after_any_changes_it_equals_a_full_pass(
        steps in prop::collection::vec(((0..7u8, 0..3u8, 0..3u8, 0..5u32, any::<bool>()), 1..90i64, any::<bool>()), 1..12),
    ) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let (mut bench, mut kept, mut fresh) = (Bench::new(3, 2).await, Catalog::default(), Catalog::default());
            bench.sim.with(|account| _ = account.grant_account_usage());
            bench.refresh(&mut kept).await;
            let first_pass = kept.full_pass_from;
            for (step, minutes, is_polled) in steps {
                bench.wait(SignedDuration::from_mins(minutes));
                bench.sim.with(|account| change(account, step));
                if is_polled {
                    bench.ask_account_usage().await;
                    bench.refresh(&mut kept).await;
                }
            }
            bench.wait(LATE);
            bench.ask_account_usage().await;
            bench.refresh(&mut kept).await;
            bench.refresh(&mut fresh).await;
            assert_eq!(kept.full_pass_from, first_pass);
            assert_eq!(contents(&kept), contents(&fresh));
        });
    }
}
