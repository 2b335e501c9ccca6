//! The shapes of feeds. A seed picks each one's zone, hours, size and noise.

use std::f64::consts::TAU;
use std::ops::Range;

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::loads::{Feed, Load, Way};
use crate::time::{self, DAY, HOUR, MINUTE, Ms};

const ZONES: [&str; 7] = [
    "UTC",
    "America/Los_Angeles",
    "America/New_York",
    "Europe/London",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Australia/Sydney",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// Every 2 to 15 minutes, busier by day and in the week.
    Streaming,
    /// Every 5 to 15 minutes, in the working hours of weekdays.
    Daytime,
    /// At random, some six times an hour, in the working hours of weekdays.
    Office,
    /// At random round the clock, in rushes and lulls, and in very uneven sizes.
    Bursty,
    Hourly,
    /// Hourly, and 2% larger each day.
    Growing,
    /// Hourly updates that add no rows.
    Updated,
    /// Hourly, and rows are purged after a week.
    Rolling,
    /// Hourly, with an outage of 30 hours three weeks before its end.
    Scarred,
    /// Every 90 minutes to 7 hours, whatever the time of day.
    Interval,
    TwiceADay,
    Nightly,
    /// Nightly, at any time within three hours.
    Unpunctual,
    /// Nightly, in several commits over up to 90 minutes.
    LongBatch,
    Weekdays,
    SundayToThursday,
    Weekly,
    /// Nightly, by `CREATE OR REPLACE`.
    Rebuilt,
    /// Nightly, emptied and then filled.
    Refilled,
    /// Nightly, and reclustered.
    Clustered,
    /// Now and then. It has no pattern to break.
    ByHand,
}

impl Shape {
    pub const ALL: [Self; 21] = [
        Self::Streaming,
        Self::Daytime,
        Self::Office,
        Self::Bursty,
        Self::Hourly,
        Self::Growing,
        Self::Updated,
        Self::Rolling,
        Self::Scarred,
        Self::Interval,
        Self::TwiceADay,
        Self::Nightly,
        Self::Unpunctual,
        Self::LongBatch,
        Self::Weekdays,
        Self::SundayToThursday,
        Self::Weekly,
        Self::Rebuilt,
        Self::Refilled,
        Self::Clustered,
        Self::ByHand,
    ];

    pub fn feed(self, seed: u64, during: Range<Timestamp>) -> Feed {
        let mut maker = Maker::new(seed, &during);
        let every_day = |_| true;
        let mut loads = match self {
            Self::Streaming => {
                let every = maker.pick(&[2, 5, 10, 15]) * MINUTE;
                maker.steady(every, 0.0)
            }
            Self::Daytime => maker.daytime(),
            Self::Office => maker.office(),
            Self::Bursty => maker.bursty(),
            Self::Hourly | Self::Updated | Self::Rolling | Self::Scarred => maker.steady(HOUR, 0.0),
            Self::Growing => maker.steady(HOUR, 0.02),
            Self::Interval => {
                let every = maker.pick(&[90, 120, 180, 300, 360, 420]) * MINUTE;
                maker.steady(every, 0.0)
            }
            Self::TwiceADay => maker.twice_a_day(),
            Self::Nightly | Self::Clustered => maker.batches(every_day, 25 * MINUTE, 0.15),
            Self::Rebuilt | Self::Refilled => maker.batches(every_day, 25 * MINUTE, 0.01),
            Self::Unpunctual => maker.batches(every_day, 3 * HOUR, 0.25),
            Self::LongBatch => maker.long_batches(),
            Self::Weekdays => maker.batches(is_weekday, 25 * MINUTE, 0.15),
            Self::SundayToThursday => {
                maker.batches(|day| is_weekday(day.next()), 25 * MINUTE, 0.15)
            }
            Self::Weekly => {
                let weekday = Weekday::Monday.wrapping_add(maker.dice.i64(0..7));
                maker.batches(|day| day == weekday, 25 * MINUTE, 0.15)
            }
            Self::ByHand => maker.by_hand(),
        };
        loads.retain(|load| during.contains(&load.at));
        loads.sort_by_key(|load| load.at);
        let mut feed = Feed {
            loads,
            way: match self {
                Self::Updated => Way::Update,
                Self::Rebuilt => Way::Rebuild,
                Self::Refilled => Way::Refill,
                _ => Way::Append,
            },
            keeps: (self == Self::Rolling).then_some(SignedDuration::from_hours(7 * 24)),
            is_clustered: self == Self::Clustered,
            loses_rows_at: None,
        };
        if self == Self::Scarred {
            let since = maker.during.end - maker.dice.i64(17 * DAY..27 * DAY);
            feed.skip(time::timestamp(since), SignedDuration::from_hours(30));
        }
        feed
    }
}

fn is_weekday(day: Weekday) -> bool {
    !matches!(day, Weekday::Saturday | Weekday::Sunday)
}

struct Maker {
    dice: fastrand::Rng,
    during: Range<Ms>,
    zone: TimeZone,
    size: f64,
}

