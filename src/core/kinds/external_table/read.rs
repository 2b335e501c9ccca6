//! SHOW EXTERNAL TABLES.

use super::model::ExternalTable;
use crate::base::Time;
use crate::model::Listing;
use crate::query::{Polled, Show, Source, Splits, clipped, show};

const SHOW: Show = Show::paged("EXTERNAL TABLES", &["invalid"]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<ExternalTable>,
) -> Polled<Listing<ExternalTable>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [stage, invalid, reason, refreshed_on] =
            answer.columns(["stage", "invalid", "invalid_reason", "last_refreshed_on"]);
        move |row, header| {
            Some(ExternalTable {
                header,
                stage: row.filled(stage).map(clipped),
                invalid: row.boolean(invalid),
                invalid_reason: row.filled(reason).map(clipped),
                last_refreshed_on: row.timestamp(refreshed_on).map(Time::from),
            })
        }
    })
    .await
}
