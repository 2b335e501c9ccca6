//! The detection scorecard: the real daemon and a baseline, over HTTP, on a simulated month.
//!
//! `cargo bench --profile dist --bench scorecard -- [SEED] [DAYS]`. Under `cargo test` it plays three crowded hours, and fails if a
//! target is missed. docs/performance.md has the method.

#[allow(dead_code, reason = "the tests use other parts")]
#[path = "../../tests/support/rig.rs"]
mod rig;

mod account;
mod baseline;
mod kinds;
mod score;
mod script;

use frostwatch_sim::Speed;
use jiff::SignedDuration;
use serde_json::Value;

use crate::account::{BASELINE_WAREHOUSE, BUSY_WAREHOUSE};
use crate::baseline::Baseline;
use crate::kinds::{KINDS, Tier};
use crate::rig::{Rig, minutes};
use crate::score::{Alert, Score};
use crate::script::Incident;

/// Not one that anything was tuned on.
const REPORTED_SEED: u64 = 2026;
/// How closely the simulator is asked when an incident became visible.
const PROBES_A_MINUTE: i32 = 12;

#[derive(Clone, Copy)]
struct Game {
    seed: u64,
    length: SignedDuration,
    incidents_at_a_time: usize,
}

struct Played {
    incidents: Vec<Incident>,
    frostwatch: Score,
    baseline: Score,
}

fn alerts(status: &Value) -> Vec<Alert> {
    let alert = |finding: &Value| {
        let text = |key: &str| finding[key].as_str().expect("text").to_owned();
        let (severity, name) = (text("severity"), text("name"));
        let is_sent = finding["cause"].is_null() && severity != "info";
        // `object_missing` is about the account, and is named after what it misses.
        match name.split('.').collect::<Vec<_>>()[..] {
            [_, schema, name] => Alert {
                schema: schema.to_owned(),
                name: name.to_owned(),
                severity,
                is_sent,
            },
            _ => Alert {
                schema: text("schema"),
                name,
                severity,
                is_sent,
            },
        }
    };
    status["findings"]
        .as_array()
        .expect("findings")
        .iter()
        .map(alert)
        .collect()
}

/// The baseline watches the same simulator from a warehouse of its own, unless Frostwatch rides along.
#[tokio::main(flavor = "current_thread")]
async fn play(game: Game, rides: bool) -> Played {
    let start = "2026-03-02T10:07:00Z".parse().expect("a time");
    let mut account = account::build(game.seed, start);
    let script::Script {
        mut incidents,
        restarts,
    } = script::write(
        &mut account,
        game.seed,
        game.length,
        game.incidents_at_a_time,
    );
    let mut rig = Rig::of(account, Speed::Manual).await;
    rig.tables = account::tables();
    rig.account_keys += "channels = true\n";
    if rides {
        rig.account_keys += &format!("ride_along = [\"{BUSY_WAREHOUSE}\"]\n");
    }
    rig.start().await;
    let mut baseline = (!rides).then(|| Baseline::new(&rig.sim.url()));
    let (mut ours, mut theirs) = (Score::default(), Score::default());
    let mut down_until = None;
    for now in (1..=game.length.as_mins()).map(|minute| start + minutes(minute)) {
        if let Some((_, downtime)) = restarts
            .iter()
            .find(|(at, _)| (now - minutes(1)..now).contains(at))
        {
            rig.kill();
            down_until = Some(now + minutes(*downtime));
        }
        for step in (0..PROBES_A_MINUTE).rev() {
            rig.sim
                .advance_to(now - minutes(1) / PROBES_A_MINUTE * step);
            rig.sim
                .with(|account| note_visible(account, &mut incidents));
        }
        if down_until.take_if(|until| *until <= now).is_some() {
            rig.start().await;
        }
        if down_until.is_none() {
            rig.run_for(minutes(0)).await;
            ours.observe(&alerts(&rig.daemon().status().await), &incidents, now);
        }
        if let Some(baseline) = &mut baseline {
            baseline.poll(now).await;
            theirs.observe(&baseline.alerts, &incidents, now);
        }
    }
    rig.assert_no_offences();
    theirs.credits = rig.sim.with(|account| account.credits(BASELINE_WAREHOUSE));
    ours.credits = rig.sim.with(|account| account.monitor_credits()) - theirs.credits;
    Played {
        incidents,
        frostwatch: ours,
        baseline: theirs,
    }
}

fn note_visible(account: &frostwatch_sim::Account, incidents: &mut [Incident]) {
    let now = account.now();
    for incident in incidents
        .iter_mut()
        .filter(|one| one.visible.is_none() && (one.caused..one.mended).contains(&now))
    {
        let shows = (incident.kind.shows)(account, incident.pipeline, incident.caused);
        incident.visible = shows.then(|| now + minutes(incident.kind.wait));
    }
}

