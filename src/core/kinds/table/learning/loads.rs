//! A table's past as a list of loads, in which like days can be looked up.

use super::hours::{Hour, Hours};
use super::statistics::quantile;
use crate::base::{Span, Time};

/// A half hour, numbered from the epoch.
pub type Slot = i64;

pub const SLOT: Span = Span::minutes(30);
pub const HOUR: Slot = 2;
pub const DAY: Slot = 24 * HOUR;
pub const WEEK: Slot = 7 * DAY;

/// A batch takes at most this long, and is followed by a pause of at least this.
const BATCH: Slot = 3 * HOUR;

pub fn slot_of(time: Time) -> Slot {
    time.0.div_euclid(SLOT.0)
}

pub fn start_of(slot: Slot) -> Time {
    Time::default() + SLOT * slot
}

/// A half hour in which the table changed, or a whole batch at its end.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub slot: Slot,
    pub rows: Option<Rows>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub count: f64,
    /// Of one more than the count. It is needed many times over.
    pub logarithm: f64,
}

impl Rows {
    fn new(count: f64) -> Self {
        let logarithm = count.ln_1p();
        Self { count, logarithm }
    }
}

pub struct Loads {
    /// Oldest first.
    pub all: Vec<Load>,
    /// For a table that loads in batches: the slots that one takes at the most.
    pub batch_length: Option<Slot>,
    /// The first slot that was observed.
    pub from: Slot,
    unseen: Vec<Slot>,
}

impl Loads {
    /// To the half hour, for telling when it loads.
    pub fn of(hours: &Hours, known_from: Time) -> Self {
        Self::read(hours, known_from, Hour::halves)
    }

    /// One an hour at the most, as rows are counted by the hour.
    pub fn hourly(hours: &Hours, known_from: Time) -> Self {
        Self::read(hours, known_from, |hour| {
            [!hour.halves()[1], hour.halves()[1]]
        })
    }

    fn read(hours: &Hours, known_from: Time, halves: fn(Hour) -> [bool; 2]) -> Self {
        let first = hours.range().start.max(slot_of(known_from) / HOUR);
        let (mut all, mut unseen) = (Vec::new(), Vec::new());
        for number in first..hours.range().end {
            let (hour, slot) = (hours.get(number), number * HOUR);
            if hour.is_loaded() {
                let rows = hour.rows().map(Rows::new);
                let loaded = (slot..).zip(halves(hour)).filter(|(_, is)| *is);
                all.extend(loaded.map(|(slot, _)| Load { slot, rows }));
            } else if hour.rows().is_none() {
                unseen.push(slot);
            }
        }
        let mut loads = Self {
            all,
            batch_length: None,
            from: first * HOUR,
            unseen,
        };
        loads.join_batches();
        loads
    }

    /// A batch commits once on one day and thrice on the next, and is one load all the same.
    fn join_batches(&mut self) {
        // Loads that are hours apart as a rule are each a batch, also when two come a little closer.
        let mut gaps = Vec::from_iter(self.all.windows(2).map(|two| two[1].slot - two[0].slot));
        gaps.sort_unstable();
        let spaced = quantile(&gaps, 0.25).filter(|gap| *gap > HOUR);
        let pause = spaced.map_or(BATCH, |gap| (gap / 2).clamp(HOUR, BATCH));
        let runs = || self.all.chunk_by(|a, b| b.slot - a.slot < pause);
        let mut lengths: Vec<Slot> = runs()
            .map(|run| run[run.len() - 1].slot - run[0].slot + 1)
            .collect();
        lengths.sort_unstable();
        self.batch_length = quantile(&lengths, 0.9).filter(|length| *length <= BATCH);
        if self.batch_length.is_some() {
            let join = |run: &[Load]| Load {
                slot: run[run.len() - 1].slot,
                rows: run
                    .iter()
                    .map(|load| Some(load.rows?.count))
                    .sum::<Option<f64>>()
                    .map(Rows::new),
            };
            self.all = runs().map(join).collect();
        }
    }

    /// The position of the first load later than `slot`.
    pub fn after(&self, slot: Slot) -> usize {
        self.all.partition_point(|load| load.slot <= slot)
    }

    /// The position of the load that is nearest to `slot`. Of two, the later.
    pub fn nearest(&self, slot: Slot) -> Option<usize> {
        self.nearest_by(slot, |before, after| before < after)
    }

    /// As [`Self::nearest`], but of two the earlier.
    pub fn nearest_or_earlier(&self, slot: Slot) -> Option<usize> {
        self.nearest_by(slot, |before, after| before <= after)
    }

    fn nearest_by(&self, slot: Slot, takes_earlier: fn(Slot, Slot) -> bool) -> Option<usize> {
        let next = self.after(slot);
        match (next.checked_sub(1), self.all.get(next)) {
            (Some(last), Some(load))
                if takes_earlier(slot - self.all[last].slot, load.slot - slot) =>
            {
                Some(last)
            }
            (_, Some(_)) => Some(next),
            (last, None) => last,
        }
    }

    /// Whether all the time between two slots was observed.
    pub fn saw_all(&self, from: Slot, to: Slot) -> bool {
        let next = self.unseen.partition_point(|slot| slot + HOUR <= from);
        from >= self.from && self.unseen.get(next).is_none_or(|slot| *slot >= to)
    }

    /// The start of the unseen time that reaches up to `slot`.
    pub fn unseen_since(&self, slot: Slot) -> Slot {
        let earlier = self.unseen.iter().rev().filter(|unseen| **unseen <= slot);
        earlier.fold(slot, |since, unseen| {
            if since - unseen <= HOUR {
                *unseen
            } else {
                since
            }
        })
    }

    /// The pairs of loads that are known to have had none between them.
    pub fn pauses(&self) -> impl Iterator<Item = (Slot, Slot)> {
        let pairs = self.all.windows(2).map(|two| (two[0].slot, two[1].slot));
        pairs.filter(|(from, to)| self.saw_all(*from, *to))
    }

    /// From the first load to the last.
    pub fn length(&self) -> Slot {
        let ends = self.all.first().zip(self.all.last());
        ends.map_or(0, |(first, last)| last.slot - first.slot)
    }
}
