//! What the user wants watched in one account. It holds no credential, so anything may see it.

use foldhash::HashSet;

use super::dbt_graph::DbtGraph;
use super::freshness_check::{CheckPattern, FreshnessCheck, MatchedChecks};
use super::policy::Policy;
use super::snapshot::Snapshot;
use crate::base::{ObjectName, Span};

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
    pub access_history: bool,
    /// Errors can quote data, so alerts only give them whole if the user says so.
    pub error_text_in_metrics: bool,
    /// Where people silence the account's alerts. It has no slash at its end.
    pub alertmanager_url: Option<String>,
    pub poll: Intervals,
    pub policy: Policy,
    /// Those that name their table. [`Self::checks_in`] gives all.
    pub checks: Vec<FreshnessCheck>,
    pub check_patterns: Vec<CheckPattern>,
    pub dbt: DbtGraph,
}

impl AccountSettings {
    pub fn can_read_history(&self) -> bool {
        self.warehouse.is_some() || !self.ride_along.is_empty()
    }

    /// Whether a freshness check reads rows, which takes a warehouse.
    pub fn scans_tables(&self) -> bool {
        let patterns = self.check_patterns.iter().map(|pattern| &pattern.check);
        self.checks
            .iter()
            .chain(patterns)
            .any(|check| check.column.is_some())
    }

    /// The freshness checks in force, given the tables that were listed.
    pub fn checks_in<'a>(&'a self, snapshot: &'a Snapshot) -> &'a [FreshnessCheck] {
        snapshot
            .part::<MatchedChecks>()
            .0
            .as_deref()
            .unwrap_or(&self.checks)
    }

    /// A table that has a check of its own gets none from a pattern. Of patterns with one label, the last wins.
    pub fn match_checks<'a>(&self, tables: impl Iterator<Item = &'a ObjectName>) -> MatchedChecks {
        if self.check_patterns.is_empty() {
            return MatchedChecks(None);
        }
        let named: HashSet<&ObjectName> = self.checks.iter().map(|check| &check.table).collect();
        let mut checks = self.checks.clone();
        for table in tables.filter(|table| !named.contains(table)) {
            let first = checks.len();
            for check in self
                .check_patterns
                .iter()
                .rev()
                .filter_map(|pattern| pattern.check_for(table))
            {
                if checks[first..]
                    .iter()
                    .all(|later| later.label != check.label)
                {
                    checks.push(check);
                }
            }
        }
        MatchedChecks(Some(checks))
    }
}

/// How often each sort of thing is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intervals {
    pub state: Span,
    pub tables: Span,
    pub history: Span,
    pub freshness: Span,
    pub catalog: Span,
}

impl Default for Intervals {
    fn default() -> Self {
        Self {
            state: Span::MINUTE,
            tables: Span::minutes(5),
            history: Span::minutes(15),
            freshness: Span::minutes(15),
            catalog: Span::HOUR,
        }
    }
}
