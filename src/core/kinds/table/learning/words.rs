//! A table's pattern, as a message says it.

use super::loads::{DAY, HOUR, Loads, SLOT, Slot, WEEK};
use super::rhythm::Rhythm;
use crate::base::{Span, Time};

const WEEKDAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];
/// The epoch was a Thursday.
const EPOCH_WEEKDAY: Slot = 3;

/// Times and weekdays are those of the zone that people are shown, as its clocks are `now`.
pub fn expectation(mut loads: Loads, rhythm: &Rhythm, now: Time) -> String {
    let now = now.shown();
    let (zone, offset) = (
        now.strftime("%Z"),
        Span::seconds(now.offset().seconds().into()),
    );
    let ahead = (offset.as_seconds() / SLOT.as_seconds()).ceil() as Slot;
    loads.all.iter_mut().for_each(|load| load.slot += ahead);
    let loads = &loads;
    let every = match rhythm.usual_pause {
        1 => "at least every 30 minutes".to_owned(),
        HOUR => "about every hour".to_owned(),
        pause => format!("about every {}", SLOT * pause),
    };
    let windows = daily_windows(loads);
    let keeps_to_the_clock = !rhythm.is_interval || DAY % rhythm.usual_pause == 0;
    let when = match windows[..] {
        [_] | [_, _] | [_, _, _] if loads.batch_length.is_some() && keeps_to_the_clock => {
            let ends: Vec<String> = windows.iter().map(|(_, end)| clock(*end)).collect();
            format!("by {} {zone}", listed(&ends))
        }
        [(start, end)] if loads.batch_length.is_none() => {
            format!("{every} from {} to {} {zone}", clock(start), clock(end))
        }
        _ => every,
    };
    let days = if rhythm.usual_pause > DAY && rhythm.is_interval {
        String::new()
    } else {
        days(loads)
    };
    format!("usually loaded {when}{days}")
}

/// The stretches of the day in which it loads, each from its first slot to the one after its last.
fn daily_windows(loads: &Loads) -> Vec<(Slot, Slot)> {
    let mut counts = [0_usize; DAY as usize];
    loads
        .all
        .iter()
        .for_each(|load| counts[load.slot.rem_euclid(DAY) as usize] += 1);
    let busiest = counts.into_iter().max().unwrap_or(0);
    let used: Vec<Slot> = (0..DAY)
        .filter(|slot| counts[*slot as usize] * 4 > busiest)
        .collect();
    let is_close = |earlier: Slot, later: Slot| later - earlier < 3 * HOUR;
    let runs = used.chunk_by(|a, b| is_close(*a, *b));
    let mut windows: Vec<(Slot, Slot)> = runs.map(|run| (run[0], run[run.len() - 1] + 1)).collect();
    if let (Some(first), Some(last)) = (windows.first(), windows.last())
        && is_close(last.1 - 1, first.0 + DAY)
    {
        // It goes on over midnight, or all round the clock if this is the only stretch.
        windows[0].0 = last.0;
        windows.pop();
    }
    windows
}

fn days(loads: &Loads) -> String {
    let mut counts = [0_usize; 7];
    for load in &loads.all {
        counts[(load.slot.div_euclid(DAY) + EPOCH_WEEKDAY).rem_euclid(WEEK / DAY) as usize] += 1;
    }
    let busiest = counts.into_iter().max().unwrap_or(0);
    match counts.map(|count| count * 3 > busiest) {
        [true, true, true, true, true, true, true] if loads.batch_length.is_none() => String::new(),
        [true, true, true, true, true, true, true] => " each day".to_owned(),
        [true, true, true, true, true, false, false] => " on weekdays".to_owned(),
        used => {
            let names = WEEKDAYS.iter().zip(used).filter(|(_, is_used)| *is_used);
            let names: Vec<String> = names.map(|(name, _)| format!("{name}s")).collect();
            format!(" on {}", listed(&names))
        }
    }
}

fn clock(slot: Slot) -> String {
    format!("{:02}:{:02}", slot / HOUR, slot % HOUR * 30)
}

/// `a, b and c`
fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
