//! SHOW DYNAMIC TABLES.

use std::sync::Arc;

use super::model::{DynamicTable, Query, TargetLag};
use crate::base::{ObjectName, Time, without_spare_room};
use crate::model::Listing;
use crate::query::{Interner, Polled, Show, Source, Splits, clipped, show};
use crate::sql;

const SHOW: Show = Show::paged(
    "DYNAMIC TABLES",
    &["scheduling_state", "target_lag", "data_timestamp"],
);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<DynamicTable>,
) -> Polled<Listing<DynamicTable>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [
            warehouse,
            state,
            suspended_on,
            target,
            data_timestamp,
            scheduler,
        ] = answer.columns([
            "warehouse",
            "scheduling_state",
            "last_suspended_on",
            "target_lag",
            "data_timestamp",
            "scheduler",
        ]);
        let [
            mode,
            configured_mode,
            mode_reason,
            is_replica,
            is_clone,
            text,
        ] = answer.columns([
            "refresh_mode",
            "configured_refresh_mode",
            "refresh_mode_reason",
            "is_replica",
            "is_clone",
            "text",
        ]);
        let mut texts = Interner::default();
        move |row, header| {
            let name = &header.name;
            let query = query(name, row.text(text).unwrap_or_default(), previous.get(name));
            let has_refreshed = row.filled(data_timestamp).is_some();
            let is_scheduled = !row
                .text(scheduler)
                .is_some_and(|word| word.eq_ignore_ascii_case("DISABLE"));
            let read_mode = |column, cell| {
                source.word(name, column, row.filled(cell), |text| text.parse().ok())
            };
            Some(DynamicTable {
                warehouse: texts.get(row.filled(warehouse)),
                suspended: source.word(name, "scheduling_state", row.filled(state), is_suspended),
                last_suspended_on: row.timestamp(suspended_on).map(Time::from),
                target_lag: source
                    .word(
                        name,
                        "target_lag",
                        row.filled(target).filter(|_| is_scheduled),
                        TargetLag::parse,
                    )
                    .unwrap_or_default(),
                data_time: if has_refreshed {
                    row.timestamp(data_timestamp).map(Time::from)
                } else {
                    header.created_on
                },
                has_refreshed,
                mode: read_mode("refresh_mode", mode).unwrap_or_default(),
                configured_mode: read_mode("configured_refresh_mode", configured_mode)
                    .unwrap_or(query.declared_mode),
                mode_reason: row.filled(mode_reason).map(clipped),
                is_replica: row.boolean(is_replica).unwrap_or(false),
                is_clone: row.boolean(is_clone).unwrap_or(false),
                query,
                header,
            })
        }
    })
    .await
}

/// The docs say RUNNING, and live accounts say ACTIVE.
fn is_suspended(state: &str) -> Option<bool> {
    let states = [("ACTIVE", false), ("RUNNING", false), ("SUSPENDED", true)];
    states
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(state))
        .map(|found| found.1)
}

/// SQL is parsed only when it has changed.
fn query(name: &ObjectName, text: &str, old: Option<&DynamicTable>) -> Arc<Query> {
    let checksum = crc32fast::hash(text.as_bytes());
    old.map(|old| old.query.clone())
        .filter(|old| old.checksum == checksum)
        .unwrap_or_else(|| {
            let declared_mode = sql::declared_refresh_mode(text)
                .and_then(|mode| mode.parse().ok())
                .unwrap_or_default();
            let inputs = sql::query_inputs(text, name).map(without_spare_room);
            Arc::new(Query {
                checksum,
                inputs,
                declared_mode,
            })
        })
}
