//! The procedures that tasks call: SHOW USER PROCEDURES for their signatures, and GET_DDL for their bodies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Catalog, Procedure, Stamp};
use super::pass::{MAX_AT_ONCE, Pass, fingerprint};
use crate::base::ident::literal;
use crate::base::{ObjectName, Scope};
use crate::kinds::task::model::Task;
use crate::model::Object;
use crate::query::{Error, MAX_ROWS, Row, Source, in_clause, unless_refused};
use crate::sql;

/// The argument types and the time of creation of each overload.
type Overloads = BTreeSet<(Option<String>, Option<i64>)>;

pub async fn refresh(pass: &Pass<'_>, catalog: &mut Catalog) -> Result<(), Error> {
    let tasks = pass.snapshot.objects::<Task>();
    let mut called = BTreeSet::new();
    let mut pending = new_calls(pass, catalog, &mut called);
    let (schemas, mut listings) = (pass.schemas(), Listings::default());
    while !pending.is_empty() {
        let mut due = Vec::new();
        for name in &pending {
            let overloads = listings.overloads(pass.source, name).await?;
            let fingerprint = fingerprint((
                &overloads,
                schemas
                    .get(&name.schema_only())
                    .map(|tasks| tasks.fingerprint),
            ));
            let known = catalog.procedures.get(name);
            if !known.is_some_and(|known| {
                catalog.still_holds(name, known.stamp, fingerprint, pass.changes)
            }) {
                due.push((
                    name,
                    overloads,
                    Stamp {
                        fingerprint,
                        read_at: pass.now(),
                    },
                ));
            }
        }
        for batch in due.chunks(MAX_AT_ONCE) {
            let bodies = pass
                .paced(
                    batch
                        .iter()
                        .map(|(name, overloads, _)| body(pass.source, name, overloads)),
                )
                .await;
            for ((name, _, stamp), body) in batch.iter().zip(bodies) {
                let procedure = Procedure::new(name, body?, *stamp);
                catalog
                    .procedures
                    .insert((*name).clone(), Arc::new(procedure));
            }
        }
        pending = new_calls(pass, catalog, &mut called);
    }
    catalog
        .procedures
        .retain(|name, _| called.contains(name) || !tasks.is_whole());
    Ok(())
}

/// The procedures that tasks are now known to reach, and that were not yet among `called`.
fn new_calls(
    pass: &Pass<'_>,
    catalog: &Catalog,
    called: &mut BTreeSet<ObjectName>,
) -> Vec<ObjectName> {
    // What is stored of a procedure counts only once this pass has looked at it.
    let procedure = |name: &ObjectName| {
        let known = catalog
            .procedures
            .get(name)
            .filter(|_| called.contains(name))?;
        Some(&known.references)
    };
    let mut calls = BTreeSet::new();
    for task in pass.snapshot.objects::<Task>().iter() {
        for references in task.code.references.with_calls(task.name(), procedure) {
            calls.extend(references.calls.iter().cloned());
        }
    }
    calls
        .into_iter()
        .filter(|name| called.insert(name.clone()))
        .collect()
}

/// Which of several overloads a call means depends on types that its text does not show.
async fn body(
    source: &Source,
    name: &ObjectName,
    overloads: &Overloads,
) -> Result<Option<sql::Routine>, Error> {
    let Some((Some(types), _)) = overloads.first().filter(|_| overloads.len() == 1) else {
        return Ok(None);
    };
    let sql = format!(
        "SELECT GET_DDL('PROCEDURE', {}) AS DDL",
        literal(&format!("{}({types})", name.sql()))
    );
    let Some(answer) = unless_refused(source.free("catalog", &sql).await)? else {
        return Ok(None);
    };
    let (ddl, mut body) = (answer.column("DDL"), None);
    answer
        .for_each(|row| body = row.text(ddl).map(str::to_owned))
        .await?;
    Ok(body.as_deref().and_then(sql::routine))
}

/// The answers so far. `None` is one that was refused or cut.
#[derive(Default)]
struct Listings(BTreeMap<Scope, Option<BTreeMap<ObjectName, Overloads>>>);

impl Listings {
    /// Asks the widest scope that gives a whole answer, as this SHOW cannot be paged.
    async fn overloads(&mut self, source: &Source, name: &ObjectName) -> Result<Overloads, Error> {
        let mut next = if source.databases.is_empty() {
            Some(Scope::Account)
        } else {
            Scope::Account.narrowed_to(name)
        };
        while let Some(scope) = next {
            if !self.0.contains_key(&scope) {
                self.0.insert(scope.clone(), list(source, &scope).await?);
            }
            if let Some(Some(listed)) = self.0.get(&scope) {
                return Ok(listed.get(name).cloned().unwrap_or_default());
            }
            next = scope.narrowed_to(name);
        }
        Ok(Overloads::new())
    }
}

async fn list(
    source: &Source,
    scope: &Scope,
) -> Result<Option<BTreeMap<ObjectName, Overloads>>, Error> {
    let answer = unless_refused(
        source
            .free(
                "catalog",
                &format!("SHOW USER PROCEDURES {}", in_clause(scope)),
            )
            .await,
    )?;
    let Some(answer) = answer.filter(|answer| answer.row_count() < MAX_ROWS) else {
        return Ok(None);
    };
    let [database, schema, name, arguments, created_on] = answer.columns([
        "catalog_name",
        "schema_name",
        "name",
        "arguments",
        "created_on",
    ]);
    let mut listed = BTreeMap::<_, Overloads>::new();
    let read = |row: &Row<'_>| {
        let [database, schema, name, arguments] =
            [database, schema, name, arguments].map(|column| row.text(column).unwrap_or_default());
        let overload = (
            argument_types(name, arguments),
            row.timestamp(created_on).map(|time| time.as_millisecond()),
        );
        listed
            .entry(ObjectName::new(database, schema, name))
            .or_default()
            .insert(overload);
    };
    answer.for_each(read).await?;
    Ok(Some(listed))
}

/// `NUMBER, DATE` for `LOAD(NUMBER, DEFAULT DATE) RETURN VARCHAR`.
fn argument_types(name: &str, arguments: &str) -> Option<String> {
    let (_, rest) = arguments
        .strip_prefix(name)
        .unwrap_or(arguments)
        .split_once('(')?;
    let types = rest.rsplit_once(") RETURN ")?.0.replace(['[', ']'], "");
    let words: Vec<_> = types
        .split_whitespace()
        .filter(|word| !matches!(*word, "DEFAULT" | "OUT"))
        .collect();
    Some(words.join(" ").replace(" ,", ","))
}

#[cfg(test)]
mod tests {
    use super::argument_types;

    #[test]
    fn a_signature_gives_its_bare_types() {
        for (name, arguments, types) in [
            ("P", "P() RETURN TABLE ()", Some("")),
            (
                "P",
                "P(NUMBER, DEFAULT DATE, OUT FLOAT) RETURN VARCHAR",
                Some("NUMBER, DATE, FLOAT"),
            ),
            (
                "P",
                "P(NUMBER [, DATE]) RETURN VARCHAR",
                Some("NUMBER, DATE"),
            ),
            (
                "a(b)",
                "a(b)(VECTOR(INT, 3)) RETURN VARCHAR",
                Some("VECTOR(INT, 3)"),
            ),
            ("P", "", None),
        ] {
            assert_eq!(argument_types(name, arguments).as_deref(), types);
        }
    }
}
