//! What the learning finds in tables that stop, thin out or lose rows, beside Elementary's method.

mod elementary;
mod learned;
mod recorded;
mod score;
mod trial;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use self::score::Score;
use self::trial::Trial;

#[derive(Parser)]
struct Arguments {
    /// The seed of the simulator's feeds
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Healthy tables of each shape
    #[arg(long, default_value_t = 100)]
    each: usize,
    /// A folder with series from the Numenta Anomaly Benchmark, to use in place of the simulator's feeds
    #[arg(long, value_name = "FOLDER")]
    nab: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    match arguments.nab {
        Some(folder) => compare(recorded::trials(&folder)?.into_iter()),
        None => compare(trial::simulated(arguments.seed, arguments.each)),
    }
    Ok(())
}

fn compare(trials: impl Iterator<Item = Trial>) {
    let [mut own, mut defaults, mut tuned] = <[Score; 3]>::default();
    let mut by_feed = BTreeMap::<String, Score>::new();
    for trial in trials {
        let warnings = learned::warnings(&trial);
        own.add(&trial, &warnings, &warnings);
        by_feed
            .entry(trial.name.clone())
            .or_default()
            .add(&trial, &warnings, &warnings);
        for (score, settings) in [
            (&mut defaults, elementary::DEFAULTS),
            (&mut tuned, elementary::TUNED),
        ] {
            let runs = elementary::run(&trial, settings);
            score.add(&trial, &runs.began_to_fail, &runs.anomalies);
        }
    }
    println!("| Method | {}", Score::HEADING);
    println!("| Frostwatch | {}", own.row());
    println!("| Elementary, defaults | {}", defaults.row());
    println!("| Elementary, tuned | {}", tuned.row());
    println!("\n| Frostwatch, by feed | {}", Score::HEADING);
    for (name, score) in by_feed {
        println!("| {name} | {}", score.row());
    }
}
