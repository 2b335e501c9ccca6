//! A warehouse, and what its time costs.

use crate::base::{ObjectName, Span, Time};
use crate::model::{Differences, Header, InSql, Kind, KindDeclaration, Object, Snapshot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warehouse {
    pub header: Header,
    pub size: String,
    pub is_started: bool,
    pub is_suspended: bool,
    /// Only an adaptive warehouse can be.
    pub is_disabled: bool,
    pub disabled_reasons: Option<String>,
    /// Statements that it is running now.
    pub running: u64,
    /// Statements that wait for it now.
    pub queued: Option<u64>,
    /// `None` if it never suspends itself.
    pub auto_suspend: Option<Span>,
    pub auto_resume: Option<bool>,
    /// Its last change of state or of settings.
    pub updated_on: Option<Time>,
    /// Its own. The account's monitor applies too.
    pub resource_monitor: Option<ObjectName>,
    pub credits_per_hour: f64,
    /// It bills by the query, and has no idle time.
    pub is_adaptive: bool,
}

impl Object for Warehouse {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 10,
        name: "warehouse",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        self.is_disabled || (self.is_suspended && self.auto_resume == Some(false))
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        differences.value("size", Some(&before.size), Some(&self.size));
        differences.value("AUTO_RESUME", before.auto_resume, self.auto_resume);
        differences.value(
            "resource monitor",
            before.resource_monitor.as_ref(),
            self.resource_monitor.as_ref(),
        );
    }
}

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

    pub fn named<'a>(snapshot: &'a Snapshot, name: &str) -> Option<&'a Self> {
        snapshot.get(&ObjectName::in_account(name))
    }

    /// A time since which nothing has run on it.
    pub fn idle_since(&self) -> Option<Time> {
        self.updated_on
            .filter(|_| self.is_suspended || self.is_disabled)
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
