//! ACCOUNT_USAGE, for changes that SHOW does not reveal, such as a parameter that is set on a schema.

use super::model::ChangedSchemas;
use crate::base::{ObjectName, Time};
use crate::query::{Error, Row, Source, is_local_fault, timestamp_literal};

/// Each view, with what names a row's database and schema.
const VIEWS: [(&str, &str, &str); 4] = [
    ("DATABASES", "DATABASE_NAME", "''"),
    ("SCHEMATA", "CATALOG_NAME", "SCHEMA_NAME"),
    ("TASKS", "TASK_DATABASE", "TASK_SCHEMA"),
    ("PROCEDURES", "PROCEDURE_CATALOG", "PROCEDURE_SCHEMA"),
];

/// It only brings news sooner than the daily full pass, so a failure is no fault.
pub async fn read_changes(
    source: &Source,
    warehouse: &str,
    mut changes: ChangedSchemas,
    now: Time,
) -> ChangedSchemas {
    match altered_since(source, warehouse, changes.news_from(now)).await {
        Ok(altered) => changes.note_answer(now, altered),
        Err(error) => {
            tracing::debug!(%error, "cannot read ACCOUNT_USAGE; changes that SHOW hides wait for the full pass");
            changes.note_failure(now, is_local_fault(&error));
        }
    }
    changes
}

async fn altered_since(
    source: &Source,
    warehouse: &str,
    from: Time,
) -> Result<Vec<(ObjectName, Time)>, Error> {
    let selects = VIEWS.map(|(view, database, schema)| {
        format!(
            "SELECT {database} AS IN_DATABASE, {schema} AS IN_SCHEMA, LAST_ALTERED \
             FROM SNOWFLAKE.ACCOUNT_USAGE.{view} WHERE LAST_ALTERED >= {}",
            timestamp_literal(from)
        )
    });
    let answer = source
        .on(warehouse, "catalog", &selects.join(" UNION ALL "))
        .await?;
    let [database, schema, at] = answer.columns(["IN_DATABASE", "IN_SCHEMA", "LAST_ALTERED"]);
    let mut altered = Vec::new();
    let read = |row: &Row<'_>| {
        if let Some((database, at)) = row
            .text(database)
            .filter(|name| source.watches(name))
            .zip(row.timestamp(at))
        {
            altered.push((
                ObjectName::new(database, row.text(schema).unwrap_or_default(), ""),
                at.into(),
            ));
        }
    };
    answer.for_each(read).await?;
    Ok(altered)
}
