//! SHOW ALERTS.

use std::sync::Arc;

use super::model::Alert;
use crate::model::{Listing, Text};
use crate::query::{Polled, Show, Source, Splits, clipped, is_suspended, show};
use crate::sql;

const SHOW: Show = Show::paged("ALERTS", &["state"]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Alert>,
) -> Polled<Listing<Alert>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [state, by_itself, warehouse, schedule, condition, action] = answer.columns([
            "state",
            "was_auto_suspended",
            "warehouse",
            "schedule",
            "condition",
            "action",
        ]);
        move |row, header| {
            let name = &header.name;
            let code = [condition, action]
                .map(|column| row.text(column).unwrap_or_default())
                .join("\n;\n");
            let checksum = crc32fast::hash(code.as_bytes());
            let unchanged = previous.get(name).filter(|old| old.checksum == checksum);
            Some(Alert {
                suspended: source.word(name, "state", row.text(state), is_suspended),
                was_auto_suspended: row.boolean(by_itself).unwrap_or(false),
                warehouse: row.filled(warehouse).map(Text::from),
                schedule: row.filled(schedule).map(clipped),
                checksum,
                references: unchanged.map_or_else(
                    || Arc::new(sql::references(&code, name)),
                    |old| old.references.clone(),
                ),
                header,
            })
        }
    })
    .await
}
