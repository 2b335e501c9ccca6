//! When things happen in an ordinary account. Its people work from 09:00 to 17:00 UTC.

use std::ops::Range;

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::time::{self, DAY};

const HISTORY: SignedDuration = SignedDuration::from_hours(35 * 24);

pub struct Calendar {
    pub random: fastrand::Rng,
    /// What is still to be lived.
    pub future: Range<Timestamp>,
}

impl Calendar {
    pub fn new(seed: u64, future: Range<Timestamp>) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            future,
        }
    }

    pub fn with_history(&self) -> Range<Timestamp> {
        self.future.start - HISTORY..self.future.end
    }

    /// The start of each day, those of the history too.
    pub fn days(&self) -> Vec<Timestamp> {
        let all = self.with_history();
        let days = all.start.as_millisecond() / DAY..=all.end.as_millisecond() / DAY;
        days.map(|day| time::timestamp(day * DAY)).collect()
    }

    /// Moments in working hours, about this many a week, those of the history too.
    pub fn at_work(&mut self, per_week: u32) -> Vec<Timestamp> {
        let is_workday = |day: &Timestamp| {
            let weekday = TimeZone::UTC.to_datetime(*day).weekday();
            !matches!(weekday, Weekday::Saturday | Weekday::Sunday)
        };
        let mut times = Vec::new();
        for day in self.days().into_iter().filter(is_workday) {
            for hour in 9..17 {
                if self.random.u32(..40) < per_week {
                    times.push(day + self.minutes(hour * 60..(hour + 1) * 60));
                }
            }
        }
        times
    }

    pub fn future_at_work(&mut self, per_week: u32) -> Vec<Timestamp> {
        let mut times = self.at_work(per_week);
        times.retain(|time| self.future.contains(time));
        times
    }

    pub fn minutes(&mut self, range: Range<i64>) -> SignedDuration {
        SignedDuration::from_secs(self.random.i64(range.start * 60..range.end * 60))
    }
}
