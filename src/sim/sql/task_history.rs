//! TASK_HISTORY.

use super::SqlError;
use super::arguments::Arguments;
use super::select::ModelRows;
use super::value::Type::{Fixed, Ltz, Object, Text};
use super::value::{Column, Value};
use crate::model::{HISTORY_WINDOW, Id, Run, RunState};
use crate::time::Ms;
use crate::{Account, Kind};

/// A run and its number.
type Row = (usize, Run);

const COLUMNS: &[Column<Row>] = &[
    ("QUERY_ID", Text, |_, (number, run)| {
        run.started.map(|_| query_id(*number)).into()
    }),
    ("NAME", Text, |account, (_, run)| {
        account.tasks[run.task].name.bare().into()
    }),
    ("DATABASE_NAME", Text, |account, (_, run)| {
        account.tasks[run.task].name.database().into()
    }),
    ("SCHEMA_NAME", Text, |account, (_, run)| {
        account.tasks[run.task].name.schema().into()
    }),
    ("QUERY_TEXT", Text, |account, (_, run)| {
        account.tasks[run.task].definition.as_str().into()
    }),
    ("CONDITION_TEXT", Text, |account, (_, run)| {
        account.tasks[run.task].condition.as_deref().into()
    }),
    ("STATE", Text, |_, (_, run)| run.state.text().into()),
    ("ERROR_CODE", Text, |account, (_, run)| {
        account
            .failure(run.error())
            .map(|error| error.code.as_str())
            .into()
    }),
    ("ERROR_MESSAGE", Text, |account, (_, run)| {
        account
            .failure(run.error())
            .map(|error| &*error.message)
            .into()
    }),
    ("SCHEDULED_TIME", Ltz, |_, (_, run)| {
        Value::Time(run.scheduled)
    }),
    ("QUERY_START_TIME", Ltz, |_, (_, run)| {
        Value::time(run.started)
    }),
    ("NEXT_SCHEDULED_TIME", Ltz, |account, (_, run)| {
        Value::time(account.tasks[run.task].slot_after(run.scheduled))
    }),
    ("COMPLETED_TIME", Ltz, |_, (_, run)| {
        Value::time(run.has_ended().then_some(run.completed))
    }),
    ("ROOT_TASK_ID", Text, |account, (_, run)| {
        task_id(account.root_of(run.task)).into()
    }),
    ("GRAPH_VERSION", Fixed, |_, _| Value::Int(1)),
    ("RUN_ID", Fixed, |_, (_, run)| {
        Value::Int(run.graph_scheduled)
    }),
    ("RETURN_VALUE", Text, |_, _| Value::Null),
    ("SCHEDULED_FROM", Text, |_, (_, run)| {
        run.origin.text().into()
    }),
    ("ATTEMPT_NUMBER", Fixed, |_, (_, run)| {
        Value::Int(run.attempt.into())
    }),
    ("CONFIG", Text, |_, _| Value::Null),
    ("QUERY_HASH", Text, |_, _| Value::Null),
    ("QUERY_HASH_VERSION", Fixed, |_, _| Value::Null),
    ("QUERY_PARAMETERIZED_HASH", Text, |_, _| Value::Null),
    ("QUERY_PARAMETERIZED_HASH_VERSION", Fixed, |_, _| {
        Value::Null
    }),
    ("GRAPH_RUN_GROUP_ID", Text, |account, (_, run)| {
        uuid(account.root_of(run.task), run.graph_scheduled as u64).into()
    }),
    ("BACKFILL_INFO", Object, |_, _| Value::Null),
];

pub fn uuid(high: u32, low: u64) -> String {
    format!(
        "{high:08x}-0000-4000-8{:03x}-{:012x}",
        low >> 48 & 0xfff,
        low & 0xffff_ffff_ffff
    )
}

pub fn task_id(task: Id) -> String {
    uuid(0, task.into())
}

pub fn query_id(run: usize) -> String {
    uuid(1, run as u64)
}

/// The latest scheduled times first, cut at the limit with no sign of it.
pub fn rows(account: &Account, arguments: &mut Arguments) -> Result<ModelRows<Row>, SqlError> {
    let start = arguments.start("SCHEDULED_TIME_RANGE_START", account.now, HISTORY_WINDOW)?;
    let start = start.unwrap_or(account.now - HISTORY_WINDOW);
    let end = arguments
        .time("SCHEDULED_TIME_RANGE_END")?
        .unwrap_or(Ms::MAX);
    let limit = arguments.result_limit()?;
    let database = arguments.name("DATABASE_NAME")?;
    let schema = arguments.name("SCHEMA_NAME")?;
    let bare_name = arguments.text("TASK_NAME")?;
    let root = arguments.text("ROOT_TASK_ID")?;
    let errors_only = arguments.flag("ERROR_ONLY")?;
    let scope = match (database, schema) {
        (Some(database), Some(schema)) => Some(crate::name::Name::of(&[
            database.database(),
            schema.database(),
        ])),
        (None, Some(_)) => return Err(SqlError::unknown("SCHEMA_NAME needs DATABASE_NAME")),
        (database, None) => database,
    };
    let wanted = |(_, run): &Row| {
        let name = &account.tasks[run.task].name;
        (!errors_only
            || matches!(
                run.state,
                RunState::Failed | RunState::FailedAndAutoSuspended
            ))
            && scope.as_ref().is_none_or(|scope| name.is_in(scope))
            && bare_name
                .as_ref()
                .is_none_or(|bare| name.bare().eq_ignore_ascii_case(bare))
            && root
                .as_ref()
                .is_none_or(|root| task_id(account.root_of(run.task)) == *root)
            && account.shows(Kind::Task, name)
    };

    let mut future = Vec::new();
    if end > account.now {
        let next_runs = account
            .tasks
            .all()
            .filter_map(|task| account.next_run(task.id));
        future.extend(
            next_runs
                .filter(|run| (start..=end).contains(&run.scheduled))
                .map(|run| (0, run)),
        );
        future.sort_by_key(|(_, run)| std::cmp::Reverse(run.scheduled));
    }
    let past = account
        .runs
        .between(start, end, |run| run.scheduled)
        .rev()
        .map(|(number, run)| (number, *run));
    Ok(ModelRows(
        COLUMNS,
        future
            .into_iter()
            .chain(past)
            .filter(wanted)
            .take(limit)
            .collect(),
    ))
}
