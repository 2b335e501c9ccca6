//! How many rows a table's loads bring, beside those at like times of earlier weeks.
//!
//! Counts are compared as logarithms, so that a difference is a factor.

use super::loads::{DAY, Loads, Rows, WEEK, start_of};
use super::statistics::{median, trimmed_deviation};
use crate::base::{Span, Time};

/// The latest loads are judged singly and in these numbers. More of them vary less, and take longer to tell.
const WINDOWS: [usize; 5] = [1, 3, 6, 12, 24];
/// Fewer rows than this can fall to a tenth by chance.
const FEWEST_ROWS: f64 = 50.0;
/// However steady a table is, a smaller shortfall is no news.
const LEAST_FACTOR: f64 = 3.5;
const LEAST_FACTOR_IF_BRIEF: f64 = 6.0;
const DEVIATIONS: f64 = 5.0;
/// How many past loads are replayed to measure the spread.
const MAX_REPLAYED: usize = 120;

/// By what factor a table's loads may differ from those at like times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    weekly_growth: f32,
    /// For each window that has enough of a past: how far below, and how far above.
    limits: [Option<[f32; 2]>; WINDOWS.len()],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnusualVolume {
    pub since: Time,
    /// The rows are those from this time on.
    pub counted_from: Time,
    pub rows: u64,
    pub usual_rows: u64,
}

impl UnusualVolume {
    pub fn is_low(&self) -> bool {
        self.rows < self.usual_rows
    }
}

/// The rows of a batch, or of an hour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecentLoad {
    pub at: Time,
    /// To within a fifth. `None` where a purge, a rebuild or downtime hid the count.
    pub rows: Option<f64>,
    pub band: Option<Band>,
}

/// The rows that one load is expected to bring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    pub low: f64,
    pub usual: f64,
    pub high: f64,
}

/// A load, and the loads at its time in each earlier week, as positions.
struct Comparison {
    own: usize,
    earlier: [Option<usize>; 4],
}

impl Comparison {
    fn at(loads: &Loads, own: usize) -> Self {
        let reach = if loads.batch_length.is_some() {
            DAY / 2
        } else {
            DAY / 12
        };
        let earlier = [1, 2, 3, 4].map(|weeks| {
            let slot = loads.all[own].slot - weeks * WEEK;
            loads
                .nearest(slot)
                .filter(|like| (loads.all[*like].slot - slot).abs() <= reach)
        });
        Self { own, earlier }
    }

    /// The levels of earlier weeks, grown to today.
    fn like_levels(&self, weekly_growth: f64, level: impl Fn(usize) -> Option<f64>) -> Vec<f64> {
        let grown = |(weeks, like): (u8, Option<usize>)| {
            Some(level(like?)? + weekly_growth * f64::from(weeks))
        };
        (1..).zip(self.earlier).filter_map(grown).collect()
    }
}

/// The mean of `value` for the rows of the `window` loads that end at `last`, if most of them were counted.
fn mean(loads: &Loads, last: usize, window: usize, value: impl Fn(Rows) -> f64) -> Option<f64> {
    let loads = &loads.all[(last + 1).checked_sub(window)?..=last];
    let values = loads.iter().filter_map(|load| load.rows).map(value);
    let (known, sum) = values.fold((0, 0.0), |(known, sum), value| (known + 1, sum + value));
    (known * 2 > window).then(|| sum / known as f64)
}

/// The mean of the logarithms, which one burst hardly moves.
fn level(loads: &Loads, last: usize, window: usize) -> Option<f64> {
    mean(loads, last, window, |rows| rows.logarithm)
}

impl Spread {
    pub fn of(loads: &Loads) -> Self {
        // A load with few like days before it errs more than today's will, so it is replayed only for want of others.
        let after_weeks = |weeks: i64| loads.after(loads.from + weeks * WEEK - DAY / 2);
        let has_enough = |first: &usize| loads.all.len() - first >= 2 * MAX_REPLAYED;
        let first = Some(after_weeks(2))
            .filter(has_enough)
            .unwrap_or_else(|| after_weeks(1));
        let step = (loads.all.len() - first).div_ceil(MAX_REPLAYED).max(1);
        let replayed: Vec<Comparison> = (first..loads.all.len())
            .step_by(step)
            .map(|own| Comparison::at(loads, own))
            .collect();
        let weekly_growth = weekly_growth(loads, &replayed);
        let limits = WINDOWS.map(|window| {
            let level = |last| level(loads, last, window);
            let error = |past: &Comparison| {
                Some(level(past.own)? - median(&mut past.like_levels(weekly_growth, level))?)
            };
            let errors = Vec::from_iter(replayed.iter().filter_map(error));
            limits_for(&errors, window, loads.batch_length.is_some())
        });
        Self {
            weekly_growth: weekly_growth as f32,
            limits,
        }
    }

