//! How early the real daemon tells that a nightly graph will miss its deadline, and how often it is wrong.
//!
//! `cargo bench --bench deadlines -- [SEED] [GRAPHS]`. docs/performance.md has the method.

#[allow(dead_code, reason = "the tests use other parts")]
#[path = "../../tests/support/rig.rs"]
mod rig;

mod graph;
mod night;
mod report;
mod truth;

use std::collections::BTreeMap;

use frostwatch_sim::{Account, Speed};
use jiff::Timestamp;

use crate::graph::{Graph, NIGHT};
use crate::report::Night;
use crate::rig::{Rig, minutes};
use crate::truth::Runs;

/// Not one that anything was tuned on.
const REPORTED_SEED: u64 = 2029;
const GRAPHS: u64 = 1500;
/// As many as Snowflake's history holds.
const EARLIER_NIGHTS: i64 = 7;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let words = std::env::args().skip(1).filter(|it| !it.starts_with('-'));
    let mut numbers = words.map(|word| word.parse().expect("usage: [SEED] [GRAPHS]"));
    let seed = numbers.next().unwrap_or(REPORTED_SEED);
    let count = numbers.next().unwrap_or(GRAPHS) as usize;

    let midnight: Timestamp = "2026-03-10T00:00:00Z".parse().expect("a time");
    let days_before = |days: i64| midnight - minutes(days * 24 * 60);
    let mut random = fastrand::Rng::with_seed(seed);
    let graphs = Vec::from_iter((0..count).map(|number| Graph::new(number, &mut random)));
    let mut account = Account::new(seed, days_before(EARLIER_NIGHTS));
    let mut troubles = Vec::new();
    for graph in &graphs {
        graph.add_to(&mut account);
        for days in 1..=EARLIER_NIGHTS {
            night::plan(&mut account, graph, days_before(days), &mut random);
        }
        troubles.push(night::plan(&mut account, graph, midnight, &mut random));
    }
    account.advance_to(midnight - minutes(5));

    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = graphs.iter().map(Graph::check).collect();
    let warned = first_warnings(&mut rig, midnight + NIGHT).await;
    let runs = rig.sim.with(|account| account.task_runs(midnight));
    let runs = Runs::from_iter(runs.into_iter().map(|run| (run.task.clone(), run)));
    let night = |(graph, trouble): (&Graph, _)| Night {
        shape: graph.shape,
        trouble,
        outcome: truth::outcome(graph, &runs, midnight),
        notice: warned
            .get(&graph.schema)
            .map(|at| (midnight + graph.due).duration_since(*at)),
    };
    println!("Seed {seed}, one night of each of {count} graphs\n");
    report::print(&Vec::from_iter(graphs.iter().zip(troubles).map(night)));
}

/// When each schema first had a `deadline_at_risk` above `info`.
async fn first_warnings(rig: &mut Rig, end: Timestamp) -> BTreeMap<String, Timestamp> {
    let mut warned = BTreeMap::new();
    rig.start().await;
    while rig.sim.now() < end {
        rig.run_for(minutes(1)).await;
        let status = rig.daemon().status().await;
        for finding in status["findings"].as_array().expect("findings") {
            if finding["signal"] == "deadline_at_risk" && finding["severity"] != "info" {
                let schema = finding["schema"].as_str().expect("a schema");
                warned.entry(schema.to_owned()).or_insert(rig.sim.now());
            }
        }
    }
    rig.assert_no_offences();
    warned
}
