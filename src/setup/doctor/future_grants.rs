//! Finds the schemas where a table that is created or replaced would be hidden from the role.
//!
//! Once a schema has a future grant on a type of object, to any role, Snowflake ignores the database's future grants on
//! that type there.

use std::collections::BTreeSet;

use frostwatch_core::base::counted;
use frostwatch_core::base::ident::{self, quote_if_needed};
use frostwatch_core::query::{Error, Row, Source};
use frostwatch_core::watch::Grant;
use futures_util::{StreamExt, stream};

use super::exam::{Exam, Verdict};
use crate::setup::grants::{of_all_kinds, on_all_and_future};

/// Each schema takes a statement.
const MAX_SCHEMAS: usize = 1000;
const STATEMENTS_AT_ONCE: usize = 8;

/// `role` is as it is written in SQL.
pub async fn examine(exam: &mut Exam<'_>, source: &Source, role: &str) {
    let (schemas, mut error) = match schemas(source).await {
        Ok(schemas) => (schemas, None),
        Err(error) => (Vec::new(), Some(error)),
    };
    let asked = stream::iter(schemas.iter().take(MAX_SCHEMAS))
        .map(|schema| missing_in(source, schema, role));
    let (mut fixes, mut checked) = (Vec::new(), 0);
    for answer in asked.buffered(STATEMENTS_AT_ONCE).collect::<Vec<_>>().await {
        match answer {
            Ok(grants) => {
                checked += 1;
                fixes.extend((!grants.is_empty()).then(|| grants.join("\n")));
            }
            Err(refusal) => error = Some(refusal),
        }
    }
    exam.lacks(
        Verdict::Warn,
        "schema",
        "will hide new and replaced objects from the role, as a schema's own future grants override the database's",
        fixes.into_iter(),
    );
    if checked < schemas.len() || error.is_some() {
        let why = error.map_or("That is the limit".to_owned(), |error| error.to_string());
        let message = format!(
            "The future grants of only {} were checked: {why}",
            counted(checked, "schema")
        );
        let fix = "Run SHOW FUTURE GRANTS IN SCHEMA on the others as an administrator.";
        exam.note("grants", Verdict::Warn, message, Some(fix.to_owned()));
    }
}

/// Those of the watched databases, as they are written in SQL.
async fn schemas(source: &Source) -> Result<Vec<String>, Error> {
    let mut schemas = Vec::new();
    let databases = own_names(source, "SHOW DATABASES").await?;
    for database in databases
        .iter()
        .filter(|name| source.watches(name))
        .map(|name| quote_if_needed(name))
    {
        let names = own_names(source, &format!("SHOW SCHEMAS IN DATABASE {database}")).await?;
        let names = names.iter().filter(|name| *name != "INFORMATION_SCHEMA");
        schemas.extend(names.map(|name| format!("{database}.{}", quote_if_needed(name))));
    }
    Ok(schemas)
}

/// Leaves out a database with an origin, as a share or a replica takes no future grants.
async fn own_names(source: &Source, show: &str) -> Result<Vec<String>, Error> {
    let answer = source.free("doctor", show).await?;
    let [name, origin] = answer.columns(["name", "origin"]);
    let mut names = Vec::new();
    let read = |row: &Row<'_>| {
        names.extend(
            row.text(name)
                .filter(|_| row.filled(origin).is_none())
                .map(str::to_owned),
        )
    };
    answer.for_each(read).await?;
    Ok(names)
}

/// Only for the types that the schema has future grants on. A grant on another type would switch off the database's
/// future grants on it to every other role.
async fn missing_in(source: &Source, schema: &str, role: &str) -> Result<Vec<String>, Error> {
    let answer = source
        .free("doctor", &format!("SHOW FUTURE GRANTS IN SCHEMA {schema}"))
        .await?;
    let [privilege, on, grantee] = answer.columns(["privilege", "grant_on", "grantee_name"]);
    let (mut overridden, mut held) = (BTreeSet::new(), BTreeSet::new());
    let own = ident::single(role);
    let read = |row: &Row<'_>| {
        let objects = row.text(on).unwrap_or_default().replace('_', " ") + "S";
        if row
            .text(grantee)
            .is_some_and(|name| [Some(role), own.as_deref(), Some("PUBLIC")].contains(&Some(name)))
        {
            held.insert((
                row.text(privilege).unwrap_or_default().to_owned(),
                objects.clone(),
            ));
        }
        overridden.insert(objects);
    };
    answer.for_each(read).await?;
    let is_missing = |grant: &Grant| {
        // Any privilege shows an object, which is all that REFERENCES is there for.
        let serves = |privilege: &str| {
            grant.privilege == "REFERENCES" || [grant.privilege, "OWNERSHIP"].contains(&privilege)
        };
        overridden.contains(grant.objects)
            && !held
                .iter()
                .any(|(privilege, objects)| objects == grant.objects && serves(privilege))
    };
    let missing = of_all_kinds().filter(is_missing);
    let statements =
        missing.flat_map(|grant| on_all_and_future(grant, format!("SCHEMA {schema}"), role));
    Ok(statements.map(|sql| sql + ";").collect())
}
