//! All the signs of one account: what to ask at each poll, and when to read history early.

use std::collections::BTreeMap;

use super::effects::{Coverage, Effects};
use super::event_source::EventSource;
use super::event_table::{EventTable, EventTableState};
use super::failures::News;
use super::read::{MAX_STATEMENTS_PER_POLL, Questions, Readings};
use super::recent::Recent;
use super::table_counts::WideScopes;
use super::tally::{Sign, Tally};
use crate::base::{ObjectName, Span, Time};
use crate::budget::{Demand, Urgency};
use crate::kinds::task::runs::Runs;
use crate::model::{AccountSettings, Log, Snapshot};
use crate::signals::Context;

/// A quiet source or a shared outage takes the effect from one task after another, and each would get a read. Past
/// this many in an hour the timed reads tell the rest, and the day's credits are kept for other failures.
const MAX_READS_PER_HOUR: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Signs {
    pub(super) effects: Effects,
    pub(super) event_table: EventTable,
    /// Of the early reads. One that several signs asked for counts for the last of them in [`Sign::ALL`].
    pub(super) early: BTreeMap<Sign, Tally>,
    /// Of all other reads.
    pub(super) other: Tally,
    /// What has been asked for since the last read began.
    pub(super) prompts: BTreeMap<Sign, Urgency>,
    /// The sign that the read under way was made for.
    pub(super) reading_for: Option<Sign>,
    /// When the latest early reads for each sign were made.
    pub(super) read_at: BTreeMap<Sign, Recent<MAX_READS_PER_HOUR>>,
    pub(super) wide_scopes: WideScopes,
    pub(super) event_source_found_at: Option<Time>,
    /// Whether the effects have been matched with the objects since the start.
    pub(super) is_up_to_date: bool,
}

/// What metrics say of the signs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    /// In the order of [`Sign::ALL`].
    pub early: [Tally; Sign::ALL.len()],
    pub other: Tally,
    /// `None` until the account's parameters have been read.
    pub event_table: Option<EventTableState>,
}

impl Signs {
    /// A sign is only of use where Frostwatch can wake a warehouse of its own.
    pub fn are_used_by(account: &AccountSettings) -> bool {
        account.warehouse.is_some() && account.daily_credit_budget > 0.0
    }

    /// For the state poll that follows `snapshot`.
    pub fn questions(&self, account: &AccountSettings, snapshot: &Snapshot) -> Questions {
        let (every, events) = (account.poll.state, self.event_table.source.clone());
        let now = snapshot.as_of + every;
        let tables = self.effects.tables_to_read(snapshot, now, every);
        Questions {
            tables: self.wide_scopes.cover(tables, self.table_statements(), now),
            events,
            finds_events: (self.event_source_found_at)
                .is_none_or(|at| now - at >= account.poll.catalog),
        }
    }

    /// Takes in a state poll, whose listings are in `context` already.
    pub fn observe(&mut self, account: &AccountSettings, context: &Context<'_>, read: Readings) {
        let now = context.snapshot.as_of;
        if !self.is_up_to_date {
            self.update(context);
        }
        for scope in read.wide_scopes {
            self.wide_scopes.add(scope, now);
        }
        if let Some(source) = read.event_source {
            self.set_event_source(source, now);
        }
        let events = read.events.and_then(|it| self.event_table.observe(it));
        let mut effects = (self.effects).observe(context, &read.tables, account.poll.state);
        effects.retain(|(sign, _)| {
            let reads = self.read_at.get(sign);
            !reads.is_some_and(|reads| reads.is_full_within(Span::HOUR, now))
        });
        for (sign, urgency) in effects
            .into_iter()
            .chain(events.map(|urgency| (Sign::EventTable, urgency)))
        {
            let highest = self.prompts.entry(sign).or_insert(urgency);
            *highest = urgency.max(*highest);
        }
    }

