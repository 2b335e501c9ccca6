//! Series of counts from the Numenta Anomaly Benchmark, each count taken as a load.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use frostwatch_sim::{Feed, Load};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::trial::{Fault, JUDGED_DAYS, Trial, days};

const FAULTS_A_FORTNIGHT: i64 = 4;

/// `folder` holds `NAME.csv.gz` for each name in its `windows.json`, which gives the labelled anomalies.
/// Each series is judged a fortnight at a time after its first four weeks, as it is and with each fault.
pub fn trials(folder: &Path) -> Result<Vec<Trial>> {
    let path = folder.join("windows.json");
    let text =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut trials = Vec::new();
    for (name, windows) in serde_json::from_str::<BTreeMap<String, Vec<[String; 2]>>>(&text)? {
        let path = folder.join(format!("{name}.csv.gz"));
        let loads = read_loads(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (first, last) = loads
            .first()
            .zip(loads.last())
            .context("a series is empty")?;
        let begins = Timestamp::UNIX_EPOCH + days(first.at.as_second() / 86_400 + 1);
        let excused = windows
            .iter()
            .map(|[from, to]| Ok(instant(from)?..instant(to)?));
        let excused: Vec<_> = excused.collect::<Result<_>>()?;
        let starts = (0..).map(|fortnight| begins + days(28 + fortnight * JUDGED_DAYS));
        for start in starts.take_while(|start| *start + days(JUDGED_DAYS) <= last.at) {
            let healthy = Trial {
                name: name.clone(),
                feed: Feed {
                    loads: loads
                        .iter()
                        .copied()
                        .filter(|load| load.at >= begins)
                        .collect(),
                    ..Feed::default()
                },
                is_frequent: last.at.duration_since(first.at) / loads.len() as i32
                    <= SignedDuration::from_mins(15),
                begins,
                judged: start..start + days(JUDGED_DAYS),
                fault: None,
                excused: excused.clone(),
            };
            for number in 0..FAULTS_A_FORTNIGHT {
                let after = start + SignedDuration::from_hours(13 + 67 * number);
                trials.extend(
                    Fault::ALL
                        .into_iter()
                        .filter_map(|fault| healthy.clone().with_fault(fault, after)),
                );
            }
            trials.push(healthy);
        }
    }
    Ok(trials)
}

fn read_loads(path: &Path) -> Result<Vec<Load>> {
    let text = std::io::read_to_string(GzDecoder::new(File::open(path)?))?;
    let mut loads = Vec::new();
    for line in text.lines().skip(1) {
        let (at, count) = line.split_once(',').context("a line has no comma")?;
        let (at, rows) = (instant(at)?, count.trim().parse::<f64>()? as i64);
        loads.extend((rows > 0).then_some(Load { at, rows }));
    }
    Ok(loads)
}

fn instant(text: &str) -> Result<Timestamp> {
    Ok(Offset::UTC.to_timestamp(text.parse::<DateTime>()?)?)
}
