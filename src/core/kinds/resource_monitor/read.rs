//! SHOW RESOURCE MONITORS.

use super::model::ResourceMonitor;
use crate::base::Time;
use crate::model::{Header, Listing};
use crate::query::{Polled, Row, Source, Splits, list_in_account};

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<ResourceMonitor>,
) -> Polled<Listing<ResourceMonitor>> {
    list_in_account(source, "RESOURCE MONITORS", splits, previous, |answer| {
        let [quota, used] = answer.columns(["credit_quota", "used_credits"]);
        let [level, frequency, start, end] =
            answer.columns(["level", "frequency", "start_time", "end_time"]);
        let thresholds = answer.columns(["suspend_at", "suspend_immediately_at"]);
        Ok(move |row: &Row<'_>, header: Header| {
            let name = &header.name;
            let cell = |column| row.filled(column).filter(|text| *text != "null");
            let number = |column, what| source.word(name, what, cell(column), number);
            let thresholds = thresholds.map(|column| number(column, "suspend_at"));
            ResourceMonitor {
                level: source.word(name, "level", cell(level), |text| text.parse().ok()),
                quota: number(quota, "credit_quota"),
                used: number(used, "used_credits"),
                suspends_at: thresholds.into_iter().flatten().reduce(f64::min),
                frequency: source
                    .word(name, "frequency", cell(frequency), |text| text.parse().ok()),
                start_time: row.timestamp(start).map(Time::from),
                end_time: row.timestamp(end).map(Time::from),
                header,
            }
        })
    })
    .await
}

/// `100.00`, or a threshold such as `90%`.
fn number(text: &str) -> Option<f64> {
    text.trim()
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}
