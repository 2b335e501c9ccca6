//! How much of a view is still current. A poll that went well says nothing of the time since.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::kinds::table::freshness;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Collector, FreshnessCheck, Status};

use super::view::View;

/// For a poll that takes longer than the one before.
const SLACK: Span = Span::seconds(30);

impl View {
    pub fn snowflake_now(&self) -> Time {
        self.activity
            .snowflake_time(self.snapshot.as_of, self.now())
    }

    pub fn age_of(&self, time: Time) -> Span {
        (self.snowflake_now() - time).max(Span::ZERO)
    }

    /// Whether the latest state poll got no answer, or the next should have ended by now.
    pub fn is_out_of_touch(&self) -> bool {
        let listings = self
            .health
            .iter()
            .filter(|(it, _)| !it.needs_warehouse() && *it != Collector::CATALOG);
        let usual = listings.filter_map(|(_, health)| health.took).max();
        let every = self.account.poll.state;
        let allowed = every + SLACK.min(every * 5) + usual.unwrap_or_default() * 2;
        self.activity.is_unanswered
            || self
                .activity
                .listed_at
                .is_some_and(|at| self.now() - at > allowed)
    }

    /// How old a reading that is taken `every` so often can be, before it says nothing of the present.
    pub fn shelf_life(&self, every: Span) -> Span {
        every * 2 + self.account.poll.state + SLACK
    }

    /// A collector whose last poll went well is stale once polls have been missed since.
    pub fn status_of(&self, collector: Collector) -> Status {
        match self.health.get(collector).map(|health| health.status) {
            Some(Status::Ok) if self.is_out_of_touch() || self.is_held_back(collector) => {
                Status::Stale
            }
            status => status.unwrap_or(Status::Stale),
        }
    }

    /// Some sorts of history are read seldom on purpose, so they all count by the latest read of any.
    fn is_held_back(&self, collector: Collector) -> bool {
        if !collector.needs_warehouse() {
            return false;
        }
        let is_freshness = |other: Collector| other == freshness::READER.collector;
        let is_read = |check: &FreshnessCheck| {
            check.column.is_some()
                && !Tables::settings(&self.snapshot, &self.account.policy, &check.table).ignore
        };
        if is_freshness(collector) && !self.checks().iter().any(is_read) {
            return false;
        }
        let every = match is_freshness(collector) {
            true => self.account.poll.freshness,
            false => self.account.poll.history,
        };
        let alike = self.health.iter().filter(|(other, _)| {
            other.needs_warehouse() && is_freshness(*other) == is_freshness(collector)
        });
        let latest = alike.filter_map(|(_, health)| health.last_success).max();
        latest.is_some_and(|at| self.now() - at > self.shelf_life(every))
    }
}
