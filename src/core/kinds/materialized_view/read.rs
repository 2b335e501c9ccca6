//! SHOW MATERIALIZED VIEWS.

use super::model::MaterializedView;
use crate::base::{ObjectName, Time};
use crate::model::Listing;
use crate::query::{Polled, Show, Source, Splits, clipped, show};

const SHOW: Show = Show::unpaged("MATERIALIZED VIEWS", &["invalid"]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<MaterializedView>,
) -> Polled<Listing<MaterializedView>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let place = answer.columns([
            "source_database_name",
            "source_schema_name",
            "source_table_name",
        ]);
        let [invalid, reason, refreshed_on, behind_by] =
            answer.columns(["invalid", "invalid_reason", "refreshed_on", "behind_by"]);
        move |row, header| {
            let table = match place.map(|column| row.filled(column)) {
                [Some(database), Some(schema), Some(name)] => {
                    Some(ObjectName::new(database, schema, name))
                }
                _ => None,
            };
            Some(MaterializedView {
                source: table,
                invalid: row.boolean(invalid),
                invalid_reason: row.filled(reason).map(clipped),
                refreshed_on: row.timestamp(refreshed_on).map(Time::from),
                behind_by: source.word(&header.name, "behind_by", row.filled(behind_by), |text| {
                    text.parse().ok()
                }),
                header,
            })
        }
    })
    .await
}
