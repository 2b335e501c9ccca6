//! What the user wants watched in one account. It holds no credential, so anything may see it.

use super::freshness_check::FreshnessCheck;
use super::policy::Policy;
use crate::base::Span;

/// Names are as Snowflake stores them.
#[derive(Clone, Debug, Default)]
pub struct AccountSettings {
    /// The `account` label.
    pub label: String,
    pub warehouse: Option<String>,
    pub ride_along: Vec<String>,
    /// Empty for all that the role sees.
    pub databases: Vec<String>,
    pub history_database: String,
    pub daily_credit_budget: f64,
    pub channels: bool,
    pub poll: Intervals,
    pub policy: Policy,
    pub checks: Vec<FreshnessCheck>,
}

impl AccountSettings {
    pub fn can_read_history(&self) -> bool {
        self.warehouse.is_some() || !self.ride_along.is_empty()
    }
}

/// How often each sort of thing is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intervals {
    pub state: Span,
    pub history: Span,
    pub freshness: Span,
    pub catalog: Span,
}

impl Default for Intervals {
    fn default() -> Self {
        Self {
            state: Span::MINUTE,
            history: Span::minutes(15),
            freshness: Span::minutes(15),
            catalog: Span::HOUR,
        }
    }
}
