//! What one method found, how soon, and how often it warned of nothing.

use jiff::{SignedDuration, Timestamp};

use crate::trial::{Fault, JUDGED_DAYS, Trial, days};

/// A fault counts as found by a warning within this many days.
const FOUND_WITHIN_DAYS: i64 = 2;

#[derive(Default)]
pub struct Score {
    faults: Vec<Outcome>,
    false_warnings: usize,
    healthy_days: i64,
}

struct Outcome {
    fault: Fault,
    is_frequent: bool,
    delay: Option<SignedDuration>,
}

impl Score {
    pub const HEADING: &str = "Stops found | Drops to a tenth found | Losses found | False warnings in 1,000 table-days | \
        Frequent feeds: median delay, and share within 1 hour | Other feeds: median delay, and share within 3 hours |\n\
        |---|---|---|---|---|---|---|";

    /// `warnings` would each reach a person. `detections` are all the times at which something new was found.
    pub fn add(&mut self, trial: &Trial, warnings: &[Timestamp], detections: &[Timestamp]) {
        let Some((fault, shows_at)) = trial.fault else {
            let is_false = |at: &&Timestamp| {
                trial.judged.contains(at) && !trial.excused.iter().any(|window| window.contains(at))
            };
            self.false_warnings += warnings.iter().filter(is_false).count();
            self.healthy_days += JUDGED_DAYS;
            return;
        };
        let window = shows_at..shows_at + days(FOUND_WITHIN_DAYS);
        let found_at = detections.iter().find(|at| window.contains(at));
        self.faults.push(Outcome {
            fault,
            is_frequent: trial.is_frequent,
            delay: found_at.map(|at| at.duration_since(shows_at)),
        });
    }

    pub fn row(&self) -> String {
        let [stops, drops, losses] = Fault::ALL.map(|fault| {
            let all = self.faults.iter().filter(|outcome| outcome.fault == fault);
            let found = all.clone().filter(|outcome| outcome.delay.is_some());
            format!("{} of {}", found.count(), all.count())
        });
        let rate = 1000.0 * self.false_warnings as f64 / self.healthy_days as f64;
        format!(
            "{stops} | {drops} | {losses} | {rate:.2} ({} in {}) | {} | {} |",
            self.false_warnings,
            self.healthy_days,
            self.delays(true, SignedDuration::from_hours(1)),
            self.delays(false, SignedDuration::from_hours(3)),
        )
    }

    /// After a missed load. The median is of the stops that were found, and the share of all.
    fn delays(&self, is_frequent: bool, target: SignedDuration) -> String {
        let is_counted =
            |outcome: &&Outcome| outcome.fault == Fault::Stop && outcome.is_frequent == is_frequent;
        let stops = self.faults.iter().filter(is_counted);
        let mut delays: Vec<SignedDuration> = stops.clone().filter_map(|stop| stop.delay).collect();
        delays.sort_unstable();
        let share =
            100.0 * delays.partition_point(|delay| *delay <= target) as f64 / stops.count() as f64;
        let median = delays.get(delays.len() / 2);
        median.map_or("-".to_owned(), |median| {
            format!("{} min, {share:.0}%", median.as_mins())
        })
    }
}
