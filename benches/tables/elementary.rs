//! The method of Elementary's volume and freshness tests, as read from dbt-data-reliability 0.25.1.
//!
//! Each table gets three tests: rows by timestamp, the longest silence, and the total row count. Every load is taken to
//! stamp its rows, and the stamps to outlive updates and rebuilds, which favours the method.

use jiff::Timestamp;

use crate::trial::Trial;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const SENSITIVITY: f64 = 3.0;
const DETECTION: i64 = 2 * DAY;
const TRAINING: i64 = 14 * DAY;

/// It runs as each bucket ends.
#[derive(Clone, Copy)]
pub struct Settings {
    bucket: i64,
    /// Buckets this far apart are compared.
    season: i64,
    training: i64,
    trains_on_detection_period: bool,
}

pub const DEFAULTS: Settings = Settings {
    bucket: DAY,
    season: DAY,
    training: TRAINING,
    trains_on_detection_period: true,
};

/// Hourly buckets, `hour_of_week` seasons, and the detection period left out of training.
pub const TUNED: Settings = Settings {
    bucket: HOUR,
    season: 7 * DAY,
    training: 7 * TRAINING,
    trains_on_detection_period: false,
};

pub struct Runs {
    /// The runs that failed after one that passed.
    pub began_to_fail: Vec<Timestamp>,
    /// The runs whose newest bucket was anomalous.
    pub anomalies: Vec<Timestamp>,
}

pub fn run(trial: &Trial, settings: Settings) -> Runs {
    let (begins, end) = (trial.begins.as_second(), trial.judged.end.as_second());
    let [volumes, silences] = buckets(trial, settings.bucket);
    let totals = daily_totals(trial);
    let by_totals = Settings {
        trains_on_detection_period: settings.trains_on_detection_period,
        ..DEFAULTS
    };
    let (mut began_to_fail, mut anomalies, mut fails_until) = (Vec::new(), Vec::new(), 0);
    let first_run = trial.judged.start.as_second() - DETECTION;
    for now in (first_run..end).step_by(settings.bucket as usize) {
        let score = |values: &[f64], settings| z_score(values, now - begins, settings);
        let is_anomalous = score(&volumes, settings).abs() > SENSITIVITY
            || score(&silences, settings) > SENSITIVITY
            || (now % DAY == 0 && score(&totals, by_totals).abs() > SENSITIVITY);
        if let Some(time) = Timestamp::from_second(now).ok().filter(|_| is_anomalous) {
            anomalies.push(time);
            began_to_fail.extend((now > fails_until).then_some(time));
            fails_until = now + DETECTION;
        }
    }
    Runs {
        began_to_fail,
        anomalies,
    }
}

/// Of the bucket that ends `elapsed` seconds into the trial.
fn z_score(values: &[f64], elapsed: i64, settings: Settings) -> f64 {
    let value = |end: i64| values[(end / settings.bucket - 1) as usize];
    let opens = ((elapsed - settings.training) / DAY * DAY).max(0);
    let ends = (0..).map(|seasons| elapsed - seasons * settings.season);
    let training: Vec<f64> = ends
        .take_while(|end| *end > opens)
        .filter(|end| settings.trains_on_detection_period || *end <= elapsed - DETECTION)
        .map(value)
        .collect();
    let count = training.len() as f64;
    let mean = training.iter().sum::<f64>() / count;
    let deviation =
        (training.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    match deviation > 0.0 {
        true => (value(elapsed) - mean) / deviation,
        false => 0.0,
    }
}

/// The rows, and the longest silence, of each bucket.
fn buckets(trial: &Trial, length: i64) -> [Vec<f64>; 2] {
    let (begins, end) = (trial.begins.as_second(), trial.judged.end.as_second());
    let (mut loads, mut last) = (trial.feed.loads.iter().peekable(), begins);
    let bucket = |end: i64| {
        let (mut rows, mut silence) = (0, 0);
        while let Some(load) = loads.next_if(|load| load.at.as_second() < end) {
            rows += load.rows;
            silence = silence.max(load.at.as_second() - last);
            last = load.at.as_second();
        }
        (rows as f64, silence.max(end - last) as f64)
    };
    let ends = (begins + length..=end).step_by(length as usize);
    ends.map(bucket).unzip::<_, _, Vec<_>, Vec<_>>().into()
}

fn daily_totals(trial: &Trial) -> Vec<f64> {
    let changes = trial.feed.changes(trial.judged.end);
    let total = |end: i64| {
        let earlier = changes.partition_point(|change| change.at.as_second() < end);
        changes[..earlier]
            .last()
            .map_or(0.0, |change| change.rows as f64)
    };
    let ends = trial.begins.as_second() + DAY..=trial.judged.end.as_second();
    ends.step_by(DAY as usize).map(total).collect()
}
