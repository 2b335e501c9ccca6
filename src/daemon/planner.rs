//! When to use a warehouse, and which.

use serde::{Deserialize, Serialize};

use super::budget::Ledger;
use crate::collect::copy_history::Share;
use crate::config::Account;
use crate::model::{Snapshot, Span, Time, Warehouse};
use crate::signals::HeldBack;

/// When polls must be spread out, this share of the budget goes to them and the rest to looks.
const REGULAR_SHARE: f64 = 0.9;

/// A warehouse that refused a ride is left alone for this long.
const REST_AFTER_REFUSAL: Span = Span::HOUR;

/// The warehouse work that goes together.
#[derive(Clone, Debug, PartialEq)]
pub struct Burst {
    pub warehouse: String,
    pub history: bool,
    pub loads: Option<Share>,
    pub freshness: Freshness,
    pub started: Time,
    /// The warehouse as it was, if the burst is Frostwatch's to pay for.
    billed: Option<Warehouse>,
    is_extra: bool,
    /// When history, loads and freshness were read, and the last ride was, before this burst.
    earlier_reads: [Option<Time>; 4],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Freshness {
    /// Only the tables that are stale unless they have changed.
    Doubtful,
    All,
}

impl Burst {
    fn everything(warehouse: &str, now: Time) -> Self {
        let warehouse = warehouse.to_owned();
        Self {
            warehouse,
            history: true,
            loads: Some(Share::All),
            freshness: Freshness::All,
            started: now,
            billed: None,
            is_extra: false,
            earlier_reads: [None; 4],
        }
    }

    /// For a single poll, to which no budget applies.
    pub fn once(account: &Account, snapshot: &Snapshot) -> Option<Self> {
        let warehouse = busy_rides(account, snapshot)
            .next()
            .or(account.warehouse.as_deref())?;
        Some(Self::everything(warehouse, snapshot.as_of))
    }

    /// The same work on Frostwatch's own warehouse, if this is a ride.
    pub fn on_own_warehouse(self, account: &Account) -> Option<Self> {
        let warehouse = account
            .warehouse
            .clone()
            .filter(|own| *own != self.warehouse)?;
        Some(Self { warehouse, ..self })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Planner {
    pub ledger: Ledger,
    history_at: Option<Time>,
    loads_at: Option<Time>,
    freshness_at: Option<Time>,
    rode_at: Option<Time>,
    rides: usize,
    /// Since when history has been wanted and never allowed.
    waiting_since: Option<Time>,
    /// The longest wait since polls were last close enough, so that a read now and then does not clear the finding.
    longest_wait: Span,
    /// What a read cost when the budget was last asked.
    credits_per_read: f64,
    /// When each warehouse last refused a ride.
    #[serde(skip)]
    refused_at: std::collections::BTreeMap<String, Time>,
}

/// How the regular polls fit the budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// Intervals are this many thirds of what the configuration says. `None` if not even one read a day fits.
    thirds: Option<i64>,
    pub credits_a_day: f64,
}

impl Plan {
    const AS_CONFIGURED: i64 = 3;

    /// What a configured interval becomes. `None` if not even one read a day fits the budget.
    pub fn stretched(&self, interval: Span) -> Option<Span> {
        self.thirds
            .map(|thirds| interval * thirds / Self::AS_CONFIGURED)
    }
}

impl Planner {
    /// When history was last asked for.
    pub fn looked_at(&self) -> Option<Time> {
        self.history_at
    }

    pub fn held_back(&self, account: &Account) -> Option<HeldBack> {
        account.warehouse.as_ref().map(|_| HeldBack {
            unread_for: self.longest_wait,
            interval: account.poll.history,
            credits_per_read: self.credits_per_read,
            budget: account.daily_credit_budget,
        })
    }

    /// Makes everything due, as when what was read no longer applies. The budget still holds.
    pub fn forget_reads(&mut self) {
        (
            self.history_at,
            self.loads_at,
            self.freshness_at,
            self.rode_at,
        ) = (None, None, None, None);
    }

