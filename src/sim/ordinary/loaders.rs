//! Tools outside Snowflake that sync sources into tables.

use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::calendar::Calendar;
use crate::{Account, Feed, Load, Shape, Table, Way};

const SOURCES: [(&str, Shape); 7] = [
    ("APP", Shape::Streaming),
    ("CRM", Shape::Hourly),
    ("HELPDESK", Shape::Office),
    ("ADS", Shape::Unpunctual),
    ("ERP", Shape::Weekdays),
    ("CATALOG", Shape::Refilled),
    ("SHEETS", Shape::ByHand),
];
const TABLES: [&str; 3] = ["ACCOUNTS", "EVENTS", "ITEMS"];

pub fn add(account: &mut Account, calendar: &mut Calendar) {
    let end = calendar.future.end;
    for (source, shape) in SOURCES {
        // One sync loads its tables one after the other.
        let mut sync = shape.feed(calendar.random.u64(..), calendar.with_history());
        for table in TABLES {
            let name = format!("LANDED.{source}.{table}");
            account
                .add_table(Table::new(&name))
                .play_feed(&name, &sync, end);
            for load in &mut sync.loads {
                load.at += SignedDuration::from_secs(40);
                load.rows = load.rows / 2 + 1;
            }
        }
    }
    add_month_to_date(account, calendar);
}

/// It grows each night, and starts again on the first of the month.
fn add_month_to_date(account: &mut Account, calendar: &mut Calendar) {
    const NAME: &str = "LANDED.BILLING.MONTH_TO_DATE";
    let days = calendar.days();
    let load = |day| Load {
        at: day + calendar.minutes(300..320),
        rows: 9_000 * i64::from(TimeZone::UTC.to_datetime(day).day()),
    };
    let feed = Feed {
        loads: days.into_iter().map(load).collect(),
        way: Way::Rebuild,
        ..Feed::default()
    };
    account
        .add_table(Table::new(NAME))
        .play_feed(NAME, &feed, calendar.future.end);
}
