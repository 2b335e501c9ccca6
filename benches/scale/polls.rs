//! What polls cost in CPU and memory, and how that grows.

use std::time::Duration;

use crate::answers;
use crate::fleet::Fleet;
use crate::rig::minutes;
use crate::scrapes::{Encoding, page};
use crate::table::{Table, Target, millis, percentile, rounded, seconds, times};

const STATE_POLLS: usize = 11;
const HISTORY_POLLS: usize = 3;

pub struct Cost {
    objects: usize,
    state: Duration,
    history: Duration,
    megabytes: f64,
}

pub async fn measure(fleet: &Fleet, table: &mut Table) -> Cost {
    let (objects, sim, address) = (fleet.objects, &fleet.rig.sim, fleet.rig.daemon().address);
    let (mut states, mut histories, mut parses, mut bytes) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    let read_at = loop {
        let poll = fleet.poll().await;
        page(address, Encoding::Gzipped);
        if poll.read_history() && states.len() == STATE_POLLS {
            histories.push(poll.cpu);
            if histories.len() == HISTORY_POLLS {
                break poll.at;
            }
        } else if poll.is_state_alone() && states.len() < STATE_POLLS {
            let answers = answers::fetch(&sim.url(), &poll.traffic).await;
            bytes = answers.iter().map(String::len).sum();
            states.push(poll.cpu);
            parses.push(answers::parse(&answers));
        }
    };
    let rows: u64 = sim.with(|account| {
        let ended = read_at - minutes(15)..;
        account
            .run_counts(ended.clone())
            .values()
            .chain(account.refresh_counts(ended).values())
            .sum()
    });
    let (state, parse, megabytes) = (
        percentile(&states, 50),
        percentile(&parses, 50),
        fleet.peak_megabytes(),
    );
    let history = percentile(&histories, 50);
    fleet.assert_all_is_read().await;

    let at = |size, most| {
        if objects == size {
            Target::AtMost(most)
        } else {
            Target::None
        }
    };
    let slowest = format!(
        "median of {STATE_POLLS}; slowest {}",
        millis(percentile(&states, 100))
    );
    table.add(
        objects,
        "`state` poll, CPU",
        seconds(state),
        at(100_000, 3.0),
        &slowest,
    );
    let parsed = format!("{} for {} MB", millis(parse), rounded(bytes as f64 / 1e6));
    table.add(
        objects,
        "`state` poll ÷ bare parse",
        times(state, parse),
        at(100_000, 4.0),
        &parsed,
    );
    let ended = format!("median of {HISTORY_POLLS}; {rows} new runs and refreshes");
    table.add(
        objects,
        "`state` and `history` poll, CPU",
        seconds(history),
        Target::None,
        &ended,
    );
    table.add(
        objects,
        "First poll of every tier, CPU",
        seconds(fleet.first_polls),
        Target::None,
        "",
    );
    let most = if objects == 1_000 {
        Target::AtMost(30.0)
    } else {
        at(100_000, 400.0)
    };
    table.add(
        objects,
        "Peak memory",
        (megabytes, " MB"),
        most,
        "gzipped scrapes, as from Prometheus",
    );
    let series = fleet
        .rig
        .daemon()
        .get("/metrics")
        .await
        .lines()
        .filter(|line| !line.starts_with('#'))
        .count();
    for _ in 0..2 {
        while !fleet.poll().await.read_history() {}
    }
    table.add(
        objects,
        "Peak memory, plain scrapes",
        (fleet.peak_megabytes(), " MB"),
        most,
        "",
    );
    let each = (series as f64 / objects as f64, "");
    table.add(
        objects,
        "Series an object",
        each,
        Target::AtMost(8.0),
        &format!("{series} series"),
    );
    Cost {
        objects,
        state,
        history,
        megabytes,
    }
}

/// Each size is ten times the one before.
pub fn growth(costs: &[Cost], table: &mut Table) {
    for (small, large) in costs.iter().zip(costs.iter().skip(1)) {
        let factors = [
            ("`state` poll", times(large.state, small.state)),
            (
                "`state` and `history` poll",
                times(large.history, small.history),
            ),
            ("memory", (large.megabytes / small.megabytes, "×")),
        ];
        for (what, factor) in factors {
            let from = format!("against {} objects", small.objects);
            table.add(
                large.objects,
                &format!("Growth of {what}"),
                factor,
                Target::AtMost(12.0),
                &from,
            );
        }
    }
}
