//! SHOW WAREHOUSES.

use super::model::Warehouse;
use crate::base::{ObjectName, Span, Time};
use crate::model::{Header, Listing};
use crate::query::{Polled, Row, Source, Splits, clipped, list_in_account};

const SIZES: [&str; 10] = [
    "XSMALL", "SMALL", "MEDIUM", "LARGE", "XLARGE", "2XLARGE", "3XLARGE", "4XLARGE", "5XLARGE",
    "6XLARGE",
];
/// The dearer of the rates that the clouds have for the second generation.
const SECOND_GENERATION: f64 = 1.35;
const SNOWPARK_OPTIMIZED: f64 = 1.5;

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Warehouse>,
) -> Polled<Listing<Warehouse>> {
    list_in_account(source, "WAREHOUSES", splits, previous, |answer| {
        answer.require(&["state"])?;
        let [state, running, queued, updated_on] =
            answer.columns(["state", "running", "queued", "updated_on"]);
        let [kind, size, constraint, generation] =
            answer.columns(["type", "size", "resource_constraint", "generation"]);
        let [auto_suspend, auto_resume] = answer.columns(["auto_suspend", "auto_resume"]);
        let [monitor, disabled_reasons] = answer.columns(["resource_monitor", "disabled_reasons"]);
        Ok(move |row: &Row<'_>, header: Header| {
            let holds = |column, word: &str| {
                row.text(column)
                    .is_some_and(|text| text.to_ascii_uppercase().contains(word))
            };
            let count = |column| row.integer(column).and_then(|count| count.try_into().ok());
            let factor = if holds(kind, "SNOWPARK") {
                SNOWPARK_OPTIMIZED
            } else if holds(constraint, "GEN_2") || holds(generation, "2") {
                SECOND_GENERATION
            } else {
                1.0
            };
            let rate = source.word(&header.name, "size", row.filled(size), standard_rate);
            Warehouse {
                header,
                size: row.filled(size).unwrap_or("unknown").to_owned(),
                is_started: holds(state, "STARTED"),
                is_suspended: holds(state, "SUSPENDED"),
                is_disabled: holds(state, "DISABLED"),
                disabled_reasons: row.filled(disabled_reasons).map(clipped),
                running: count(running).unwrap_or(0),
                queued: count(queued),
                auto_suspend: row
                    .integer(auto_suspend)
                    .filter(|seconds| *seconds > 0)
                    .map(Span::seconds),
                auto_resume: row.boolean(auto_resume),
                updated_on: row.timestamp(updated_on).map(Time::from),
                resource_monitor: row
                    .filled(monitor)
                    .filter(|name| *name != "null")
                    .map(ObjectName::in_account),
                is_adaptive: holds(kind, "ADAPTIVE"),
                credits_per_hour: rate.unwrap_or(1.0) * factor,
            }
        })
    })
    .await
}

/// Credits an hour. Each size doubles it.
fn standard_rate(size: &str) -> Option<f64> {
    let size = size.to_ascii_uppercase().replace(['-', ' '], "");
    SIZES
        .iter()
        .position(|known| *known == size)
        .map(|steps| f64::from(1 << steps))
}
