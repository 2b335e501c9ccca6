//! All that a signal may look at.

use super::finding::{Finding, Severity};
use crate::base::{Span, Time};
use crate::model::{
    AccountSettings, Expect, FreshnessCheck, Health, Lineage, Object, Policy, Settings, Sightings,
    Snapshot,
};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
    pub policy: &'a Policy,
    pub checks: &'a [FreshnessCheck],
    /// The only databases that are watched. Empty for all.
    pub databases: &'a [String],
    pub health: &'a Health,
    pub budget_delay: Option<BudgetDelay>,
}

/// How far the credit budget has held back the reading of history.
#[derive(Clone, Copy, Debug)]
pub struct BudgetDelay {
    pub unread_for: Span,
    pub interval: Span,
    pub credits_per_read: f64,
    pub budget: f64,
}

impl<'a> Context<'a> {
    pub fn new(
        account: &'a AccountSettings,
        snapshot: &'a Snapshot,
        lineage: &'a Lineage,
        health: &'a Health,
    ) -> Self {
        Self {
            snapshot,
            lineage,
            policy: &account.policy,
            checks: account.checks_in(snapshot),
            databases: &account.databases,
            health,
            budget_delay: None,
        }
    }

    /// Whether the object, stopped `since` then, had long been so when Frostwatch first saw it.
    pub fn looks_abandoned<T: Object>(
        &self,
        object: &T,
        settings: &Settings,
        since: Option<Time>,
    ) -> bool {
        let first_seen = self
            .snapshot
            .part::<Sightings>()
            .first_seen(T::KIND, object.name());
        let first_seen = first_seen.unwrap_or(object.header().seen_at);
        settings.expect != Some(Expect::Running)
            && since.is_some_and(|since| first_seen - since >= settings.limits.abandoned_after)
    }

    /// Turns a finding to `info` if its object looks abandoned.
    pub fn unless_abandoned<T: Object>(
        &self,
        object: &T,
        settings: &Settings,
        since: Option<Time>,
        mut finding: Finding,
    ) -> Finding {
        if self.looks_abandoned(object, settings, since) {
            (finding.severity, finding.needs_history) = (Severity::Info, false);
            finding.add_sentence("It looks abandoned.");
        }
        finding
    }
}
