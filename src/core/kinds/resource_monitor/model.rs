//! A resource monitor as SHOW describes it.

use jiff::ToSpan;
use jiff::tz::Offset;

use crate::base::{Time, keywords};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Differences, Header, InSql, Kind, KindDeclaration, Object, Snapshot};

keywords! {
    pub enum Level {
        Account = "account",
        Warehouse = "warehouse",
    }
}

keywords! {
    pub enum Frequency {
        Daily = "daily",
        Weekly = "weekly",
        Monthly = "monthly",
        Yearly = "yearly",
        Never = "never",
    }
}

#[derive(Clone, Debug, Default)]
pub struct ResourceMonitor {
    pub header: Header,
    /// `None` if it is attached to nothing.
    pub level: Option<Level>,
    pub quota: Option<f64>,
    pub used: Option<f64>,
    /// The lower of its two suspend thresholds, in percent.
    pub suspends_at: Option<f64>,
    pub frequency: Option<Frequency>,
    pub start_time: Option<Time>,
    /// It suspends its warehouses then, whatever they have used.
    pub end_time: Option<Time>,
}

impl ResourceMonitor {
    /// The credits at which it suspends its warehouses.
    pub fn limit(&self) -> Option<f64> {
        Some(self.quota? * self.suspends_at? / 100.0).filter(|limit| *limit > 0.0)
    }

    pub fn has_ended(&self) -> bool {
        self.end_time.is_some_and(|end| end <= self.header.seen_at)
    }

    /// Whether it can stop the warehouse of this name.
    pub fn governs(&self, snapshot: &Snapshot, warehouse: &str) -> bool {
        let own = || {
            Warehouse::named(snapshot, warehouse)?
                .resource_monitor
                .as_ref()
        };
        self.level == Some(Level::Account) || own() == Some(self.name())
    }

    /// The start and the end of the present interval. Credits return to zero at midnight UTC.
    pub fn interval(&self) -> Option<(Time, Time)> {
        let date = |time: Time| Offset::UTC.to_datetime(time.timestamp()).date();
        let (first, today) = (date(self.start_time?), date(self.header.seen_at));
        let days = i64::from(first.until(today).ok()?.get_days());
        let (step, about_days) = match self.frequency? {
            Frequency::Daily => (1.day(), 1),
            Frequency::Weekly => (1.week(), 7),
            Frequency::Monthly => (1.month(), 31),
            Frequency::Yearly => (1.year(), 366),
            Frequency::Never => return None,
        };
        let keeps_to_months_end =
            self.frequency == Some(Frequency::Monthly) && first == first.last_of_month();
        let reset = |count: i64| {
            let day = first.checked_add(step.checked_mul(count).ok()?).ok()?;
            let day = if keeps_to_months_end {
                day.last_of_month()
            } else {
                day
            };
            Some(Time::from(Offset::UTC.to_timestamp(day.into()).ok()?))
        };
        let next = (days / about_days..)
            .find(|count| reset(*count).is_none_or(|at| at > self.header.seen_at))?;
        reset(next - 1).zip(reset(next))
    }
}

impl Object for ResourceMonitor {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 5,
        name: "resource_monitor",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        self.has_ended()
            || self
                .limit()
                .zip(self.used)
                .is_some_and(|(limit, used)| used >= limit)
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        differences.value("quota", before.quota, self.quota);
        differences.value("suspend threshold", before.suspends_at, self.suspends_at);
    }
}
