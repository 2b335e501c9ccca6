//! One table's feed, its fault if it has one, and the weeks in which warnings are judged.

use std::ops::Range;

use frostwatch_sim::{Feed, Shape, Way};
use jiff::{SignedDuration, Timestamp};

pub const JUDGED_DAYS: i64 = 14;
/// What the tuned baseline trains on.
const EARLIER_DAYS: i64 = 98;

pub fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Stop,
    DropToATenth,
    LossOfRows,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::Stop, Self::DropToATenth, Self::LossOfRows];
}

#[derive(Clone)]
pub struct Trial {
    pub name: String,
    pub feed: Feed,
    /// It loads every 15 minutes or faster.
    pub is_frequent: bool,
    pub begins: Timestamp,
    pub judged: Range<Timestamp>,
    /// With the time of the first load that it spoils.
    pub fault: Option<(Fault, Timestamp)>,
    /// Times at which a warning is not false.
    pub excused: Vec<Range<Timestamp>>,
}

impl Trial {
    /// `None` where the fault cannot befall this feed.
    pub fn with_fault(mut self, fault: Fault, after: Timestamp) -> Option<Self> {
        let is_appended = self.feed.way == Way::Append;
        let shows_at = match fault {
            Fault::Stop => self.feed.stop(after)?,
            Fault::DropToATenth if self.feed.way == Way::Update => return None,
            Fault::DropToATenth => self.feed.thin(after)?,
            Fault::LossOfRows if !is_appended && self.feed.way != Way::Update => return None,
            Fault::LossOfRows => *self.feed.loses_rows_at.insert(after),
        };
        self.fault = Some((fault, shows_at));
        Some(self)
    }
}

/// For each shape, `each` healthy tables and a quarter as many with each fault. They begin all over the year.
pub fn simulated(seed: u64, each: usize) -> impl Iterator<Item = Trial> {
    let mut dice = fastrand::Rng::with_seed(seed);
    let faults = Fault::ALL
        .into_iter()
        .flat_map(move |fault| vec![Some(fault); each / 4]);
    let faults = std::iter::repeat_n(None, each).chain(faults);
    let plans = Shape::ALL
        .into_iter()
        .flat_map(move |shape| faults.clone().map(move |fault| (shape, fault)));
    plans.filter_map(move |(shape, fault)| {
        let begins = Timestamp::UNIX_EPOCH + days(20_454 + dice.i64(0..365));
        let judged = begins + days(EARLIER_DAYS)..begins + days(EARLIER_DAYS + JUDGED_DAYS);
        let after = judged.start + days(5).mul_f64(dice.f64());
        let trial = Trial {
            name: format!("{shape:?}"),
            feed: shape.feed(dice.u64(..), begins..judged.end),
            is_frequent: matches!(shape, Shape::Streaming | Shape::Daytime),
            begins,
            judged,
            fault: None,
            excused: Vec::new(),
        };
        match fault {
            None => Some(trial),
            Some(_) if shape == Shape::ByHand => None,
            Some(fault) => trial.with_fault(fault, after),
        }
    })
}