fn report(game: Game, dedicated: &Played, riding: &Played) {
    let incidents = &dedicated.incidents;
    let scores = [
        &dedicated.frostwatch,
        &riding.frostwatch,
        &dedicated.baseline,
    ];
    let row = |measure: &str, cell: &dyn Fn(&Score) -> String| {
        println!("| {measure} | {} |", scores.map(cell).join(" | "))
    };
    let heading = |first: &str| {
        println!("\n| {first} | Frostwatch | Riding along | Baseline |\n|---|---|---|---|")
    };
    println!(
        "Seed {}, {} hours, {} incidents",
        game.seed,
        game.length.as_hours(),
        incidents.len()
    );
    heading("Measure");
    row("Incidents found", &|score| {
        format!("{} of {}", score.found(), incidents.len())
    });
    row("False critical alerts", &|score| {
        score.false_count("critical").to_string()
    });
    row("Warnings outside incidents", &|score| {
        score.false_count("warning").to_string()
    });
    row("Objects alerted on an incident", &|score| {
        format!("{:.2}", score.objects_an_incident())
    });
    for (name, tier) in [
        ("SHOW", Tier::Show),
        ("history", Tier::History),
        ("freshness", Tier::Freshness),
    ] {
        row(&format!("p95 delay, {name}"), &|score| {
            format!("{:.1} min", score.p95(incidents, tier))
        });
    }
    row("Credits a day", &|score| {
        format!(
            "{:.3}",
            score.credits * 24.0 / game.length.as_hours() as f64
        )
    });
    heading("Kind: found, longest delay, objects");
    KINDS
        .iter()
        .for_each(|kind| row(kind.name, &|score| score.of_kind(incidents, kind.name)));
    for (name, score) in [("dedicated", scores[0]), ("riding", scores[1])] {
        let mut counts = std::collections::BTreeMap::<_, usize>::new();
        score
            .false_alerts
            .iter()
            .for_each(|(_, alert)| *counts.entry((&alert.name, &alert.severity)).or_default() += 1);
        println!("\nOutside incidents, {name}: {counts:?}");
    }
}

fn missed_targets(game: Game, dedicated: &Played, riding: &Played) -> Vec<&'static str> {
    let (incidents, both) = (
        &dedicated.incidents,
        [&dedicated.frostwatch, &riding.frostwatch],
    );
    let targets = [
        (
            "every incident found",
            both.iter().all(|score| score.found() == incidents.len()),
        ),
        (
            "no false critical alert",
            both.iter().all(|score| score.false_count("critical") == 0),
        ),
        (
            "at most 1.1 objects an incident",
            both.iter().all(|score| score.objects_an_incident() <= 1.1),
        ),
        (
            "2 min where SHOW sees it",
            both.iter()
                .all(|score| score.p95(incidents, Tier::Show) <= 2.0),
        ),
        (
            "16 min where history does",
            both[0].p95(incidents, Tier::History) <= 16.0,
        ),
        (
            "3 min riding along",
            both[1].p95(incidents, Tier::History) <= 3.0,
        ),
        // A crowded few hours may spend a whole day's looks.
        (
            "1/12 of the baseline's credits",
            game.length.as_hours() < 24 || both[0].credits * 12.0 <= dedicated.baseline.credits,
        ),
        (
            "1/100 of them riding along",
            game.length.as_hours() < 24 || both[1].credits * 100.0 <= dedicated.baseline.credits,
        ),
    ];
    targets
        .into_iter()
        .filter(|(_, is_met)| !is_met)
        .map(|(target, _)| target)
        .collect()
}

fn main() {
    let (flags, words): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with('-'));
    let number = |place: usize| {
        words
            .get(place)
            .map(|word| word.parse::<u32>().expect("usage: [SEED] [DAYS]"))
    };
    let game = if flags.iter().any(|flag| flag == "--bench") {
        let length = minutes(i64::from(number(1).unwrap_or(30)) * 24 * 60);
        Game {
            seed: number(0).map_or(REPORTED_SEED, u64::from),
            length,
            incidents_at_a_time: 1,
        }
    } else if words.iter().all(|filter| "scorecard".contains(filter))
        && !flags.iter().any(|flag| flag == "--list")
    {
        Game {
            seed: 1,
            length: minutes(3 * 60),
            incidents_at_a_time: KINDS.len(),
        }
    } else {
        return;
    };
    let riding = std::thread::spawn(move || play(game, true));
    let (dedicated, riding) = (play(game, false), riding.join().expect("no panic"));
    report(game, &dedicated, &riding);
    let missed = missed_targets(game, &dedicated, &riding);
    println!("\nMissed targets: {missed:?}");
    std::process::exit(i32::from(!missed.is_empty()));
}
