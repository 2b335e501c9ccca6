//! Small accounts that several tests start from.

use frostwatch_sim::{Account, Size, Stream, Table, Task};
use jiff::Timestamp;

use crate::rig::minutes;

pub const LOAD: &str = "D.S.LOAD";
pub const MASKED_ERROR: &str = "Numeric value '…' is not recognized";
pub const ERROR: &str = "Numeric value 'n/a' is not recognized";

/// A feed, a stream on it, and a task that suspends itself after three failures. It has run for two hours.
pub fn pipeline(now: Timestamp, schedule: &str) -> Account {
    let mut account = Account::new(1, now - minutes(120));
    let load = Task::new(LOAD)
        .schedule(schedule)
        .warehouse("ETL")
        .takes(minutes(1) / 60)
        .failure_limit(3);
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_table(Table::new("D.S.RAW").fed_every(minutes(1) / 12))
        .add_table(Table::new("D.S.ORDERS"))
        .add_stream(Stream::new("D.S.CHANGES", "RAW"))
        .add_task(load.consumes("CHANGES").writes("ORDERS"))
        .advance_to(now);
    account
}

pub fn freshness(table: &str, warn_after: &str, error_after: &str) -> String {
    format!(
        "[[freshness]]\ntable = \"{table}\"\ncolumn = \"loaded_at\"\nwarn_after = \"{warn_after}\"\nerror_after = \"{error_after}\"\n"
    )
}
