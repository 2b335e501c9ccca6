//! The times that a table lost half of its rows, and whether that is its habit.

use crate::base::{Span, Time};

/// A table that is being emptied and refilled is whole again within this time.
const REFILL: Span = Span::minutes(20);
/// Rows that are deleted in steps this close together are one loss.
const ONE_DELETION: Span = Span::hours(2);
/// Long enough for a monthly purge to be seen twice.
const REMEMBERED: Span = Span::days(100);
const FEWEST_ROWS: u64 = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dip {
    pub since: Time,
    pub rows_before: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PastDip {
    pub since: Time,
    pub lasted: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dips {
    /// The most rows that it had since it began to lose some, and when it last lost any.
    pub falling: Dip,
    pub open: Option<Dip>,
    /// The latest that outlasted a refill, newest first.
    pub past: [PastDip; 2],
}

impl Dips {
    pub fn observe(&mut self, before: u64, rows: u64, now: Time, abandoned_after: Span) {
        if let Some(dip) = self.open {
            let lasted = now - dip.since;
            let has_ended = rows > dip.rows_before / 2 || lasted >= abandoned_after.max(REFILL * 2);
            // A table that regrows slowly is purged again before it has half of its rows back.
            let falls_again = lasted > ONE_DELETION && before >= FEWEST_ROWS && rows <= before / 2;
            if !has_ended && !falls_again {
                return;
            }
            if lasted >= REFILL {
                let since = dip.since;
                self.past = [PastDip { since, lasted }, self.past[0]];
            }
            (self.open, self.falling) = Default::default();
        }
        if rows < before {
            let goes_on = now - self.falling.since <= ONE_DELETION;
            let rows_before = before.max(if goes_on { self.falling.rows_before } else { 0 });
            self.falling = Dip {
                since: now,
                rows_before,
            };
            self.open =
                (rows_before >= FEWEST_ROWS && rows <= rows_before / 2).then_some(self.falling);
        }
    }

    /// The open dip, if it has lasted longer than a refill, and than the table's habit explains.
    pub fn unusual(&self, now: Time) -> Option<Dip> {
        let dip = self.open?;
        let [last, before_last] = self.past;
        let off_a_week = (dip.since - last.since - Span::days(7)).0.abs();
        let is_habit =
            dip.since - before_last.since <= REMEMBERED || Span(off_a_week) <= Span::hours(3);
        let allowed = match is_habit {
            true => last.lasted.max(before_last.lasted) * 2 + Span::HOUR,
            false => REFILL,
        };
        // A staging table that stays empty over a weekend is late, if anything, and has not shrunk.
        let is_mostly_low = is_habit && allowed > Span::hours(12);
        (!is_mostly_low && now - dip.since >= allowed).then_some(dip)
    }
}