    /// Judges the loads up to the one at `last`. What was unusual before stays so until it is well within its limit.
    pub fn judge(
        &self,
        loads: &Loads,
        last: usize,
        before: Option<UnusualVolume>,
    ) -> Option<UnusualVolume> {
        let (comparison, growth) = (Comparison::at(loads, last), f64::from(self.weekly_growth));
        let judge = |(window, limits): (usize, Option<[f32; 2]>)| {
            let mut like = comparison.like_levels(growth, |like| level(loads, like, window));
            let (own, usual) = (level(loads, last, window)?, median(&mut like)?);
            let is_low = own < usual;
            let lasting = before.filter(|before| before.is_low() == is_low);
            // Of two like days, one may have been odd itself.
            let nearest = match like[..] {
                [_] => return None,
                [lower, upper] if lasting.is_none() => own.clamp(lower, upper),
                _ => usual,
            };
            let limit = f64::from(limits?[usize::from(!is_low)]);
            if (own - nearest).abs()
                <= lasting.map_or(limit, |_| (limit * 0.6).min(LEAST_FACTOR.ln()))
            {
                return None;
            }
            let total = |last| Some(mean(loads, last, window, |rows| rows.count)? * window as f64);
            let mut like_totals =
                comparison.like_levels(growth, |like| total(like).map(f64::ln_1p));
            let (rows, usual_rows) = (total(last)?, median(&mut like_totals)?.exp_m1());
            let [fewer, more] = if is_low {
                [rows, usual_rows]
            } else {
                [usual_rows, rows]
            };
            // One near-empty hour can sink the level of a few, so their total must be far off too.
            let is_brief = loads.batch_length.is_none() && window <= 6 && lasting.is_none();
            let least_factor = if is_brief { LEAST_FACTOR_IF_BRIEF } else { 2.0 };
            (more >= FEWEST_ROWS && more > least_factor * fewer).then(|| UnusualVolume {
                since: lasting.map_or(start_of(loads.all[last].slot), |lasting| lasting.since),
                counted_from: start_of(loads.all[last + 1 - window].slot).floor(Span::HOUR),
                rows: rows.round() as u64,
                usual_rows: usual_rows.round() as u64,
            })
        };
        // One batch is a whole, but an hour of a steady flow can be a sliver at the edge of its day.
        let is_long_enough = |window: usize| loads.batch_length.is_some() || window > 1;
        let windows = WINDOWS.into_iter().zip(self.limits);
        let unusual = windows
            .filter(|(window, _)| is_long_enough(*window))
            .filter_map(judge);
        unusual.min_by_key(|unusual| !unusual.is_low())
    }

    pub fn band(&self, loads: &Loads, position: usize) -> Option<Band> {
        let [below, above] = self.limits[0]?.map(f64::from);
        let comparison = Comparison::at(loads, position);
        let usual = median(
            &mut comparison.like_levels(self.weekly_growth.into(), |like| level(loads, like, 1)),
        )?;
        let [low, usual, high] =
            [usual - below, usual, usual + above].map(|level| level.exp_m1().max(0.0));
        Some(Band { low, usual, high })
    }
}

/// Measured over the most weeks that each load has, since a trend that is only noise would be carried over four.
fn weekly_growth(loads: &Loads, replayed: &[Comparison]) -> f64 {
    const LEAST: f64 = 0.06;
    let growth = |past: &Comparison| {
        let mut earlier = (1..=4_u8)
            .zip(past.earlier)
            .rev()
            .filter(|(weeks, _)| *weeks > 1);
        let (weeks, like) =
            earlier.find_map(|(weeks, like)| Some((weeks, level(loads, like?, 3)?)))?;
        Some((level(loads, past.own, 3)? - like) / f64::from(weeks))
    };
    let mut growths: Vec<f64> = replayed.iter().filter_map(growth).collect();
    let growth = median(&mut growths).filter(|growth| growths.len() >= 6 && growth.abs() >= LEAST);
    growth.unwrap_or(0.0).clamp(-0.2, 0.5)
}

/// How far below and above is too far, given how far off the past was.
fn limits_for(errors: &[f64], window: usize, is_batch: bool) -> Option<[f32; 2]> {
    let least: f64 = match errors.len() {
        0..3 => return None,
        // An hour at the edge of a table's day, or in a lull, weighs much among three.
        _ if !is_batch && window <= 3 => LEAST_FACTOR_IF_BRIEF,
        3..10 => 4.0,
        _ => LEAST_FACTOR,
    };
    let both = trimmed_deviation(errors.iter().copied())?;
    let limit = |sign: f64, least: f64| {
        // Traffic surges further than it sags, which shows only in a long past.
        let one_side = errors.iter().copied().filter(|error| error * sign >= 0.0);
        let deviation = trimmed_deviation(one_side)
            .filter(|_| errors.len() >= 60)
            .unwrap_or(both);
        // Few batches, or long windows that overlap, can overstate the spread. That must not hide a drop to a tenth.
        let widest = match (is_batch, window) {
            (true, _) => (3.75 * deviation).max(5.0_f64.ln()),
            (false, 12..) => (4.0 * deviation).max(6.0_f64.ln()),
            (false, _) => f64::INFINITY,
        };
        (DEVIATIONS * deviation).min(widest).max(least.ln()) as f32
    };
    Some([limit(-1.0, least), limit(1.0, least.max(5.0))])
}
