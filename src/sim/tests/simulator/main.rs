//! The simulator as its users meet it: the account's methods, and HTTP.
#![allow(clippy::unwrap_used)]

mod auth;
mod client;
mod clock;
mod model;
mod setups;
mod sql;
mod wire;

use frostwatch_sim::{Account, Size, Stream, Table, Task};
use jiff::{SignedDuration, Timestamp};

fn start() -> Timestamp {
    "2026-03-02T12:00:00Z".parse().unwrap()
}

fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

fn days(count: i64) -> SignedDuration {
    minutes(24 * 60 * count)
}

/// `D.S.RAW` is fed every minute, `D.S.CHANGES` is its stream, and `D.S.OUT` waits for a writer.
fn account() -> Account {
    let mut account = Account::new(7, start());
    account
        .add_warehouse("WH", Size::XSmall, 60)
        .add_table(Table::new("D.S.RAW").fed_every(minutes(1)))
        .add_table(Table::new("D.S.OUT"))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"));
    account
}

fn loader() -> Task {
    Task::new("D.S.LOAD")
        .schedule("5 MINUTE")
        .warehouse("WH")
        .consumes("CHANGES")
        .writes("OUT")
}
