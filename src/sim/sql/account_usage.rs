//! The columns of ACCOUNT_USAGE that say what was altered or written, and when.

use super::select::ModelRows;
use super::value::Type::{Fixed, Ltz, Text};
use super::value::{Column, Value};
use crate::Account;
use crate::model::{Alteration, DmlHour};
use crate::name::Name;

const LAST_ALTERED: Column<Alteration> = ("LAST_ALTERED", Ltz, |_, row| Value::Time(row.at));

const fn database(column: &'static str) -> Column<Alteration> {
    (column, Text, |_, row| row.name.database().into())
}

const fn schema(column: &'static str) -> Column<Alteration> {
    (column, Text, |_, row| row.name.schema().into())
}

const VIEWS: [(&str, &[Column<Alteration>]); 4] = [
    ("DATABASES", &[database("DATABASE_NAME"), LAST_ALTERED]),
    (
        "SCHEMATA",
        &[
            database("CATALOG_NAME"),
            schema("SCHEMA_NAME"),
            LAST_ALTERED,
        ],
    ),
    (
        "TASKS",
        &[
            database("TASK_DATABASE"),
            schema("TASK_SCHEMA"),
            LAST_ALTERED,
        ],
    ),
    (
        "PROCEDURES",
        &[
            database("PROCEDURE_CATALOG"),
            schema("PROCEDURE_SCHEMA"),
            LAST_ALTERED,
        ],
    ),
];

/// `None` unless `name` is one of the views, and the role may read it.
pub fn rows(account: &Account, name: &Name) -> Option<ModelRows<Alteration>> {
    let is_usage = account.reads_account_usage
        && (name.database(), name.schema()) == ("SNOWFLAKE", "ACCOUNT_USAGE");
    let (view, columns) = VIEWS
        .into_iter()
        .find(|(view, _)| is_usage && *view == name.bare())?;
    let shown = account
        .alterations
        .iter()
        .filter(|row| row.view == view && row.shown_from <= account.now);
    Some(ModelRows(columns, shown.cloned().collect()))
}

const DML_HISTORY: &[Column<DmlHour>] = &[
    ("START_TIME", Ltz, |_, row| Value::Time(row.start)),
    ("TABLE_NAME", Text, |_, row| row.table.bare().into()),
    ("SCHEMA_NAME", Text, |_, row| row.table.schema().into()),
    ("DATABASE_NAME", Text, |_, row| row.table.database().into()),
    ("ROWS_ADDED", Fixed, |_, row| Value::Int(row.rows_added)),
    ("ROWS_REMOVED", Fixed, |_, row| Value::Int(row.rows_removed)),
];

/// `None` unless `name` is TABLE_DML_HISTORY, and the role may read it.
pub fn dml_history(account: &Account, name: &Name) -> Option<ModelRows<DmlHour>> {
    if (name.database(), name.schema(), name.bare())
        != ("SNOWFLAKE", "ACCOUNT_USAGE", "TABLE_DML_HISTORY")
    {
        return None;
    }
    Some(ModelRows(DML_HISTORY, account.dml_history()?))
}
