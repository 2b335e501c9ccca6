//! Order statistics, which one outage or backfill does not move.

/// The value with this share of `sorted` below it.
pub fn quantile<T: Copy>(sorted: &[T], share: f64) -> Option<T> {
    let last = sorted.len().checked_sub(1)?;
    sorted.get((last as f64 * share).round() as usize).copied()
}

pub fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}

/// The standard deviation around zero. The largest tenth is left out, and made up for as if the rest were normal.
pub fn trimmed_deviation(values: impl Iterator<Item = f64>) -> Option<f64> {
    const SHARE_OF_VARIANCE: f64 = 0.62;
    let mut squares: Vec<f64> = values.map(|value| value * value).collect();
    squares.sort_unstable_by(f64::total_cmp);
    squares.truncate(squares.len() - squares.len().div_ceil(10));
    let sum: f64 = squares.iter().sum();
    (!squares.is_empty()).then(|| (sum / squares.len() as f64 / SHARE_OF_VARIANCE).sqrt())
}
