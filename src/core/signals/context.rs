//! All that a signal may look at.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::observation::{Excuse, Observation};
use crate::base::{ObjectName, Span, Time};
use crate::model::{
    AccountSettings, CheckPattern, Collector, Expect, FreshnessCheck, Health, IdleSchemas,
    Intervals, Lineage, Object, Policy, Settings, Sightings, Snapshot, Status,
};

#[derive(Clone)]
pub struct Context<'a> {
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
    pub policy: &'a Policy,
    pub checks: &'a [FreshnessCheck],
    pub check_patterns: &'a [CheckPattern],
    /// The only databases that are watched. Empty for all.
    pub databases: &'a [String],
    pub health: &'a Health,
    pub budget_delay: Option<BudgetDelay>,
    pub poll: Intervals,
    pub checks_by_table: ChecksByTable,
}

/// Positions in the list of checks. It is made when it is first needed.
#[derive(Clone, Default)]
pub struct ChecksByTable(OnceCell<HashMap<ObjectName, Vec<usize>>>);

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
            check_patterns: &account.check_patterns,
            databases: &account.databases,
            health,
            budget_delay: None,
            poll: account.poll,
            checks_by_table: ChecksByTable::default(),
        }
    }

    pub fn checks_of(
        &self,
        table: &ObjectName,
    ) -> impl Iterator<Item = &'a FreshnessCheck> + use<'a, '_> {
        let by_table = self.checks_by_table.0.get_or_init(|| {
            let mut by_table = HashMap::<_, Vec<_>>::default();
            for (position, check) in self.checks.iter().enumerate() {
                by_table
                    .entry(check.table.clone())
                    .or_default()
                    .push(position);
            }
            by_table
        });
        let positions = by_table.get(table).into_iter().flatten();
        positions.map(|position| &self.checks[*position])
    }

    /// Whether a reading that is taken `every` so often is too old to say anything of the present.
    pub fn is_out_of_date(&self, read_at: Time, every: Span) -> bool {
        self.snapshot.as_of - read_at > every.max(self.poll.state) * 3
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

    pub fn unless_abandoned<T: Object>(
        &self,
        object: &T,
        settings: &Settings,
        since: Option<Time>,
        observation: Observation,
    ) -> Observation {
        if observation.excuse.is_some() || !self.looks_abandoned(object, settings, since) {
            return observation;
        }
        observation
            .excused(Some(Excuse::Abandoned))
            .needs_history(false)
            .sentence("It looks abandoned.")
    }

    /// For an object that has never been started: whether nobody means it to be.
    pub fn is_in_idle_copy<T: Object>(&self, object: &T, settings: &Settings) -> bool {
        let snapshot = self.snapshot;
        settings.expect != Some(Expect::Running)
            && snapshot.part::<IdleSchemas>().covers(object.header())
            && !snapshot
                .part::<Sightings>()
                .was_seen_running(T::KIND, object.name())
    }

    pub fn is_off(&self, collector: Collector) -> bool {
        self.health.is(collector, Status::Off)
    }

    /// Whether the configuration covers the database of this name.
    pub fn watches(&self, name: &ObjectName) -> bool {
        self.databases.is_empty()
            || name.database().is_empty()
            || self.databases.iter().any(|it| it == name.database())
    }
}
