//! The figures, each with its target.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtMost(f64),
    AtLeast(f64),
}

#[derive(Default)]
pub struct Table {
    rows: Vec<String>,
}

impl Table {
    /// `detail` says what the figure was made from.
    pub fn add(
        &mut self,
        objects: usize,
        measure: &str,
        (figure, unit): (f64, &str),
        target: Target,
        detail: &str,
    ) {
        let met = |is_met| if is_met { "yes" } else { "**no**" };
        let (target, met) = match target {
            Target::None => (String::new(), ""),
            Target::AtMost(most) => (format!("≤ {most}{unit}"), met(figure <= most)),
            Target::AtLeast(least) => (format!("≥ {least}{unit}"), met(figure >= least)),
        };
        let row = format!(
            "| {objects} | {measure} | {}{unit} | {target} | {met} | {detail} |",
            rounded(figure)
        );
        eprintln!("{row}");
        self.rows.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "| Objects | Measure | Figure | Target | Met | From |\n|--:|---|--:|---|---|---|\n"
        )?;
        out.write_str(&self.rows.join("\n"))
    }
}

/// To three digits.
pub fn rounded(figure: f64) -> String {
    let decimals = [100.0, 10.0, 1.0]
        .iter()
        .take_while(|bound| figure < **bound)
        .count();
    format!("{figure:.decimals$}")
}

pub fn millis(length: Duration) -> String {
    format!("{} ms", rounded(length.as_secs_f64() * 1e3))
}

pub fn seconds(length: Duration) -> (f64, &'static str) {
    (length.as_secs_f64(), " s")
}

pub fn times(this: Duration, that: Duration) -> (f64, &'static str) {
    (this.div_duration_f64(that), "×")
}

/// By nearest rank.
pub fn percentile(samples: &[Duration], percent: usize) -> Duration {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}
