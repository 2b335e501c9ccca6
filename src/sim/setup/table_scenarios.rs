//! The scenarios of the signals that are learned. Each table has four weeks in TABLE_DML_HISTORY.

use jiff::Timestamp;

use super::{Setup, days, minutes};
use crate::{Account, Feed, Load, Table};

const TABLE: &str = "SHOP.SALES.ORDERS";
const ROWS_A_LOAD: i64 = 20_000;
const CAUSED_AFTER_MINUTES: i64 = 3;

/// The signal, the minutes between loads, what befalls the feed at the cause's time, and the minute by which the
/// finding is gone.
type Scenario = (&'static str, i64, fn(&mut Feed, Timestamp), i64);

pub const SCENARIOS: &[Scenario] = &[
    (
        "table_late",
        10,
        |feed, at| feed.skip(at + minutes(10), minutes(160)),
        185,
    ),
    (
        "table_volume_low",
        240,
        |feed, at| resize(feed, at, ROWS_A_LOAD / 10),
        300,
    ),
    (
        "table_volume_high",
        240,
        |feed, at| resize(feed, at, ROWS_A_LOAD * 8),
        1000,
    ),
    ("table_shrank", 40, lose_and_restore, 60),
];

fn resize(feed: &mut Feed, at: Timestamp, rows: i64) {
    for load in feed.loads.iter_mut().filter(|load| load.at == at) {
        load.rows = rows;
    }
}

fn lose_and_restore(feed: &mut Feed, at: Timestamp) {
    let all_rows = ROWS_A_LOAD * feed.loads.len() as i64;
    feed.loses_rows_at = Some(at);
    resize(feed, at + minutes(40), all_rows);
}

pub fn scenario(name: &str, now: Timestamp) -> Option<Setup> {
    let &(_, apart, cause, cleared) = SCENARIOS.iter().find(|scenario| scenario.0 == name)?;
    let (caused, loads_per_day) = (now + minutes(CAUSED_AFTER_MINUTES), 24 * 60 / apart);
    let load = |number: i64| Load {
        at: caused + minutes(apart * number),
        rows: ROWS_A_LOAD,
    };
    let mut feed = Feed {
        loads: (-30 * loads_per_day..2 * loads_per_day).map(load).collect(),
        ..Feed::default()
    };
    cause(&mut feed, caused);
    let mut account = Account::new(1, now);
    account
        .grant_dml_history()
        .add_table(Table::new(TABLE))
        .play_feed(TABLE, &feed, now + days(2));
    Some(Setup {
        length: minutes(cleared),
        ..Setup::of(account)
    })
}
