//! SHOW TASK GRAPHS.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::model::TaskGraph;
use crate::base::Time;
use crate::model::{Listing, Text};
use crate::query::{Polled, Show, Source, Splits, is_suspended, show};

const SHOW: Show = Show::paged("TASK GRAPHS", &["state"]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<TaskGraph>,
) -> Polled<Listing<TaskGraph>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [state, schedule, condition, defaults] =
            answer.columns(["state", "schedule", "condition", "task_defaults"]);
        let [suspended_on, reason, pending] = answer.columns([
            "last_suspended_on",
            "last_suspended_reason",
            "has_pending_changes",
        ]);
        move |row, header| {
            let defaults: BTreeMap<String, Value> = row.json(defaults).unwrap_or_default();
            let warehouse = defaults
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case("warehouse"));
            Some(TaskGraph {
                suspended: source.word(&header.name, "state", row.text(state), is_suspended),
                schedule: row
                    .filled(schedule)
                    .map(|text| Arc::new(text.to_owned().into())),
                condition: row.filled(condition).map(str::to_owned),
                default_warehouse: warehouse
                    .and_then(|(_, name)| name.as_str())
                    .map(Text::from),
                last_suspended_on: row.timestamp(suspended_on).map(Time::from),
                reason_code: row.filled(reason).map(Text::from),
                has_pending_changes: row.boolean(pending).unwrap_or(false),
                root: None,
                header,
            })
        }
    })
    .await
}
