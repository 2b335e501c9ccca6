//! How long a task's good runs took on each of its last days, in a fixed size.

use serde::{Deserialize, Serialize};

use crate::base::{Span, Time, keep_latest};

/// Enough for a nightly task to have a past before three slow runs.
const MAX_DAYS: usize = 12;

/// Oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Days(Vec<Day>);

/// Days since the epoch, runs, and their total and their longest in seconds. Each task keeps many, so it is small.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Day(u16, u16, u32, u32);

impl Days {
    pub fn add(&mut self, scheduled: Time, took: Span) {
        let number = (scheduled.0 / Span::DAY.0).clamp(0, u16::MAX.into()) as u16;
        let seconds = took.as_seconds().round() as u32;
        match self.0.iter_mut().find(|day| day.0 == number) {
            Some(Day(_, runs, total, longest)) => {
                (*runs, *total) = (runs.saturating_add(1), total.saturating_add(seconds));
                *longest = seconds.max(*longest);
            }
            None => {
                _ = keep_latest(
                    &mut self.0,
                    Day(number, 1, seconds, seconds),
                    MAX_DAYS,
                    |day| day.0,
                )
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Day> + Clone {
        self.0.iter()
    }
}

impl Day {
    /// Midnight in UTC.
    pub fn start(self) -> Time {
        Time(0) + Span::days(self.0.into())
    }

    pub fn runs(self) -> usize {
        self.1.into()
    }

    pub fn mean(self) -> Span {
        Span::seconds(self.2.into()) / i64::from(self.1.max(1))
    }

    pub fn longest(self) -> Span {
        Span::seconds(self.3.into())
    }
}
