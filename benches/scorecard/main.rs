//! The scorecard: what people are sent over a simulated month, by the real daemon.
//!
//! `cargo bench --bench scorecard -- [SEED] [DAYS] [--log]`. Under `cargo test` it plays half a day,
//! and fails if a target is missed. docs/performance.md has the method.

#[allow(dead_code, reason = "the tests use other parts")]
#[path = "../../tests/support/rig.rs"]
mod rig;

mod account;
mod faults;
mod human;
mod pager;
mod replica;
mod report;
mod score;
mod script;

use crate::report::Figures;
use crate::rig::minutes;
use crate::score::Score;

/// Not one that anything was tuned on.
const REPORTED_SEED: u64 = 2030;
/// After that the first is alone, so its restarts are not covered by another.
const HOURS_OF_TWO_REPLICAS: i64 = 7 * 24;

fn main() {
    let (flags, words): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with('-'));
    let number = |place: usize| {
        words
            .get(place)
            .map(|word| word.parse::<u32>().expect("usage: [SEED] [DAYS]"))
    };
    let (seed, hours) = if flags.iter().any(|flag| flag == "--bench") {
        (
            number(0).map_or(REPORTED_SEED, u64::from),
            i64::from(number(1).unwrap_or(30)) * 24,
        )
    } else if words.iter().all(|filter| "scorecard".contains(filter))
        && !flags.iter().any(|flag| flag == "--list")
    {
        (1, 12)
    } else {
        return;
    };
    let lengths = [hours, hours.min(HOURS_OF_TWO_REPLICAS)];
    let threads = [0, 1].map(|replica| {
        std::thread::spawn(move || {
            replica::play(seed, minutes(lengths[replica] * 60), replica as u64)
        })
    });
    let replicas = threads.map(|thread| thread.join().expect("no panic"));
    let sent = pager::notifications(&replicas);
    let score = Score::of(&sent, &replicas);
    let incidents = &replicas[0].incidents;
    println!(
        "Seed {seed}, {hours} hours, {:.2} credits a day for each replica",
        replicas[0].credits * 24.0 / hours as f64
    );
    if flags.iter().any(|flag| flag == "--log") {
        report::print_log(incidents, &sent);
    }
    report::print(incidents, &score);
    report::print_needless(&score, replicas[0].start, hours);
    let rows = Figures::of(&score, incidents).rows();
    let missed = Vec::from_iter(
        rows.iter()
            .filter(|(.., is_met)| !is_met)
            .map(|(measure, ..)| measure),
    );
    println!("\nMissed targets: {missed:?}");
    std::process::exit(i32::from(!missed.is_empty()));
}
