//! The credits spent in the last 24 hours, and what waking the warehouse again would add.

use crate::base::{Span, Time, median};
use crate::kinds::warehouse::model::Warehouse;

/// Plans allow at least this for a poll, however quick the last ones were.
const LEAST_WORK: Span = Span::seconds(3);

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub(super) charges: Vec<Charge>,
    pub(super) total: f64,
    /// When the warehouse suspends if nothing more is sent.
    pub(super) awake_until: Time,
    /// How long the last few polls took.
    pub(super) works: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Charge {
    pub(super) at: Time,
    pub(super) credits: f64,
}

impl Ledger {
    pub fn total(&self) -> f64 {
        self.total
    }

    fn last_day(&self, now: Time) -> impl Iterator<Item = &Charge> {
        self.charges
            .iter()
            .filter(move |charge| now - charge.at < Span::DAY)
    }

    pub fn spent(&self, now: Time) -> f64 {
        self.last_day(now)
            .fold(0.0, |sum, charge| sum + charge.credits)
    }

    /// What can be spent now, so that no 24 hours pass the budget if polls go on at `credits_per_day`.
    ///
    /// Each such day starts at an earlier charge or now. It holds what has been spent since, and the polls that are
    /// still to come in it. So polls that were left out leave more to spend, but only as fast as they were left out.
    pub fn spare(&self, budget: f64, credits_per_day: f64, now: Time) -> f64 {
        let (mut spent_since, mut fullest_day) = (self.spent(now), credits_per_day);
        for charge in self.last_day(now) {
            let to_come = (charge.at + Span::DAY - now).min(Span::DAY);
            let planned = credits_per_day * to_come.as_seconds() / Span::DAY.as_seconds();
            fullest_day = fullest_day.max(spent_since + planned);
            spent_since -= charge.credits;
        }
        budget - fullest_day
    }

    /// A median, so that a first read or a long catch-up does not slow the polls that follow.
    fn usual_work(&self) -> Span {
        median(self.works.iter().copied())
            .filter(|_| self.works.len() >= 3)
            .unwrap_or_default()
            .max(LEAST_WORK)
    }

    /// What a usual poll costs on a suspended warehouse.
    pub fn wake_cost(&self, warehouse: &Warehouse) -> f64 {
        warehouse.credits(billed(warehouse, self.usual_work()))
    }

    /// What a usual poll costs now, which is less while the last one's idle time is still running.
    pub fn cost_now(&self, warehouse: &Warehouse, now: Time) -> f64 {
        warehouse.credits(self.extension(warehouse, now, self.usual_work()).1)
    }

    /// When the warehouse would suspend after `work` from `start`, and the billed time that this adds.
    fn extension(&self, warehouse: &Warehouse, start: Time, work: Span) -> (Time, Span) {
        let until = match warehouse.idle_time() {
            Some(idle) if start < self.awake_until => start + work + idle,
            _ => start + billed(warehouse, work),
        };
        (until, (until - start.max(self.awake_until)).max(Span::ZERO))
    }

    /// Call it before a poll with no work, so that a crash cannot hide the wake-up, and again after it.
    pub fn charge(&mut self, warehouse: &Warehouse, start: Time, work: Span) {
        // A clock that was set back must not leave charges that take days to expire.
        self.charges
            .iter_mut()
            .for_each(|charge| charge.at = charge.at.min(start));
        self.charges.retain(|charge| start - charge.at < Span::DAY);
        self.awake_until = self
            .awake_until
            .min(start + billed(warehouse, work + Span::HOUR));
        let (until, added) = self.extension(warehouse, start, work);
        let credits = warehouse.credits(added);
        (self.awake_until, self.total) = (self.awake_until.max(until), self.total + credits);
        match self.charges.last_mut() {
            Some(last) if last.at.floor(Span::MINUTE) == start.floor(Span::MINUTE) => {
                (last.at, last.credits) = (start, last.credits + credits);
            }
            _ => self.charges.push(Charge { at: start, credits }),
        }
    }

    pub fn time_work(&mut self, work: Span) {
        self.works.insert(0, work);
        self.works.truncate(5);
    }
}

/// A running warehouse that never suspends bills whether or not it is used, and an adaptive one has no idle time.
fn billed(warehouse: &Warehouse, work: Span) -> Span {
    let is_always_on = warehouse.is_started && warehouse.auto_suspend.is_none();
    if is_always_on || warehouse.is_adaptive {
        work
    } else {
        warehouse.billed_for(work)
    }
}
