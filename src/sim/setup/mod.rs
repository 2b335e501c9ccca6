//! Ready-made accounts, each with the Frostwatch configuration that goes with it.

mod demo;
mod fleet;
mod scenarios;
mod table_scenarios;
mod timing_scenarios;

use jiff::SignedDuration;

pub use self::scenarios::scenario_names;
use crate::Account;

/// A cause, or its mend.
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
