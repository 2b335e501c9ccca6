//! Ready-made accounts, each with the Frostwatch configuration that goes with it.

mod demo;
mod demo_deadline;
mod fleet;
mod scenarios;
mod table_scenarios;
mod timing_scenarios;

use jiff::{SignedDuration, Timestamp};

pub use self::scenarios::scenario_names;
use crate::Account;

/// As much of a dbt manifest as gives the demo its dashboards.
pub const DEMO_MANIFEST: &str = include_str!("demo_manifest.json");

/// A cause, or its fix.
type Step = fn(&mut Account) -> &mut Account;

pub struct Setup {
    pub account: Account,
    /// TOML tables: `[[freshness]]`, `[[objects]]`, `[thresholds]`.
    pub config: String,
    /// Further keys for the account's own table, one a line.
    pub account_config: String,
    /// By when a scenario's signal has fired and cleared. Zero for the demo and the fleet.
    pub length: SignedDuration,
}

impl Setup {
    fn of(account: Account) -> Self {
        let account_config = "channels = true\n".to_owned();
        Self {
            account,
            config: String::new(),
            account_config,
            length: SignedDuration::ZERO,
        }
    }
}

fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

fn hours(count: i64) -> SignedDuration {
    SignedDuration::from_hours(count)
}

fn days(count: i64) -> SignedDuration {
    hours(24 * count)
}

fn freshness(table: &str, column: &str, warn_after: &str, error_after: &str) -> String {
    format!(
        "[[freshness]]\ntable = \"{table}\"\ncolumn = \"{column}\"\nwarn_after = \"{warn_after}\"\n\
         error_after = \"{error_after}\"\n\n"
    )
}

/// A cron line for this time of each day, in UTC.
fn daily_at(time: Timestamp) -> String {
    time.strftime("%-M %-H * * *").to_string()
}

/// The table must be loaded in the four hours before this time of each day.
fn due_check(table: &str, due: Timestamp) -> String {
    let due = daily_at(due);
    format!("[[freshness]]\ntable = \"{table}\"\ndue = \"{due}\"\nerror_after = \"4h\"\n\n")
}
