//! Whether a table's loads have a pattern, and how faithfully they keep to it.

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use super::loads::{DAY, HOUR, Loads, Slot, WEEK, start_of};
use super::statistics::quantile;

/// A silence is only news if chance would bring it less often than this, a day.
const CHANCE_PER_DAY: f64 = 5e-4;
/// A table that can be silent for longer than this by chance has no pattern worth watching.
const LONGEST_CHANCE_SILENCE: Slot = 4 * DAY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rhythm {
    /// The median pause between loads.
    pub usual_pause: Slot,
    /// Its pauses are all alike, so each load is timed from the one before and not by the clock.
    pub is_interval: bool,
    /// How many loads in a row must fail to come. It is 1 for a table that never skips one.
    pub loads_to_miss: usize,
}

impl Rhythm {
    /// `observed` is how long the table has been watched.
    pub fn of(loads: &Loads, observed: Slot) -> Option<Self> {
        let mut pauses: Vec<Slot> = loads.pauses().map(|(from, to)| to - from).collect();
        pauses.sort_unstable();
        let usual_pause = quantile(&pauses, 0.5).filter(|_| pauses.len() >= 3)?;
        let weeks_needed = if usual_pause < DAY / 3 { 2 } else { 3 };
        if observed < weeks_needed * WEEK - DAY || loads.length() < weeks_needed * WEEK - 4 * DAY {
            return None;
        }
        let spread = quantile(&pauses, 0.9)? - quantile(&pauses, 0.1)?;
        let is_interval = pauses.len() >= 8 && spread <= HOUR && (usual_pause - DAY).abs() > HOUR;
        let mean_pause = pauses.iter().sum::<Slot>() / pauses.len() as Slot;
        let is_sparse = mean_pause > DAY * 5 / 4;
        if is_sparse && !is_interval && !repeats_weekly(loads) {
            return None;
        }
        let loads_to_miss = loads_to_miss(loads, usual_pause, is_interval);
        (loads_to_miss == 1 || loads_to_miss as Slot * mean_pause <= LONGEST_CHANCE_SILENCE)
            .then_some(Self {
                usual_pause,
                is_interval,
                loads_to_miss,
            })
    }
}

/// A few loads at odd times can look regular by chance, but not at the same hours of the same weekdays.
fn repeats_weekly(loads: &Loads) -> bool {
    let first = loads.all.first().map_or(0, |load| load.slot);
    let later = &loads.all[loads.after(first + WEEK - DAY / 4)..];
    let has_match = |slot: Slot| {
        let nearest = loads.nearest(slot).map(|at| loads.all[at].slot);
        nearest.is_some_and(|nearest| (nearest - slot).abs() <= 4 * HOUR)
    };
    let repeated = later
        .iter()
        .filter(|load| has_match(load.slot - WEEK) || has_match(load.slot - 2 * WEEK))
        .count();
    repeated >= 3 && repeated * 5 >= later.len() * 4
}

/// Replays the past, to see how many loads in a row the table skips in good health.
fn loads_to_miss(loads: &Loads, usual_pause: Slot, is_interval: bool) -> usize {
    // A load can fall on either side of the edge of a slot.
    let longest_plain = if is_interval && usual_pause > 1 {
        usual_pause + 1
    } else {
        1
    };
    let (mut replayed, mut skips) = (0_usize, Vec::new());
    for (from, to) in loads.pauses().filter(|(from, _)| from - WEEK >= loads.from) {
        replayed += 1;
        if to - from > longest_plain {
            skips.extend(skipped_loads(loads, from, to).filter(|skipped| *skipped > 0));
        }
    }
    // The longest few are taken for outages.
    skips.sort_unstable();
    let outages = [4, 10, 200].iter().filter(|few| replayed >= **few).count();
    // In a frequent feed a brief skip is its nature, unless there is only one.
    let long = skips
        .iter()
        .filter(|skipped| usual_pause > 1 || **skipped > 3)
        .count();
    let outages = outages.min(long + 1);
    skips.truncate(skips.len().saturating_sub(outages));
    let Some(&longest) = skips.last() else {
        return 1;
    };
    let (times, total) = (skips.len() as f64, skips.iter().sum::<usize>() as f64);
    let times_per_day = times * DAY as f64 / (loads.length() - WEEK).max(DAY) as f64;
    let skips_another = ((total - times + 0.3) / (total + 2.0)).max(times / replayed as f64);
    let further = (CHANCE_PER_DAY / times_per_day).ln() / skips_another.min(0.9).ln();
    (1 + further.ceil() as usize).max(longest + 2)
}

/// How many loads the like days of earlier weeks had during this pause.
fn skipped_loads(loads: &Loads, from: Slot, to: Slot) -> Option<usize> {
    let shifts: &[Slot] = match is_near_clock_change(from) {
        true => &[0, HOUR, -HOUR],
        false => &[0],
    };
    let during = |back: Slot| {
        let (first, last) = (
            loads.nearest(from - back)?,
            loads.nearest_or_earlier(to - back)?,
        );
        Some(last.saturating_sub(first + 1))
    };
    let weeks = (1..=3).filter(|weeks| loads.saw_all(from - weeks * WEEK, to - weeks * WEEK));
    let mut counts: Vec<usize> = weeks
        .filter_map(|weeks| {
            shifts
                .iter()
                .filter_map(|shift| during(weeks * WEEK + shift))
                .min()
        })
        .collect();
    counts.sort_unstable();
    counts.get(counts.len().checked_sub(1)? / 2).copied()
}

/// SHOW does not say which zone a loader keeps. These stand for the dates on which clocks change anywhere.
pub fn is_near_clock_change(slot: Slot) -> bool {
    static ZONES: LazyLock<Vec<TimeZone>> = LazyLock::new(|| {
        let names = [
            "America/New_York",
            "Europe/Berlin",
            "Australia/Sydney",
            "Pacific/Auckland",
            "America/Santiago",
            "Africa/Cairo",
        ];
        names.into_iter().flat_map(TimeZone::get).collect()
    });
    // After two weeks, two like days have the new time. A pause over a weekend can reach the change ahead.
    let [before, after] = [slot - 15 * DAY, slot + 4 * DAY].map(|slot| start_of(slot).timestamp());
    ZONES
        .iter()
        .any(|zone| zone.to_offset(before) != zone.to_offset(after))
}