    /// What the signs ask of the warehouse now.
    pub fn demand(&self, snapshot: &Snapshot) -> Demand {
        let read_to = snapshot.part::<Log<Runs>>().as_of();
        Demand {
            early_read: self.prompts.values().max().copied(),
            // Pipes report their failures there too.
            with_loads: self.prompts.contains_key(&Sign::EventTable),
            may_slow_down: read_to.is_some_and(|at| self.event_table.covers(at, snapshot.as_of)),
        }
    }

    /// Call it when a read of history begins, for whatever reason. One read serves all the signs.
    pub fn begin_read(&mut self, is_early: bool) {
        let prompts = std::mem::take(&mut self.prompts);
        self.reading_for = prompts.into_keys().next_back().filter(|_| is_early);
    }

    /// Takes in a read of history, which is in `context` already. `before` is the snapshot without it.
    pub fn review(&mut self, before: &Snapshot, context: &Context<'_>) {
        let read_to = |snapshot: &Snapshot| snapshot.part::<Log<Runs>>().as_of();
        let sign = self.reading_for.take();
        let Some(read_to) = read_to(context.snapshot).filter(|at| Some(*at) != read_to(before))
        else {
            return;
        };
        let news = News::between(before, context.snapshot);
        self.update(context);
        self.effects.review(context);
        self.event_table.review(&news.failures, read_to);

        if let Some(sign) = sign {
            self.read_at.entry(sign).or_default().add(read_to);
        }
        let (tally, was_right) = match sign {
            None => (&mut self.other, true),
            Some(Sign::Recovery) => (
                self.early.entry(Sign::Recovery).or_default(),
                news.has_recovery,
            ),
            Some(sign) => (
                self.early.entry(sign).or_default(),
                !news.failures.is_empty(),
            ),
        };
        tally.reads = tally.reads.saturating_add(1);
        tally.empty_reads = tally.empty_reads.saturating_add((!was_right).into());
        for failure in news.failures.iter().filter(|failure| failure.is_first) {
            tally.failures = tally.failures.saturating_add(1);
            tally.delay = tally.delay + (read_to - failure.ended).max(Span::ZERO);
        }
    }

    /// Matches the effects with the objects as they are now.
    pub fn update(&mut self, context: &Context<'_>) {
        self.effects.update(context);
        self.is_up_to_date = true;
    }

    pub fn set_event_source(&mut self, source: EventSource, now: Time) {
        self.event_table.set_source(source);
        self.event_source_found_at = Some(now);
    }

    pub fn summary(&self, now: Time) -> Summary {
        let tally = |place: usize| self.early.get(Sign::ALL.get(place)?).copied();
        Summary {
            early: std::array::from_fn(|place| tally(place).unwrap_or_default()),
            other: self.other,
            event_table: (self.event_source_found_at).map(|_| self.event_table.state(now)),
        }
    }

    /// Of tasks, and of dynamic tables.
    pub fn coverage(&self, context: &Context<'_>) -> [Coverage; 2] {
        self.effects.coverage(context)
    }

    /// The latest failure that the event table did not announce.
    pub fn missed_failure(&self) -> Option<&(ObjectName, Time)> {
        self.event_table.missed.as_ref()
    }

    /// About how many statements a day it takes to check them.
    pub fn statements_per_day(&self, account: &AccountSettings, context: &Context<'_>) -> u64 {
        let times_per_day = |interval: Span| Span::DAY.as_seconds() / interval.as_seconds();
        let polls = times_per_day(account.poll.state);
        // One statement usually serves all the tables of a poll.
        let tables = self.effects.table_reads_per_day(context).min(polls);
        let events = polls * (MAX_STATEMENTS_PER_POLL - self.table_statements()) as f64;
        (tables + events + times_per_day(account.poll.catalog)).round() as u64
    }

    fn table_statements(&self) -> usize {
        MAX_STATEMENTS_PER_POLL - usize::from(self.event_table.source.readable_table().is_some())
    }
}
