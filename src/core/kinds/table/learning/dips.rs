//! The times that a table lost half of its rows, and whether that is its habit.

use crate::base::{Span, Time};

/// A table that is being emptied and refilled is whole again within this time.
const REFILL: Span = Span::minutes(20);
/// Rows that are deleted in steps this close together are one loss.
const ONE_DELETION: Span = Span::hours(2);
/// Long enough for a monthly purge to be seen twice.
const REMEMBERED: Span = Span::days(100);
/// A table that is back at its earlier size within this time has lost nothing.
const BACKFILL: Span = Span::days(8);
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
    /// It has got rows since the open dip began, so a further fall is no step of that deletion.
    pub has_regrown: bool,
    /// The latest that outlasted a refill, newest first.
    pub past: [PastDip; 2],
    /// When it last more than doubled at once, as in a backfill, and from what.
    pub jump: Option<Dip>,
}

pub fn is_jump(before: u64, rows: u64) -> bool {
    before >= FEWEST_ROWS && rows / 2 >= before
}

impl Dips {
    pub fn observe(&mut self, before: u64, rows: u64, now: Time, abandoned_after: Span) {
        if let Some(dip) = self.open {
            let lasted = now - dip.since;
            let has_ended = rows > dip.rows_before / 2 || lasted >= abandoned_after.max(REFILL * 2);
            // A table that regrows slowly is purged again before it has half of its rows back.
            self.has_regrown |= rows > before;
            let is_apart = lasted > ONE_DELETION || self.has_regrown && lasted >= REFILL;
            let falls_again = is_apart && before >= FEWEST_ROWS && rows <= before / 2;
            if !has_ended && !falls_again {
                return;
            }
            if lasted >= REFILL {
                let since = dip.since;
                self.past = [PastDip { since, lasted }, self.past[0]];
            }
            (self.open, self.falling, self.has_regrown) = Default::default();
        }
        self.jump.take_if(|jump| now - jump.since > BACKFILL);
        let is_back = |jump: &mut Dip| {
            rows <= before / 2
                && (jump.rows_before / 2 + 1..jump.rows_before.saturating_mul(2)).contains(&rows)
        };
        if self.jump.take_if(is_back).is_some() {
            self.falling = Dip::default();
        } else if is_jump(before, rows) {
            self.jump.get_or_insert(Dip {
                since: now,
                rows_before: before,
            });
        } else if rows < before {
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

    /// Whether the table has lost rows like this before.
    pub fn is_habit(&self, dip: Dip) -> bool {
        let [last, before_last] = self.past;
        let off_a_week = (dip.since - last.since - Span::days(7)).0.abs();
        let is_a_month_on = (Span::days(27)..=Span::days(32)).contains(&(dip.since - last.since));
        dip.since - before_last.since <= REMEMBERED
            || Span(off_a_week) <= Span::hours(3)
            || is_a_month_on
    }

    /// The open dip, if it has lasted longer than a refill, and than the table's habit explains.
    pub fn unusual(&self, now: Time) -> Option<Dip> {
        let dip = self.open?;
        let ([last, before_last], is_habit) = (self.past, self.is_habit(dip));
        let allowed = match is_habit {
            true => last.lasted.max(before_last.lasted) * 2 + Span::HOUR,
            false => REFILL,
        };
        // A staging table that stays empty over a weekend is late, if anything, and has not shrunk.
        let is_mostly_low = is_habit && allowed > Span::hours(12);
        (!is_mostly_low && now - dip.since >= allowed).then_some(dip)
    }
}
