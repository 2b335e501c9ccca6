//! A warehouse, and what its time costs.

use super::part::part;
use crate::base::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warehouse {
    pub name: String,
    pub size: String,
    pub is_started: bool,
    /// Statements that it is running now.
    pub running: u64,
    /// `None` if it never suspends itself.
    pub auto_suspend: Option<Span>,
    pub credits_per_hour: f64,
    /// It bills by the query, and has no idle time.
    pub is_adaptive: bool,
}

part!(Vec<Warehouse>);

impl Warehouse {
    /// Each resume bills at least this.
    const MINIMUM: Span = Span::MINUTE;

    /// Snowflake looks for idle warehouses about every 30 seconds, so it is this late on average.
    const IDLE_NOTICED_AFTER: Span = Span::seconds(15);

    /// How long it goes on billing after its last statement. `None` if it never suspends itself.
    pub fn idle_time(&self) -> Option<Span> {
        self.auto_suspend
            .map(|idle| idle + Self::IDLE_NOTICED_AFTER)
    }

    pub fn is_busy(&self) -> bool {
        self.is_started && self.running > 0 && !self.is_adaptive
    }

    pub fn credits(&self, time: Span) -> f64 {
        self.credits_per_hour * time.as_seconds() / 3600.0
    }

    /// How long it bills when it is woken for `work`. One that never suspends is taken to run for a day.
    pub fn billed_for(&self, work: Span) -> Span {
        (work + self.idle_time().unwrap_or(Span::DAY)).max(Self::MINIMUM)
    }
}
