//! When a table's next load is due: by when it came on like days, after a load like its last.

use super::loads::{DAY, HOUR, Loads, SLOT, Slot, WEEK, slot_of, start_of};
use super::rhythm::{Rhythm, is_near_clock_change};
use super::statistics::quantile;
use crate::base::{Span, Time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Due {
    /// On most like days, the load had come by now.
    pub usually_by: Time,
    pub late_at: Time,
    /// At least two like days agree.
    pub is_certain: bool,
}

/// Where the wait for a load begins.
#[derive(Clone, Copy)]
pub enum Since {
    Load(Time),
    /// The end of a holiday, or of a time that was not observed.
    Moment(Time),
}

impl Since {
    fn time(self) -> Time {
        let (Self::Load(time) | Self::Moment(time)) = self;
        time
    }
}

/// `None` if no like day has been seen.
pub fn next_due(loads: &Loads, rhythm: &Rhythm, since: Since) -> Option<Due> {
    let now = slot_of(since.time());
    let may_shift = is_near_clock_change(now);
    let wait_on = |days_back: Slot| {
        let wait = |shift| wait_after(loads, rhythm, since, now - days_back * DAY + shift);
        let plain = wait(0)?;
        // If the clocks went forward, the last load of a day comes an hour before that of its like days.
        let shifted = may_shift.then(|| wait(HOUR)).flatten();
        Some(
            shifted
                .filter(|wait| *wait > plain + 2 * HOUR)
                .unwrap_or(plain),
        )
    };
    let mut on_like_days: Vec<Slot> = (1..=4)
        .filter_map(|weeks| wait_on(weeks * WEEK / DAY))
        .collect();
    on_like_days.sort_unstable();
    // The longest wait may have been an outage, if there are enough others to tell.
    let outages = usize::from(on_like_days.len() > 2);
    let usual = *on_like_days.iter().rev().nth(outages)?;

    // Four like days say little of how punctual it is, so the other days with such a wait count too.
    let reach = (usual / 2).clamp(HOUR, DAY / 2);
    let time_of_day = |wait: Slot| (wait - usual + DAY / 2).rem_euclid(DAY) - DAY / 2;
    let mut delays: Vec<Slot> = (1..=28).filter_map(wait_on).map(time_of_day).collect();
    delays.retain(|delay| delay.abs() <= reach);
    delays.sort_unstable();
    let [early, middle, late] =
        [0.15, 0.5, 0.85].map(|share| quantile(&delays, share).unwrap_or(0));

    let wait = usual + late.max(middle).max(-HOUR);
    let usually_by = match rhythm.is_interval {
        true => since.time() + SLOT * wait,
        false => start_of(now + wait + 1),
    };
    let for_its_spread = SLOT * (late - early - 1).max(0) * 3 / 2;
    Some(Due {
        usually_by,
        late_at: usually_by + least_grace(rhythm, usual, may_shift).max(for_its_spread),
        is_certain: on_like_days.len() > 1,
    })
}

/// How long it took, from `slot` on an earlier day, until enough loads had come.
fn wait_after(loads: &Loads, rhythm: &Rhythm, since: Since, slot: Slot) -> Option<Slot> {
    let (mut start, mut next) = (slot, loads.after(slot));
    if let Since::Load(_) = since {
        // A load that came early today must not be expected again at its usual time.
        let like = loads.nearest(slot)?;
        let reach = if rhythm.is_interval {
            rhythm.usual_pause
        } else {
            DAY / 2
        };
        if (loads.all[like].slot - slot).abs() <= reach {
            next = like + 1;
            if rhythm.is_interval {
                start = loads.all[like].slot;
            }
        }
    }
    let end = loads.all.get(next + rhythm.loads_to_miss - 1)?.slot;
    loads.saw_all(start, end).then_some(end - start)
}

/// Over an hour, so that a change of the clocks is never news, except where loads follow each other closely.
fn least_grace(rhythm: &Rhythm, wait: Slot, may_shift: bool) -> Span {
    let is_frequent = rhythm.usual_pause == 1;
    let ends_a_pause = wait > rhythm.loads_to_miss as Slot + HOUR;
    if is_frequent && !(may_shift && ends_a_pause) {
        Span::minutes(if rhythm.is_interval { 25 } else { 15 })
    } else {
        (SLOT * rhythm.usual_pause / 4).clamp(Span::minutes(70), Span::minutes(90))
    }
}