    pub fn plan(&self, account: &Account, warehouse: &Warehouse) -> Plan {
        let (wakes, cost) = (wakes_a_day(account), self.ledger.wake_cost(warehouse));
        let credits =
            |stretch: f64| ((wakes / stretch).ceil() * cost).min(warehouse.credits(Span::DAY));
        let budget = account.daily_credit_budget;
        let affordable = [budget * REGULAR_SHARE, budget]
            .map(|share| (share / cost).floor())
            .into_iter()
            .find(|n| *n >= 1.0);
        let stretch = if credits(1.0) <= budget {
            Some(1.0)
        } else {
            affordable.map(|affordable| (3.0 * wakes / affordable).ceil() / 3.0)
        };
        Plan {
            thirds: stretch.map(|stretch| (3.0 * stretch).round() as i64),
            credits_a_day: stretch.map_or(0.0, credits),
        }
    }

    /// Decides on a burst, and books it. `snapshot` must have just been read, as rides depend on who is busy now.
    pub fn next(
        &mut self,
        account: &Account,
        snapshot: &Snapshot,
        wants_look: bool,
        now: Time,
    ) -> Option<Burst> {
        let earlier_reads = [
            self.history_at,
            self.loads_at,
            self.freshness_at,
            self.rode_at,
        ];
        self.refused_at
            .retain(|_, at| (Span::ZERO..REST_AFTER_REFUSAL).contains(&(now - *at)));
        let ride = busy_rides(account, snapshot).find(|name| !self.refused_at.contains_key(*name));
        let burst = match ride {
            Some(warehouse) => self.ride(account, warehouse, now),
            None => self.wake(account, snapshot, wants_look, now)?,
        };
        let mark = |last: &mut Option<Time>, is_read: bool| {
            *last = if is_read { Some(now) } else { *last }
        };
        mark(&mut self.history_at, burst.history);
        mark(&mut self.loads_at, burst.loads == Some(Share::All));
        mark(&mut self.freshness_at, burst.freshness == Freshness::All);
        if let Some(warehouse) = &burst.billed {
            self.ledger
                .charge(warehouse, now, Span::ZERO, burst.is_extra);
        }
        Some(Burst {
            earlier_reads,
            ..burst
        })
    }

    /// Makes what a burst was to read due again, as it did not get to read it.
    pub fn abandon(&mut self, burst: &Burst) {
        [
            self.history_at,
            self.loads_at,
            self.freshness_at,
            self.rode_at,
        ] = burst.earlier_reads;
    }

    /// Gives whether the burst was a ride, so that its work can go to another warehouse.
    pub fn note_refusal(&mut self, account: &Account, burst: &Burst) -> bool {
        let has_fallback = burst.clone().on_own_warehouse(account).is_some();
        if has_fallback {
            self.abandon(burst);
            self.rode_at = None;
            self.refused_at
                .insert(burst.warehouse.clone(), burst.started);
        }
        has_fallback
    }

    pub fn finish(&mut self, burst: &Burst, now: Time) {
        if let Some(warehouse) = &burst.billed {
            let work = (now - burst.started).max(Span::ZERO);
            self.ledger
                .charge(warehouse, burst.started, work, burst.is_extra);
            self.ledger.time_work(work);
        }
    }

    fn ride(&mut self, account: &Account, warehouse: &str, now: Time) -> Burst {
        self.rides = self.rides.wrapping_add(1);
        (self.rode_at, self.waiting_since, self.longest_wait) = (Some(now), None, Span::ZERO);
        Burst {
            loads: Some(if is_due(self.loads_at, account.poll.history, now) {
                Share::All
            } else {
                Share::Turn(self.rides)
            }),
            freshness: if is_due(self.freshness_at, account.poll.freshness, now) {
                Freshness::All
            } else {
                Freshness::Doubtful
            },
            ..Burst::everything(warehouse, now)
        }
    }

