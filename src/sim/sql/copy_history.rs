//! COPY_HISTORY.

use super::arguments::Arguments;
use super::select::ModelRows;
use super::value::Type::{Fixed, Ltz, Text};
use super::value::{Column, Value};
use super::{SqlError, lookup};
use crate::model::Load;
use crate::name::Name;
use crate::time::DAY;
use crate::{Account, Kind};

const FILE_ROWS: i64 = 250;

const COLUMNS: &[Column<Load>] = &[
    ("FILE_NAME", Text, |_, load| {
        format!("batch_{}.json.gz", load.received).into()
    }),
    ("STAGE_LOCATION", Text, |_, _| {
        "s3://example-landing/".into()
    }),
    ("LAST_LOAD_TIME", Ltz, |_, load| Value::Time(load.loaded)),
    ("ROW_COUNT", Fixed, |_, load| {
        Value::Int(if load.failure.is_some() { 0 } else { FILE_ROWS })
    }),
    ("ROW_PARSED", Fixed, |_, _| Value::Int(FILE_ROWS)),
    ("FILE_SIZE", Fixed, |_, _| Value::Int(FILE_ROWS * 80)),
    ("FIRST_ERROR_MESSAGE", Text, |account, load| {
        account
            .failure(load.failure)
            .map(|error| &*error.message)
            .into()
    }),
    ("FIRST_ERROR_LINE_NUMBER", Fixed, |_, load| {
        load.failure.map(|_| Value::Int(1)).into()
    }),
    ("FIRST_ERROR_CHARACTER_POS", Fixed, |_, load| {
        load.failure.map(|_| Value::Int(1)).into()
    }),
    ("FIRST_ERROR_COLUMN_NAME", Text, |_, _| Value::Null),
    ("ERROR_COUNT", Fixed, |_, load| {
        Value::Int(load.failure.is_some().into())
    }),
    ("ERROR_LIMIT", Fixed, |_, _| Value::Int(1)),
    ("STATUS", Text, |_, load| {
        if load.failure.is_some() {
            "Load failed"
        } else {
            "Loaded"
        }
        .into()
    }),
    ("TABLE_CATALOG_NAME", Text, |account, load| {
        table(account, load).database().into()
    }),
    ("TABLE_SCHEMA_NAME", Text, |account, load| {
        table(account, load).schema().into()
    }),
    ("TABLE_NAME", Text, |account, load| {
        table(account, load).bare().into()
    }),
    ("PIPE_CATALOG_NAME", Text, |account, load| {
        pipe(account, load).map(Name::database).into()
    }),
    ("PIPE_SCHEMA_NAME", Text, |account, load| {
        pipe(account, load).map(Name::schema).into()
    }),
    ("PIPE_NAME", Text, |account, load| {
        pipe(account, load).map(Name::bare).into()
    }),
    ("PIPE_RECEIVED_TIME", Ltz, |_, load| {
        Value::Time(load.received)
    }),
    ("BYTES_BILLED", Fixed, |_, _| Value::Int(FILE_ROWS * 80)),
];

pub fn rows(
    account: &Account,
    database: &str,
    arguments: &mut Arguments,
) -> Result<ModelRows<Load>, SqlError> {
    let (Some(name), Some(start)) = (
        arguments.name("TABLE_NAME")?,
        arguments.start("START_TIME", account.now, 14 * DAY)?,
    ) else {
        return Err(SqlError::unknown(
            "COPY_HISTORY needs TABLE_NAME and START_TIME",
        ));
    };
    let end = arguments.time("END_TIME")?.unwrap_or(account.now);
    if name.database() != database {
        return Err(SqlError::missing("Table", name));
    }
    let loads = &account.tables[lookup::table(account, &name)?].loads;
    let since = loads.range(loads.partition_point(|load| load.loaded < start)..);
    let wanted = since.filter(|load| load.loaded <= end && !account.pipes[load.pipe].dropped);
    Ok(ModelRows(COLUMNS, wanted.copied().collect()))
}

fn table<'a>(account: &'a Account, load: &Load) -> &'a Name {
    &account.tables[account.pipes[load.pipe].table].name
}

/// It is masked for a role that may not monitor the pipe.
fn pipe<'a>(account: &'a Account, load: &Load) -> Option<&'a Name> {
    Some(&account.pipes[load.pipe].name).filter(|name| account.shows(Kind::Pipe, name))
}
