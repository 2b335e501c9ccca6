//! A table's last 30 days, in one byte an hour.

use std::sync::Arc;

use crate::base::{Span, Time};

/// Four like days, and room around the earliest.
pub const HOURS_KEPT: usize = 30 * 24;
/// A poll changes a copy of the snapshot, and only the block that it writes to is copied.
const BLOCK: usize = 120;
/// Each step of an hour's row count is this much larger than the one before.
const STEP: f64 = 1.45;
const UNCOUNTED: u8 = 63;
/// Fewer empty hours than this are taken for outages.
const FEWEST_GAPS: usize = 4;

/// Two bits say in which halves of the hour the table was loaded, and six how many rows it gained.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hour(pub u8);

impl Hour {
    /// The table may or may not have been loaded.
    pub const UNSEEN: Self = Self(UNCOUNTED);

    pub fn new(halves: [bool; 2], rows: Option<f64>) -> Self {
        let count = rows.map_or(UNCOUNTED, |rows| match rows < 1.0 {
            true => 0,
            false => (rows.log(STEP).round() + 1.0).min(f64::from(UNCOUNTED - 1)) as u8,
        });
        Self(u8::from(halves[0]) << 7 | u8::from(halves[1]) << 6 | count)
    }

    pub fn halves(self) -> [bool; 2] {
        [self.0 & 0x80 != 0, self.0 & 0x40 != 0]
    }

    pub fn is_loaded(self) -> bool {
        self.0 > UNCOUNTED
    }

    /// To within a fifth. `None` where a purge, a rebuild or downtime hid the count.
    pub fn rows(self) -> Option<f64> {
        match self.0 & UNCOUNTED {
            0 => Some(0.0),
            UNCOUNTED => None,
            count => Some(STEP.powi(i32::from(count) - 1)),
        }
    }
}

/// Hours are numbered from the epoch.
pub fn hour_of(time: Time) -> i64 {
    time.0.div_euclid(Span::HOUR.0)
}

/// It ends at the latest hour that was set, so a table that has stopped keeps the past that shows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hours {
    /// The hour after the latest.
    end: i64,
    blocks: [Option<Arc<[Hour; BLOCK]>>; HOURS_KEPT / BLOCK],
}

impl Hours {
    pub fn range(&self) -> std::ops::Range<i64> {
        self.end.saturating_sub(HOURS_KEPT as i64)..self.end
    }

    pub fn get(&self, hour: i64) -> Hour {
        let place = hour.rem_euclid(HOURS_KEPT as i64) as usize;
        match &self.blocks[place / BLOCK] {
            Some(block) if self.range().contains(&hour) => block[place % BLOCK],
            _ => Hour::default(),
        }
    }

    pub fn set(&mut self, hour: i64, value: Hour) {
        for passed in self.end.max(hour.saturating_sub(HOURS_KEPT as i64))..hour {
            self.write(passed, Hour::default());
        }
        self.end = self.end.max(hour.saturating_add(1));
        if self.range().contains(&hour) {
            self.write(hour, value);
        }
    }

    /// Notes a load of which only the hour is known. It counts as late in that hour, which raises no false alarm.
    pub fn add_load_in_hour(&mut self, start: Time, rows: Option<f64>) {
        let hour = hour_of(start);
        let rows = self.get(hour).rows().zip(rows).map(|(old, new)| old + new);
        self.set(hour, Hour::new([false, true], rows));
    }

    /// An hourly load at the turn of the hour falls on either side of it. Counted by the hour, that leaves as many
    /// empty hours as hours with two loads. Such a table skips nothing, so its empty hours are filled.
    pub fn even_out(&mut self) {
        let is_loaded = |hour: i64| self.get(hour).is_loaded();
        let is_lone_gap =
            |hour: &i64| !is_loaded(*hour) && is_loaded(hour - 1) && is_loaded(hour + 1);
        let gaps = Vec::from_iter(self.range().filter(is_lone_gap));
        let loaded = self.range().filter(|hour| is_loaded(*hour));
        let mut counts = Vec::from_iter(loaded.filter_map(|hour| self.get(hour).rows()));
        counts.sort_by(f64::total_cmp);
        let Some(&usual) = counts
            .get(counts.len() / 2)
            .filter(|_| gaps.len() >= FEWEST_GAPS)
        else {
            return;
        };
        // Twice the rows are one step up or two, as they are rounded.
        let matches_gaps = |steps: f64| {
            let doubled = counts
                .iter()
                .filter(|rows| **rows > usual * STEP.powf(steps - 0.5));
            (0.6..=1.6).contains(&(doubled.count() as f64 / gaps.len() as f64))
        };
        if matches_gaps(1.0) || matches_gaps(2.0) {
            for hour in gaps {
                self.set(hour, Hour::new([false, true], None));
            }
        }
    }

    /// Marks the hours that have no load as unseen.
    pub fn mark_unseen(&mut self, from: Time, to: Time) {
        let last = hour_of(to);
        for hour in hour_of(from).max(last - HOURS_KEPT as i64)..=last {
            if !self.get(hour).is_loaded() {
                self.set(hour, Hour::UNSEEN);
            }
        }
    }

    /// The start of the earliest hour with a load.
    pub fn first_loaded(&self) -> Option<Time> {
        let hour = self.range().find(|hour| self.get(*hour).is_loaded())?;
        Some(Time::default() + Span::hours(hour))
    }

    /// The start of the latest hour with a load.
    pub fn last_loaded(&self) -> Option<Time> {
        let hour = self.range().rfind(|hour| self.get(*hour).is_loaded())?;
        Some(Time::default() + Span::hours(hour))
    }

    fn write(&mut self, hour: i64, value: Hour) {
        let place = hour.rem_euclid(HOURS_KEPT as i64) as usize;
        let (block, place) = (&mut self.blocks[place / BLOCK], place % BLOCK);
        if block.as_ref().map_or(Hour::default(), |block| block[place]) != value {
            let block = block.get_or_insert_with(|| Arc::new([Hour::default(); BLOCK]));
            Arc::make_mut(block)[place] = value;
        }
    }
}
