//! The loads of one table, the faults that can befall them, and what SHOW TABLES makes of them.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use crate::time::{self, DAY, HOUR, MINUTE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    pub at: Timestamp,
    pub rows: i64,
}

/// What a load does to its table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Way {
    #[default]
    Append,
    /// `CREATE OR REPLACE`
    Rebuild,
    /// It empties the table some minutes before it fills it.
    Refill,
    /// It changes rows, and adds none.
    Update,
}

#[derive(Clone, Debug, Default)]
pub struct Feed {
    /// Oldest first.
    pub loads: Vec<Load>,
    pub way: Way,
    /// Older rows are purged each night.
    pub keeps: Option<SignedDuration>,
    /// Its size moves by itself each night.
    pub is_clustered: bool,
    /// When four fifths of its rows are deleted.
    pub loses_rows_at: Option<Timestamp>,
}

/// The table just after something happened to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub at: Timestamp,
    pub rows: i64,
    pub bytes: i64,
    pub is_created: bool,
    /// `false` for reclustering.
    pub is_dml: bool,
}

enum Event {
    Load(i64),
    Empty,
    Purge(SignedDuration),
    Recluster,
    Loss,
}

impl Feed {
    /// Gives the time of the first load that is missed.
    pub fn stop(&mut self, after: Timestamp) -> Option<Timestamp> {
        let missed = self.loads.iter().find(|load| load.at >= after)?.at;
        self.loads.retain(|load| load.at < missed);
        Some(missed)
    }

    /// From now on loads bring a tenth of their rows. Gives the time of the first.
    pub fn thin(&mut self, after: Timestamp) -> Option<Timestamp> {
        let first = self.loads.iter().position(|load| load.at >= after)?;
        for load in &mut self.loads[first..] {
            load.rows = (load.rows / 10).max(1);
        }
        Some(self.loads[first].at)
    }

    /// An outage that ends.
    pub fn skip(&mut self, since: Timestamp, length: SignedDuration) {
        self.loads
            .retain(|load| !(since..since + length).contains(&load.at));
    }

    /// All that happens to the table from its first load until `end`.
    pub fn changes(&self, end: Timestamp) -> Vec<Change> {
        let mut dice = fastrand::Rng::with_seed(self.loads.len() as u64);
        let (mut rows, mut kept) = (0, VecDeque::new());
        let change = |(at, event): (Timestamp, Event)| {
            match (&event, self.way) {
                (Event::Load(count), Way::Append) => {
                    rows += count;
                    kept.push_back(Load { at, rows: *count });
                }
                (Event::Load(count), Way::Update) if rows == 0 => rows = count * 100,
                (Event::Load(_), Way::Update) | (Event::Recluster, _) => {}
                (Event::Load(count), Way::Rebuild | Way::Refill) => rows = *count,
                (Event::Empty, _) => rows = 0,
                (Event::Purge(age), _) => {
                    kept.retain(|load| load.at > at - *age);
                    rows = kept.iter().map(|load| load.rows).sum();
                }
                (Event::Loss, _) => {
                    rows /= 5;
                    kept.iter_mut().for_each(|load| load.rows /= 5);
                }
            }
            Change {
                at,
                rows,
                bytes: if rows == 0 {
                    0
                } else {
                    512 * (rows / 6 + dice.i64(1..1000))
                },
                is_created: matches!(event, Event::Load(_)) && self.way == Way::Rebuild,
                is_dml: !matches!(event, Event::Recluster),
            }
        };
        self.events(end).into_iter().map(change).collect()
    }

    fn events(&self, end: Timestamp) -> Vec<(Timestamp, Event)> {
        let mut events = Vec::new();
        for load in &self.loads {
            if self.way == Way::Refill {
                events.push((
                    time::timestamp(load.at.as_millisecond() - 8 * MINUTE),
                    Event::Empty,
                ));
            }
            events.push((load.at, Event::Load(load.rows)));
        }
        let first_day = self
            .loads
            .first()
            .map_or(end, |load| load.at)
            .as_millisecond()
            / DAY;
        for day in first_day + 1..=end.as_millisecond() / DAY {
            let night = time::timestamp(day * DAY + 3 * HOUR);
            events.extend(self.keeps.map(|age| (night, Event::Purge(age))));
            events.extend(self.is_clustered.then_some((night, Event::Recluster)));
        }
        events.extend(self.loses_rows_at.map(|at| (at, Event::Loss)));
        events.retain(|(at, _)| *at < end);
        events.sort_by_key(|(at, _)| *at);
        events
    }
}
