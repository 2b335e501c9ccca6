//! How soon the real daemon finds a failed run, and for how many credits, by the signs that the account gives.
//!
//! `cargo bench --bench delays -- [SEED] [DAYS] [ROW]`. All figures are in simulated time, so the
//! build does not matter. docs/performance.md has the method.

#[allow(dead_code, reason = "the tests use other parts")]
#[path = "../../tests/support/rig.rs"]
mod rig;

mod account;

use frostwatch_sim::Speed;
use jiff::Timestamp;

use crate::account::{Failure, Signs, Sort};
use crate::rig::{Rig, minutes, series_in};

/// Not one that anything was tuned on.
const REPORTED_SEED: u64 = 2031;
const DAY: i64 = 24 * 60;
/// The signs earn their trust in this time, and its failures and credits are not counted.
const WARM_UP_DAYS: i64 = 1;
const ROWS: [(&str, Signs); 5] = [
    ("effects", Signs::Effects),
    ("events", Signs::EventTable),
    ("both", Signs::Both),
    ("logs", Signs::EffectsAndLogs),
    ("neither", Signs::Neither),
];

struct Measured {
    /// For each failure, the minutes until it had a finding. `None` if it never had one.
    delays: Vec<(Sort, Option<f64>)>,
    credits: f64,
    statements: u64,
    early_reads: f64,
    empty_reads: f64,
}

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let number = |place: usize| {
        let word = words.get(place)?;
        Some(word.parse::<u32>().expect("usage: [SEED] [DAYS] [ROW]"))
    };
    let seed = number(0).map_or(REPORTED_SEED, u64::from);
    let days = i64::from(number(1).unwrap_or(7));
    println!("Seed {seed}, {days} days. Delays are in minutes, and the rest is for one day.\n");
    println!(
        "| Signs | Objects | Failures | With no finding | Median | 95th percentile | Credits | Early reads | Empty ones | Statements |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (name, signs) in ROWS {
        if words.get(2).is_none_or(|only| only == name) {
            report(name, signs, &play(seed, signs, days), days as f64);
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn play(seed: u64, signs: Signs, days: i64) -> Measured {
    let start: Timestamp = "2026-03-02T10:07:00Z".parse().expect("a time");
    let counted_from = start + minutes(WARM_UP_DAYS * DAY);
    let end = counted_from + minutes(days * DAY);
    let mut account = account::build(seed, signs, start, end);
    let mut failures = account::plan_failures(&mut account, seed, start, WARM_UP_DAYS + days);
    failures.retain(|failure| failure.from >= counted_from);
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.start().await;
    rig.run_for(minutes(WARM_UP_DAYS * DAY)).await;
    let before = totals(&rig).await;

    let mut found_at: Vec<Option<Timestamp>> = vec![None; failures.len()];
    let failed_at = |failure: &Failure| {
        (rig.sim).with(|account| account.first_failure(&failure.name, failure.from))
    };
    while rig.sim.now() < end {
        rig.run_for(minutes(1)).await;
        let now = rig.sim.now();
        // A finding that comes hours later is of another failure.
        let is_awaited = |it: &Failure| failed_at(it).is_some_and(|at| now < at + minutes(120));
        for (failure, found_at) in failures.iter().zip(&mut found_at) {
            if found_at.is_none() && is_awaited(failure) && has_finding(&rig, failure).await {
                *found_at = Some(now);
            }
        }
    }
    rig.assert_no_offences();
    let delays = failures
        .iter()
        .zip(found_at)
        .filter_map(|(failure, found)| {
            let failed_at = failed_at(failure).filter(|at| *at + minutes(30) < end)?;
            let delay = found.map(|at| at.duration_since(failed_at).as_secs_f64() / 60.0);
            Some((failure.sort, delay))
        });
    let after = totals(&rig).await;
    Measured {
        delays: delays.collect(),
        credits: after.credits - before.credits,
        statements: after.statements - before.statements,
        early_reads: after.early_reads - before.early_reads,
        empty_reads: after.empty_reads - before.empty_reads,
    }
}

async fn totals(rig: &Rig) -> Measured {
    Measured {
        delays: Vec::new(),
        credits: rig.sim.with(|account| account.monitor_credits()),
        statements: rig.sim.with(|account| account.traffic().total()),
        early_reads: rig.daemon().sum("frostwatch_early_reads_total").await,
        empty_reads: rig.daemon().sum("frostwatch_empty_early_reads_total").await,
    }
}

async fn has_finding(rig: &Rig, failure: &Failure) -> bool {
    let metrics = rig.daemon().get("/metrics").await;
    let mut findings = series_in(&metrics, "frostwatch_finding").into_iter();
    findings.any(|(labels, _)| {
        failure.name == format!("D.S.{}", labels["name"]) && labels["signal"].ends_with("_failing")
    })
}

fn report(name: &str, signs: Signs, measured: &Measured, days: f64) {
    let delays_of = |is_counted: &dyn Fn(Sort) -> bool| {
        let counted = measured.delays.iter().filter(|(sort, _)| is_counted(*sort));
        let mut delays = Vec::from_iter(counted.clone().filter_map(|(_, delay)| *delay));
        delays.sort_by(f64::total_cmp);
        let percentile = |share: f64| {
            let rank = (share * delays.len() as f64).ceil() as usize;
            delays.get(rank.max(1) - 1).copied().unwrap_or(f64::NAN)
        };
        let (failures, median, slow) = (counted.count(), percentile(0.5), percentile(0.95));
        let unseen = failures - delays.len();
        format!("{failures} | {unseen} | {median:.1} | {slow:.1}")
    };
    println!(
        "| {name} | All | {} | {:.2} | {:.1} | {:.1} | {:.0} |",
        delays_of(&|_| true),
        measured.credits / days,
        measured.early_reads / days,
        measured.empty_reads / days,
        measured.statements as f64 / days,
    );
    if matches!(signs, Signs::Effects | Signs::EffectsAndLogs) {
        let delays = delays_of(&Sort::has_usual_effect);
        println!("| {name} | With a usual effect | {delays} | | | | |");
    }
    if signs == Signs::Effects {
        for sort in Sort::ALL {
            let delays = delays_of(&|other| other == sort);
            println!("| {name} | {sort:?} | {delays} | | | | |");
        }
    }
}