impl Maker {
    fn new(seed: u64, during: &Range<Timestamp>) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        Self {
            during: during.start.as_millisecond()..during.end.as_millisecond(),
            zone: TimeZone::get(ZONES[dice.usize(..ZONES.len())]).unwrap_or(TimeZone::UTC),
            size: 10_f64.powf(2.3 + 3.5 * dice.f64()),
            dice,
        }
    }

    fn pick(&mut self, choices: &[i64]) -> i64 {
        choices[self.dice.usize(..choices.len())]
    }

    /// A factor whose logarithm is normal, with this deviation.
    fn noise(&mut self, deviation: f64) -> f64 {
        let radius = (-2.0 * (1.0 - self.dice.f64()).ln()).sqrt();
        (deviation * radius * (TAU * self.dice.f64()).cos()).exp()
    }

    fn load(&mut self, at: Ms, factor: f64, deviation: f64) -> Load {
        Load {
            at: time::timestamp(at),
            rows: (self.size * factor * self.noise(deviation)) as i64 + 1,
        }
    }

    /// This local time of day, on each of these days.
    fn days(&self, is_on: impl Fn(Weekday) -> bool, minute: i64) -> Vec<Ms> {
        let first = self
            .zone
            .to_datetime(time::timestamp(self.during.start - DAY));
        let dates = first
            .date()
            .series(1.day())
            .filter(|date| is_on(date.weekday()));
        let local = dates.map(|date| date.at((minute / 60 % 24) as i8, (minute % 60) as i8, 0, 0));
        let times = local.flat_map(|local| self.zone.to_timestamp(local));
        let times = times.map(Timestamp::as_millisecond);
        times.take_while(|at| *at < self.during.end).collect()
    }

    fn season(&self, at: Ms) -> f64 {
        let local = self.zone.to_datetime(time::timestamp(at));
        let hours = f64::from(local.hour()) + f64::from(local.minute()) / 60.0;
        let by_day = 1.0 - 0.7 * (TAU * (hours - 3.0) / 24.0).cos();
        by_day
            * if is_weekday(local.weekday()) {
                1.0
            } else {
                0.4
            }
    }

    fn steady(&mut self, every: Ms, growth_per_day: f64) -> Vec<Load> {
        let first = self.during.start + self.dice.i64(0..every);
        let slots = first..self.during.end;
        let load = |slot: Ms| {
            let at = slot + self.dice.i64(0..=every / 10);
            let growth = (1.0 + growth_per_day).powf((at - first) as f64 / DAY as f64);
            self.load(at, self.season(at) * growth, 0.2)
        };
        slots.step_by(every as usize).map(load).collect()
    }

    fn batches(&mut self, is_on: impl Fn(Weekday) -> bool, delay: Ms, deviation: f64) -> Vec<Load> {
        let minute = self.dice.i64(0..24 * 60);
        self.batches_at(self.days(is_on, minute), delay, deviation)
    }

    fn batches_at(&mut self, times: Vec<Ms>, delay: Ms, deviation: f64) -> Vec<Load> {
        let load = |due: Ms| {
            let at = due + self.dice.i64(0..=delay);
            self.load(at, 1.0, deviation)
        };
        times.into_iter().map(load).collect()
    }

    fn twice_a_day(&mut self) -> Vec<Load> {
        let (minute, apart) = (self.dice.i64(0..24 * 60), self.pick(&[4, 8, 12]) * 60);
        let mut loads = self.batches_at(self.days(|_| true, minute), 20 * MINUTE, 0.15);
        self.size *= self.pick(&[1, 8]) as f64;
        loads.extend(self.batches_at(self.days(|_| true, minute + apart), 20 * MINUTE, 0.15));
        loads
    }

    fn long_batches(&mut self) -> Vec<Load> {
        let mut loads = Vec::new();
        for batch in self.batches(|_| true, 20 * MINUTE, 0.15) {
            let (commits, length) = (self.dice.i64(2..8), self.dice.i64(20..90));
            loads.extend((0..commits).map(|commit| Load {
                at: batch.at + SignedDuration::from_mins(length * commit / (commits - 1)),
                rows: batch.rows / commits + 1,
            }));
        }
        loads
    }

    fn daytime(&mut self) -> Vec<Load> {
        let (opens, length) = (self.dice.i64(6..10) * 60, self.dice.i64(8..13) * HOUR);
        let every = self.pick(&[5, 10, 15]) * MINUTE;
        let days = self.days(is_weekday, opens).into_iter();
        let times = days.flat_map(|start| (start..start + length).step_by(every as usize));
        self.batches_at(times.collect(), MINUTE, 0.3)
    }

    fn office(&mut self) -> Vec<Load> {
        let days = self.days(is_weekday, 8 * 60).into_iter();
        let times = days
            .flat_map(|start| vec![start; self.dice.usize(45..75)])
            .collect();
        self.batches_at(times, 10 * HOUR, 0.6)
    }

    fn bursty(&mut self) -> Vec<Load> {
        let (mut at, mut loads) = (self.during.start, Vec::new());
        while at < self.during.end {
            let mean = if self.dice.f64() < 0.15 {
                25 * MINUTE
            } else {
                3 * MINUTE
            };
            at += (-(1.0 - self.dice.f64()).ln() * mean as f64) as Ms;
            loads.push(self.load(at, self.season(at), 1.0));
        }
        loads
    }

    fn by_hand(&mut self) -> Vec<Load> {
        let length = self.during.end - self.during.start;
        let count = self.dice.i64(1..=12) * length / (30 * DAY);
        self.batches_at(vec![self.during.start; count.max(1) as usize], length, 2.0)
    }
}
