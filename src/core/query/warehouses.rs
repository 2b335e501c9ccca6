//! SHOW WAREHOUSES, for their rates and whether they are busy.

use super::error::Error;
use super::row::Row;
use super::source::Source;
use crate::base::{ObjectName, Span};
use crate::model::Warehouse;

const SIZES: [&str; 10] = [
    "XSMALL", "SMALL", "MEDIUM", "LARGE", "XLARGE", "2XLARGE", "3XLARGE", "4XLARGE", "5XLARGE",
    "6XLARGE",
];
/// The dearer of the rates that the clouds have for the second generation.
const SECOND_GENERATION: f64 = 1.35;
const SNOWPARK_OPTIMIZED: f64 = 1.5;

pub async fn read_warehouses(source: &Source) -> Result<Vec<Warehouse>, Error> {
    let answer = source.free("state", "SHOW WAREHOUSES").await?;
    answer.require(&["name", "state"])?;
    let [
        name,
        state,
        kind,
        size,
        running,
        auto_suspend,
        constraint,
        generation,
    ] = answer.columns([
        "name",
        "state",
        "type",
        "size",
        "running",
        "auto_suspend",
        "resource_constraint",
        "generation",
    ]);
    let mut warehouses = Vec::new();
    let read = |row: &Row<'_>| {
        let name = row.text(name).unwrap_or_default();
        let holds = |column, word: &str| {
            row.text(column)
                .is_some_and(|text| text.to_ascii_uppercase().contains(word))
        };
        let factor = if holds(kind, "SNOWPARK") {
            SNOWPARK_OPTIMIZED
        } else if holds(constraint, "GEN_2") || holds(generation, "2") {
            SECOND_GENERATION
        } else {
            1.0
        };
        let rate = source.word(
            &ObjectName::new("", "", name),
            "size",
            row.filled(size),
            standard_rate,
        );
        warehouses.push(Warehouse {
            name: name.to_owned(),
            size: row.filled(size).unwrap_or("unknown").to_owned(),
            is_started: holds(state, "STARTED"),
            running: row
                .integer(running)
                .and_then(|count| count.try_into().ok())
                .unwrap_or(0),
            auto_suspend: row
                .integer(auto_suspend)
                .filter(|seconds| *seconds > 0)
                .map(Span::seconds),
            is_adaptive: holds(kind, "ADAPTIVE"),
            credits_per_hour: rate.unwrap_or(1.0) * factor,
        });
    };
    answer.for_each(read).await?;
    Ok(warehouses)
}

/// Credits an hour. Each size doubles it.
fn standard_rate(size: &str) -> Option<f64> {
    let size = size.to_ascii_uppercase().replace(['-', ' '], "");
    SIZES
        .iter()
        .position(|known| *known == size)
        .map(|steps| f64::from(1 << steps))
}
