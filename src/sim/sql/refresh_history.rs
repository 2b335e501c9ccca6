//! DYNAMIC_TABLE_REFRESH_HISTORY and DYNAMIC_TABLE_GRAPH_HISTORY.

use std::cmp::Reverse;

use serde_json::json;

use super::SqlError;
use super::arguments::Arguments;
use super::select::ModelRows;
use super::task_history::uuid;
use super::value::Type::{Array, Fixed, Ltz, Ntz, Object, Text};
use super::value::{Column, Value};
use crate::model::{HISTORY_WINDOW, Id, Refresh, RefreshState, TableKind};
use crate::time::{self, DAY, Ms, SECOND};
use crate::{Account, Kind};

/// A refresh and its number.
type Row = (usize, Refresh);

const REINIT_REASON: &str =
    "A base table was changed in a way that cannot be applied incrementally.";

const REFRESH_COLUMNS: &[Column<Row>] = &[
    ("NAME", Text, |account, (_, row)| {
        account.dynamic_tables[row.table].name.bare().into()
    }),
    ("SCHEMA_NAME", Text, |account, (_, row)| {
        account.dynamic_tables[row.table].name.schema().into()
    }),
    ("DATABASE_NAME", Text, |account, (_, row)| {
        account.dynamic_tables[row.table].name.database().into()
    }),
    ("STATE", Text, |_, (_, row)| row.state.text().into()),
    ("STATE_CODE", Text, |account, (_, row)| {
        match account.failure(row.error()) {
            Some(error) => error.code.as_str().into(),
            None => (row.state == RefreshState::Succeeded)
                .then_some("SUCCESS")
                .into(),
        }
    }),
    ("STATE_MESSAGE", Text, |account, (_, row)| {
        account
            .failure(row.error())
            .map(|error| &*error.message)
            .into()
    }),
    ("QUERY_ID", Text, |_, (number, row)| {
        row.started.map(|_| uuid(2, *number as u64)).into()
    }),
    ("DATA_TIMESTAMP", Ltz, |_, (_, row)| {
        Value::Time(row.data_time)
    }),
    ("REFRESH_START_TIME", Ltz, |_, (_, row)| {
        Value::time(row.started)
    }),
    ("REFRESH_END_TIME", Ltz, |_, (_, row)| {
        Value::time(row.has_ended().then_some(row.completed))
    }),
    ("COMPLETION_TARGET", Ltz, |account, (_, row)| {
        Value::time(
            account.dynamic_tables[row.table]
                .target_lag
                .map(|lag| row.data_time + lag),
        )
    }),
    ("QUALIFIED_NAME", Text, |account, (_, row)| {
        account.dynamic_tables[row.table].name.to_string().into()
    }),
    ("LAST_COMPLETED_DEPENDENCY", Object, |_, _| Value::Null),
    ("STATISTICS", Object, |_, (number, row)| {
        statistics(*number, row)
    }),
    ("REFRESH_ACTION", Text, |_, (_, row)| {
        row.action.map(|action| action.text()).into()
    }),
    ("REINIT_REASON", Text, |_, (_, row)| {
        row.reinitializes().then_some(REINIT_REASON).into()
    }),
    ("REFRESH_TRIGGER", Text, |_, (_, row)| {
        if row.on_creation {
            "CREATION"
        } else {
            "SCHEDULED"
        }
        .into()
    }),
    ("TARGET_LAG_SEC", Fixed, |account, (_, row)| {
        target_seconds(account, row.table)
    }),
    ("GRAPH_HISTORY_VALID_FROM", Ntz, |account, (_, row)| {
        Value::Time(account.dynamic_tables[row.table].created)
    }),
    ("INPUTS_WITH_CHANGED_DATA", Array, |_, _| Value::Null),
];

const GRAPH_COLUMNS: &[Column<Id>] = &[
    ("NAME", Text, |account, id| {
        account.dynamic_tables[*id].name.bare().into()
    }),
    ("SCHEMA_NAME", Text, |account, id| {
        account.dynamic_tables[*id].name.schema().into()
    }),
    ("DATABASE_NAME", Text, |account, id| {
        account.dynamic_tables[*id].name.database().into()
    }),
    ("QUALIFIED_NAME", Text, |account, id| {
        account.dynamic_tables[*id].name.to_string().into()
    }),
    ("INPUTS", Array, |account, id| inputs(account, *id)),
    ("TARGET_LAG_TYPE", Text, |account, id| {
        if account.dynamic_tables[*id].target_lag.is_some() {
            "USER_DEFINED"
        } else {
            "DOWNSTREAM"
        }
        .into()
    }),
    ("TARGET_LAG_SEC", Fixed, |account, id| {
        target_seconds(account, *id)
    }),
    ("QUERY_TEXT", Text, |account, id| {
        account.dynamic_tables[*id].query.as_str().into()
    }),
    ("VALID_FROM", Ltz, |account, id| {
        let table = &account.dynamic_tables[*id];
        Value::Time(
            table
                .last_suspended
                .max(table.last_resumed)
                .unwrap_or(table.created),
        )
    }),
    ("VALID_TO", Ltz, |_, _| Value::Null),
    ("SCHEDULING_STATE", Object, |account, id| {
        scheduling_state(account, *id)
    }),
    ("ALTER_TRIGGER", Array, |_, _| Value::Null),
];

