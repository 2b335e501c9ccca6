//! SHOW ICEBERG TABLES.

use serde_json::Value;

use super::model::IcebergTable;
use crate::base::Time;
use crate::model::Listing;
use crate::query::{Polled, Show, Source, Splits, clipped, parse_text_timestamp, show};

const SHOW: Show = Show::paged("ICEBERG TABLES", &[]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<IcebergTable>,
) -> Polled<Listing<IcebergTable>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let status = answer.column("auto_refresh_status");
        move |row, header| {
            let status: Value = row.json(status).unwrap_or_default();
            let text = |key: &str| status[key].as_str().filter(|text| !text.is_empty());
            Some(IcebergTable {
                refresh_state: source.word(
                    &header.name,
                    "executionState",
                    text("executionState"),
                    |word| word.parse().ok(),
                ),
                refresh_error: text("invalidExecutionStateReason").map(clipped),
                // The documentation quotes the count, and live accounts send a number.
                pending_snapshots: status["pendingSnapshotCount"]
                    .as_u64()
                    .or_else(|| text("pendingSnapshotCount")?.parse().ok()),
                last_updated: text("lastUpdatedTime")
                    .and_then(parse_text_timestamp)
                    .map(Time::from),
                header,
            })
        }
    })
    .await
}
