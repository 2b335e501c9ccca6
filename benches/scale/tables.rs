//! What it costs to watch an account that holds nothing but tables, all with a month of loads.

use frostwatch_sim::{Account, Setup, Table as SimulatedTable};

use crate::fleet::Fleet;
use crate::rig::{minutes, monday};
use crate::scrapes::{Encoding, page};
use crate::table::{Table, Target, millis, percentile, rounded, seconds};

const DAY: i64 = 24 * 60;
const TABLES_A_SCHEMA: usize = 200;
const TABLES_A_DATABASE: usize = 5000;
/// The others load daily. With more, the backfill of 100,000 would be cut.
const ONE_IN_THIS_MANY_IS_HOURLY: usize = 50;
const LISTINGS: usize = 13;

pub async fn measure(tables: usize, weeks: i64, table: &mut Table) {
    eprintln!("Watching {tables} tables");
    let mut fleet = Fleet::of(setup(tables), tables, "").await;
    let (mut listings, mut statements) = (Vec::new(), 0);
    // The first takes in the backfill.
    let backfill = fleet.poll().await.cpu;
    while listings.len() < LISTINGS {
        let poll = fleet.poll().await;
        if poll.traffic.count("SHOW TABLES") > 0 {
            statements = poll.traffic.count("SHOW TABLES");
            listings.push(poll.cpu);
            page(fleet.rig.daemon().address, Encoding::Gzipped);
        }
    }
    let states = fleet.rig.daemon().series("frostwatch_tables").await;
    let is_all_watched = states
        .iter()
        .any(|(labels, count)| labels["state"] == "watched" && *count == tables as f64);
    assert!(is_all_watched, "{states:?}");

    let at_full_size = |most| {
        if tables == 100_000 {
            Target::AtMost(most)
        } else {
            Target::None
        }
    };
    let about = format!(
        "median of {LISTINGS}; slowest {}; {} to take in the backfill; {statements} SHOW TABLES",
        millis(percentile(&listings, 100)),
        millis(backfill)
    );
    table.add(
        tables,
        "Poll of tables, CPU",
        seconds(percentile(&listings, 50)),
        at_full_size(1.5),
        &about,
    );
    table.add(
        tables,
        "Peak memory with tables",
        (fleet.peak_megabytes(), "MB"),
        at_full_size(250.0),
        "",
    );

    fleet.rig.tables = "[poll]\nstate = \"6h\"\nhistory = \"6h\"\ncatalog = \"6d\"".to_owned();
    fleet.rig.start().await;
    let mut peaks = Vec::new();
    for _ in 0..weeks {
        for _ in 0..7 {
            let sim = &fleet.rig.sim;
            sim.run_until(sim.now() + minutes(DAY)).await;
            page(fleet.rig.daemon().address, Encoding::Gzipped);
        }
        peaks.push(fleet.peak_megabytes());
    }
    if let [first, .., last] = peaks[..] {
        let by_week = Vec::from_iter(peaks.iter().copied().map(rounded)).join(", ") + " MB";
        let growth = (last / first, "×");
        table.add(
            tables,
            "Peak memory with tables, last week ÷ first",
            growth,
            Target::AtMost(1.05),
            &by_week,
        );
    }
}

fn setup(tables: usize) -> Setup {
    let mut account = Account::new(1, monday() - minutes(30 * DAY));
    account.grant_dml_history();
    for number in 0..tables {
        let (database, schema) = (number / TABLES_A_DATABASE, number / TABLES_A_SCHEMA);
        let name = format!("DB_{database:02}.SCHEMA_{schema:03}.TABLE_{number:06}");
        let apart = if number % ONE_IN_THIS_MANY_IS_HOURLY == 0 {
            60
        } else {
            DAY
        };
        account.add_table(SimulatedTable::new(&name).fed_every(minutes(apart)));
    }
    account.advance_to(monday());
    Setup {
        account,
        config: String::new(),
        account_config: String::new(),
        length: minutes(0),
    }
}
