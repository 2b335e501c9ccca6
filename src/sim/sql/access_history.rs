//! ACCOUNT_USAGE.ACCESS_HISTORY, with one row for each good run of a task: the statement inside its call.

use serde_json::json;

use super::select::ModelRows;
use super::task_history::query_id;
use super::value::Type::{Array, Ltz, Text};
use super::value::{Column, Value};
use crate::Account;
use crate::model::{Run, RunState};
use crate::name::Name;
use crate::time::{HOUR, Ms};

const LATENCY: Ms = 3 * HOUR;

/// A run and its number.
type Row = (usize, Run);

const COLUMNS: &[Column<Row>] = &[
    ("QUERY_ID", Text, |_, (number, _)| {
        format!("inside-{number}").into()
    }),
    ("ROOT_QUERY_ID", Text, |_, (number, _)| {
        query_id(*number).into()
    }),
    ("QUERY_START_TIME", Ltz, |_, (_, run)| {
        Value::Time(run.scheduled)
    }),
    ("DIRECT_OBJECTS_ACCESSED", Array, |account, (_, run)| {
        let task = &account.tasks[run.task];
        let streams = task
            .streams
            .iter()
            .map(|stream| ("Stream", &account.streams[*stream].name));
        objects(
            streams.chain(
                task.tables
                    .iter()
                    .map(|table| ("Table", &account.tables[*table].name)),
            ),
        )
    }),
    ("OBJECTS_MODIFIED", Array, |account, (_, run)| {
        let target = account.tasks[run.task].target;
        objects(
            target
                .map(|table| ("TABLE", &account.tables[table].name))
                .into_iter(),
        )
    }),
];

fn objects<'a>(named: impl Iterator<Item = (&'a str, &'a Name)>) -> Value<'static> {
    let all: Vec<_> = named
        .map(|(domain, name)| json!({"objectDomain": domain, "objectName": name.to_string()}))
        .collect();
    json!(all).to_string().into()
}

/// `None` unless `name` is the view, and the role may read ACCOUNT_USAGE.
pub fn rows(account: &Account, name: &Name) -> Option<ModelRows<Row>> {
    let is_view = *name == Name::of(&["SNOWFLAKE", "ACCOUNT_USAGE", "ACCESS_HISTORY"]);
    (is_view && account.reads_account_usage).then(|| {
        let runs = account
            .runs
            .between(0, account.now - LATENCY, |run| run.scheduled);
        let good = runs.filter(|(_, run)| run.state == RunState::Succeeded);
        ModelRows(COLUMNS, good.map(|(number, run)| (number, *run)).collect())
    })
}