/// The range is on the data timestamp, but the cut keeps the latest to finish.
pub fn refreshes(account: &Account, arguments: &mut Arguments) -> Result<ModelRows<Row>, SqlError> {
    let start = arguments.start("DATA_TIMESTAMP_START", account.now, HISTORY_WINDOW)?;
    let end = arguments.time("DATA_TIMESTAMP_END")?.unwrap_or(account.now);
    let start = start.unwrap_or(end - DAY);
    let limit = arguments.result_limit()?;
    let only = arguments.name("NAME")?;
    let prefix = arguments
        .text("NAME_PREFIX")?
        .map(|prefix| stored_prefix(&prefix))
        .transpose()?;
    let errors_only = arguments.flag("ERROR_ONLY")?;
    let wanted = |(_, row): &(usize, &Refresh)| {
        let name = &account.dynamic_tables[row.table].name;
        (!errors_only || row.state == RefreshState::Failed)
            && only.as_ref().is_none_or(|only| name == only)
            && prefix
                .as_ref()
                .is_none_or(|prefix| name.starts_with(prefix))
            && account.shows(Kind::DynamicTable, name)
    };
    let found = account
        .refreshes
        .between(start, end, |row| row.data_time)
        .filter(wanted);
    let finish = |row: &Refresh| {
        Reverse(if row.has_ended() {
            row.completed
        } else {
            Ms::MAX
        })
    };
    let mut order: Vec<_> = found.map(|(number, row)| (finish(row), number)).collect();
    if order.len() > limit {
        order.select_nth_unstable(limit);
        order.truncate(limit);
    }
    order.sort_unstable();
    Ok(ModelRows(
        REFRESH_COLUMNS,
        order
            .into_iter()
            .map(|(_, number)| (number, account.refreshes[number]))
            .collect(),
    ))
}

pub fn graph(account: &Account) -> ModelRows<Id> {
    let tables = account
        .dynamic_tables
        .all()
        .filter(|table| account.shows(Kind::DynamicTable, &table.name));
    ModelRows(GRAPH_COLUMNS, tables.map(|table| table.id).collect())
}

/// `DB.SCHEMA.` holds whole parts, and in `DB.SCHEMA.ORD` the last may be the start of one.
fn stored_prefix(prefix: &str) -> Result<Vec<String>, SqlError> {
    let whole = prefix.strip_suffix('.');
    let mut parts = crate::name::split(whole.unwrap_or(prefix))
        .ok_or_else(|| SqlError::invalid_identifier(prefix))?;
    parts.extend(whole.map(|_| String::new()));
    Ok(parts)
}

fn target_seconds(account: &Account, table: Id) -> Value<'static> {
    account.dynamic_tables[table]
        .target_lag
        .map_or(Value::Null, |lag| Value::Int(lag / SECOND))
}

fn statistics(number: usize, refresh: &Refresh) -> Value<'static> {
    let Some(started) = refresh
        .started
        .filter(|_| refresh.state == RefreshState::Succeeded)
    else {
        return Value::Null;
    };
    Value::json(&json!({
        "numInsertedRows": if refresh.uses_warehouse() { 1 + number % 499 } else { 0 },
        "numDeletedRows": 0,
        "numCopiedRows": 0,
        "executionTimeMs": refresh.completed - started,
    }))
}

fn inputs(account: &Account, table: Id) -> Value<'static> {
    let inputs = account.dynamic_tables[table].inputs.iter().map(|input| {
        let input = &account.tables[*input];
        let kind = match input.kind {
            TableKind::Plain => "TABLE",
            TableKind::Dynamic => "DYNAMIC_TABLE",
            TableKind::View(_) => "VIEW",
        };
        json!({"kind": kind, "name": input.name.to_string()})
    });
    Value::json(&inputs.collect())
}

fn scheduling_state(account: &Account, table: Id) -> Value<'static> {
    let table = &account.dynamic_tables[table];
    Value::json(&match (table.suspension, table.last_resumed) {
        (Some(reason), _) => json!({
            "state": "SUSPENDED",
            "reason_code": reason.code(),
            "reason_message": reason.message(),
            "suspended_on": table.last_suspended.map(time::variant_text),
        }),
        (None, Some(resumed)) => {
            json!({"state": "ACTIVE", "resumed_on": time::variant_text(resumed)})
        }
        (None, None) => json!({"state": "ACTIVE"}),
    })
}
