//! When to use a warehouse, and which.

use super::demand::Demand;
use super::ledger::Ledger;
use crate::base::{Span, Time};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{AccountSettings, Snapshot};
use crate::signals::BudgetDelay;
use crate::watch::{FreshnessReads, PipeLoads, Reads};

/// When polls must be spread out, this share of the budget goes to them and the rest to extra reads.
const REGULAR_SHARE: f64 = 0.9;

/// A warehouse that refused a ride is left alone for this long.
const REST_AFTER_REFUSAL: Span = Span::HOUR;

/// While failures are announced, timed reads are twice as far apart, but no further than this.
const SLOWEST_TIMED_READS: Span = Span::minutes(30);

/// The work that goes to a warehouse together.
#[derive(Clone, Debug, PartialEq)]
pub struct WarehousePoll {
    pub reads: Reads,
    started: Time,
    /// The warehouse as it was, if the poll is Frostwatch's to pay for.
    billed: Option<Warehouse>,
    /// Nothing was due, and it is made only because history was asked for.
    pub is_early: bool,
    /// When history, loads and freshness were read, and the last ride was, before this poll.
    earlier_reads: [Option<Time>; 4],
}

impl WarehousePoll {
    fn unbilled(reads: Reads, started: Time) -> Self {
        Self {
            reads,
            started,
            billed: None,
            is_early: false,
            earlier_reads: [None; 4],
        }
    }

    pub fn is_ride(&self, account: &AccountSettings) -> bool {
        account.warehouse.as_ref() != Some(&self.reads.warehouse)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Planner {
    pub ledger: Ledger,
    pub(super) history_at: Option<Time>,
    pub(super) loads_at: Option<Time>,
    pub(super) freshness_at: Option<Time>,
    pub(super) rode_at: Option<Time>,
    pub(super) rides: usize,
    /// Since when history has been wanted and never allowed.
    pub(super) waiting_since: Option<Time>,
    /// The longest wait since polls were last close enough, so that a read now and then does not clear the finding.
    pub(super) longest_wait: Span,
    /// What a read cost when the budget was last asked.
    pub(super) credits_per_read: f64,
    /// When each warehouse last refused a ride.
    pub(super) refused_at: std::collections::BTreeMap<String, Time>,
}

/// How the regular polls fit the budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BudgetPlan {
    /// Intervals are this many thirds of what the configuration says. `None` if not even one read a day fits.
    thirds: Option<i64>,
    pub credits_per_day: f64,
}

impl BudgetPlan {
    const AS_CONFIGURED: i64 = 3;

    /// What a configured interval becomes. `None` if not even one read a day fits the budget.
    pub fn stretched(&self, interval: Span) -> Option<Span> {
        self.thirds
            .map(|thirds| interval * thirds / Self::AS_CONFIGURED)
    }
}

impl Planner {
    /// When history was last asked for.
    pub fn history_read_at(&self) -> Option<Time> {
        self.history_at
    }

