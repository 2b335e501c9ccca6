//! DYNAMIC_TABLE_GRAPH_HISTORY: inputs as Snowflake resolved them, and why a table is suspended.

use serde::Deserialize;

use super::model::{GraphEntry, RefreshGraph};
use crate::base::{ObjectName, ident, without_spare_room};
use crate::model::{Collector, Snapshot};
use crate::query::{Error, Polled, Row, Source, clipped};
use crate::sql::Input;
use crate::watch::HistoryReader;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NamedInput {
    name: String,
    inside_refresh_boundary: Option<bool>,
}

#[derive(Deserialize)]
struct SchedulingState {
    state: String,
    reason_code: Option<String>,
}

pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("graph_history"),
    read: |poll, reads| {
        if !reads.runs {
            return None;
        }
        Some(Box::pin(async move {
            let graph = read(poll.source, &reads.warehouse).await?;
            Ok(Polled::whole(Snapshot::default().with_part(graph)))
        }))
    },
};

pub async fn read(source: &Source, warehouse: &str) -> Result<RefreshGraph, Error> {
    let sql = format!(
        "SELECT NAME, DATABASE_NAME, SCHEMA_NAME, INPUTS, SCHEDULING_STATE, VALID_TO \
         FROM TABLE({}.INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY())",
        ident::quote(&source.history_database)
    );
    let answer = source.on(warehouse, "history", &sql).await?;
    let [database, schema, name, inputs, state, valid_to] = answer.columns([
        "DATABASE_NAME",
        "SCHEMA_NAME",
        "NAME",
        "INPUTS",
        "SCHEDULING_STATE",
        "VALID_TO",
    ]);
    let mut graph = RefreshGraph {
        as_of: answer.as_of().into(),
        ..RefreshGraph::default()
    };
    let each = |row: &Row<'_>| {
        let (Some(database), Some(schema), Some(name)) =
            (row.text(database), row.text(schema), row.text(name))
        else {
            return;
        };
        if row.filled(valid_to).is_some() || !source.watches(database) {
            return;
        }
        let name = ObjectName::new(database, schema, name);
        let input = |input: NamedInput| {
            let inside_boundary = input.inside_refresh_boundary.unwrap_or(false);
            Some(Input {
                name: name.resolve(&ident::split(&input.name)?)?,
                inside_boundary,
            })
        };
        let suspended = row
            .json::<SchedulingState>(state)
            .filter(|state| state.state.eq_ignore_ascii_case("SUSPENDED"));
        let entry = GraphEntry {
            inputs: row
                .json::<Vec<_>>(inputs)
                .map(|named| without_spare_room(named.into_iter().filter_map(input))),
            reason_code: suspended
                .and_then(|state| state.reason_code)
                .as_deref()
                .map(clipped),
        };
        source.check_row(&name, row);
        graph.tables.insert(name, entry);
    };
    answer.for_each(each).await?;
    Ok(graph)
}