    fn wake(
        &mut self,
        account: &Account,
        snapshot: &Snapshot,
        wants_look: bool,
        now: Time,
    ) -> Option<Burst> {
        let (name, poll) = (account.warehouse.as_deref()?, account.poll);
        // A warehouse that the role cannot see cannot be used either. Asking costs nothing, and gets Snowflake's error.
        let warehouse = snapshot.warehouse(name);
        let plan = warehouse.map_or(
            Plan {
                thirds: Some(Plan::AS_CONFIGURED),
                credits_a_day: 0.0,
            },
            |known| self.plan(account, known),
        );
        let due = |last, interval: Span| {
            plan.stretched(interval)
                .is_some_and(|interval| is_due(last, interval, now))
        };
        // A warehouse that was busy a moment ago is likely to be again.
        let expects_ride = |interval: Span| {
            self.rode_at
                .is_some_and(|rode| (Span::ZERO..interval).contains(&(now - rode)))
        };
        let history = due(self.history_at, poll.history) && !expects_ride(poll.history);
        let freshness = !account.checks.is_empty()
            && due(self.freshness_at, poll.freshness)
            && !expects_ride(poll.freshness);
        let is_regular = history || freshness;
        let burst = Burst {
            history: history || wants_look,
            loads: history.then_some(Share::All),
            freshness: if freshness {
                Freshness::All
            } else {
                Freshness::Doubtful
            },
            billed: warehouse.cloned(),
            is_extra: !is_regular || self.history_at.is_none(),
            ..Burst::everything(name, now)
        };
        let Some(warehouse) = warehouse else {
            return is_regular.then_some(burst);
        };

        let (budget, cost) = (
            account.daily_credit_budget,
            self.ledger.cost_now(warehouse, now),
        );
        // Looks only get what the regular polls leave, so that they never hold one back.
        let spare = budget - plan.credits_a_day - self.ledger.spent_on_extras(now);
        let is_wanted = is_regular || (wants_look && cost * 2.0 <= spare);
        let is_allowed = is_wanted && self.ledger.spent(now) + cost <= budget;
        self.note_wait(account, warehouse, plan, is_allowed && burst.history, now);
        is_allowed.then_some(burst)
    }

    fn note_wait(
        &mut self,
        account: &Account,
        warehouse: &Warehouse,
        plan: Plan,
        is_read: bool,
        now: Time,
    ) {
        // An outage or a stopped daemon is not the budget's doing, so the wait counts from the first refusal.
        let interval = account.poll.history;
        if is_read {
            self.waiting_since = None;
        } else if is_due(self.history_at, interval, now) {
            let since = *self
                .waiting_since
                .get_or_insert_with(|| self.history_at.map_or(now, |at| at.max(now - interval)));
            self.longest_wait = self.longest_wait.max(now - since);
        }
        if is_read
            && plan
                .stretched(interval)
                .is_some_and(|every| every <= interval * 4)
        {
            self.longest_wait = Span::ZERO;
        }
        self.credits_per_read = self.ledger.wake_cost(warehouse);
    }
}

/// Intervals are aligned to the wall clock, so that tiers and replicas share one billed minute.
fn is_due(last: Option<Time>, interval: Span, now: Time) -> bool {
    last.is_none_or(|last| last.floor(interval) != now.floor(interval))
}

fn busy_rides<'a>(account: &'a Account, snapshot: &Snapshot) -> impl Iterator<Item = &'a str> {
    let names = account.ride_along.iter().map(String::as_str);
    names.filter(|name| snapshot.warehouse(name).is_some_and(Warehouse::is_busy))
}

/// The instants a day at which either tier is due.
fn wakes_a_day(account: &Account) -> f64 {
    let a_day = |interval: f64| Span::DAY.0 as f64 / interval;
    let (history, freshness) = (account.poll.history.0, account.poll.freshness.0);
    if account.checks.is_empty() {
        return a_day(history as f64);
    }
    let (mut divisor, mut rest) = (history, freshness);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a_day(history as f64) + a_day(freshness as f64)
        - a_day((history / divisor) as f64 * freshness as f64)
}