    pub fn budget_delay(&self, account: &AccountSettings) -> Option<BudgetDelay> {
        account.warehouse.as_ref().map(|_| BudgetDelay {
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

    pub fn plan(&self, account: &AccountSettings, warehouse: &Warehouse) -> BudgetPlan {
        let (wakes, cost) = (wakes_per_day(account), self.ledger.wake_cost(warehouse));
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
        BudgetPlan {
            thirds: stretch.map(|stretch| (3.0 * stretch).round() as i64),
            credits_per_day: stretch.map_or(0.0, credits),
        }
    }

    /// Decides on a poll, and books it. `snapshot` must have just been read, as rides depend on who is busy now.
    pub fn next(
        &mut self,
        account: &AccountSettings,
        snapshot: &Snapshot,
        demand: Demand,
        now: Time,
    ) -> Option<WarehousePoll> {
        let earlier_reads = [
            self.history_at,
            self.loads_at,
            self.freshness_at,
            self.rode_at,
        ];
        let planned = match self.busy_ride(account, snapshot, now) {
            Some(warehouse) => self.ride(account, warehouse, now),
            None => self.wake(account, snapshot, demand, now)?,
        };
        let mark = |last: &mut Option<Time>, is_read: bool| {
            *last = if is_read { Some(now) } else { *last }
        };
        mark(&mut self.history_at, planned.reads.runs);
        mark(
            &mut self.loads_at,
            planned.reads.loads == Some(PipeLoads::All),
        );
        mark(
            &mut self.freshness_at,
            planned.reads.freshness == FreshnessReads::All,
        );
        if let Some(warehouse) = &planned.billed {
            self.ledger.charge(warehouse, now, Span::ZERO);
        }
        Some(WarehousePoll {
            earlier_reads,
            ..planned
        })
    }

    /// Makes what a poll was to read due again, as it did not get to read it.
    pub fn abandon(&mut self, planned: &WarehousePoll) {
        [
            self.history_at,
            self.loads_at,
            self.freshness_at,
            self.rode_at,
        ] = planned.earlier_reads;
    }

    /// For a command's single poll, to which no budget applies.
    pub fn unbudgeted(
        &self,
        account: &AccountSettings,
        snapshot: &Snapshot,
        now: Time,
    ) -> Option<WarehousePoll> {
        let warehouse = self
            .busy_ride(account, snapshot, now)
            .or(account.warehouse.as_deref())?;
        Some(WarehousePoll::unbilled(Reads::everything(warehouse), now))
    }

    /// Call it when Snowflake refused the warehouse. Gives whether the work can go to the own one instead.
    pub fn fall_back(&mut self, account: &AccountSettings, planned: &WarehousePoll) -> bool {
        let has_fallback = planned.is_ride(account) && account.warehouse.is_some();
        if has_fallback {
            self.abandon(planned);
            self.rode_at = None;
            self.refused_at
                .insert(planned.reads.warehouse.clone(), planned.started);
        }
        has_fallback
    }

    fn busy_ride<'a>(
        &self,
        account: &'a AccountSettings,
        snapshot: &Snapshot,
        now: Time,
    ) -> Option<&'a str> {
        let is_resting = |name: &str| {
            self.refused_at
                .get(name)
                .is_some_and(|at| now - *at < REST_AFTER_REFUSAL)
        };
        let mut names = account.ride_along.iter().map(String::as_str);
        names.find(|name| {
            !is_resting(name) && Warehouse::named(snapshot, name).is_some_and(Warehouse::is_busy)
        })
    }

    pub fn finish(&mut self, planned: &WarehousePoll, now: Time) {
        if let Some(warehouse) = &planned.billed {
            let work = (now - planned.started).max(Span::ZERO);
            self.ledger.charge(warehouse, planned.started, work);
            self.ledger.time_work(work);
        }
    }

    fn ride(&mut self, account: &AccountSettings, warehouse: &str, now: Time) -> WarehousePoll {
        self.rides = self.rides.wrapping_add(1);
        (self.rode_at, self.waiting_since, self.longest_wait) = (Some(now), None, Span::ZERO);
        let reads = Reads {
            loads: Some(if is_due(self.loads_at, account.poll.history, now) {
                PipeLoads::All
            } else {
                PipeLoads::Turn(self.rides)
            }),
            freshness: if is_due(self.freshness_at, account.poll.freshness, now) {
                FreshnessReads::All
            } else {
                FreshnessReads::AtRisk
            },
            ..Reads::everything(warehouse)
        };
        WarehousePoll::unbilled(reads, now)
    }

    fn wake(
        &mut self,
        account: &AccountSettings,
        snapshot: &Snapshot,
        demand: Demand,
        now: Time,
    ) -> Option<WarehousePoll> {
        let (name, poll) = (account.warehouse.as_deref()?, account.poll);
        // A warehouse that the role cannot see cannot be used either. Asking costs nothing, and gets Snowflake's error.
        let warehouse = Warehouse::named(snapshot, name);
        let plan = warehouse.map_or(
            BudgetPlan {
                thirds: Some(BudgetPlan::AS_CONFIGURED),
                credits_per_day: 0.0,
            },
            |known| self.plan(account, known),
        );
        // An early read only gets what the timed ones leave, so that it never holds one back.
        let budget = account.daily_credit_budget;
        let cost = warehouse.map(|known| self.ledger.cost_now(known, now));
        let may_read_early = demand.early_read.zip(cost).is_some_and(|(urgency, cost)| {
            cost * urgency.reads_needed() <= self.ledger.spare(budget, plan.credits_per_day, now)
        });
        let due = |last, interval: Span| {
            plan.stretched(interval)
                .is_some_and(|interval| is_due(last, interval, now))
        };
        // A warehouse that was busy a moment ago is likely to be again.
        let expects_ride = |interval: Span| {
            self.rode_at
                .is_some_and(|rode| (Span::ZERO..interval).contains(&(now - rode)))
        };
        let freshness = account.scans_tables()
            && due(self.freshness_at, poll.freshness)
            && !expects_ride(poll.freshness);
        // Slowing down saves nothing if the warehouse wakes anyway, and is unsafe if a sign has to go unanswered.
        let slows_down =
            demand.may_slow_down && !freshness && (may_read_early || demand.early_read.is_none());
        let interval = plan.stretched(poll.history).map(|usual| match slows_down {
            true => usual.max((poll.history * 2).min(SLOWEST_TIMED_READS)),
            false => usual,
        });
        let history = interval.is_some_and(|interval| is_due(self.history_at, interval, now))
            && !expects_ride(poll.history);
        let is_regular = history || freshness;
        let reads = Reads {
            warehouse: name.to_owned(),
            runs: history || demand.early_read.is_some(),
            loads: (history || demand.with_loads).then_some(PipeLoads::All),
            past_loads: false,
            replay: false,
            freshness: if freshness {
                FreshnessReads::All
            } else {
                FreshnessReads::AtRisk
            },
        };
        let planned = WarehousePoll {
            billed: warehouse.cloned(),
            is_early: !is_regular,
            ..WarehousePoll::unbilled(reads, now)
        };
        let Some((warehouse, cost)) = warehouse.zip(cost) else {
            return is_regular.then_some(planned);
        };

        let is_allowed = (is_regular || may_read_early) && self.ledger.spent(now) + cost <= budget;
        self.note_wait(
            account,
            warehouse,
            plan,
            is_allowed && planned.reads.runs,
            now,
        );
        is_allowed.then_some(planned)
    }

    fn note_wait(
        &mut self,
        account: &AccountSettings,
        warehouse: &Warehouse,
        plan: BudgetPlan,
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

/// The instants a day at which either tier is due.
fn wakes_per_day(account: &AccountSettings) -> f64 {
    let a_day = |interval: f64| Span::DAY.0 as f64 / interval;
    let (history, freshness) = (account.poll.history.0, account.poll.freshness.0);
    if !account.scans_tables() {
        return a_day(history as f64);
    }
    let (mut divisor, mut rest) = (history, freshness);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a_day(history as f64) + a_day(freshness as f64)
        - a_day((history / divisor) as f64 * freshness as f64)
}
