//! The databases of an account and the schemas of a database, read once for all the listings that are split by them.

use std::collections::BTreeSet;

use super::error::Error;
use super::pages::Pages;
use super::source::Source;
use crate::base::ident::quote;
use crate::base::{Scope, Time};

/// The scopes one level below `scope`, as they were at `since` or later.
pub async fn parts_of(
    source: &Source,
    scope: &Scope,
    since: Time,
) -> Result<BTreeSet<Scope>, Error> {
    let mut known = source.scopes.lock().await;
    if let Some((_, parts)) = known.get(scope).filter(|(read_at, _)| *read_at >= since) {
        return Ok(parts.clone());
    }
    let parts = read_parts(source, scope).await?;
    known.insert(
        scope.clone(),
        (source.answered_at().unwrap_or_default(), parts.clone()),
    );
    Ok(parts)
}

pub fn in_clause(scope: &Scope) -> String {
    match scope {
        Scope::Account => "IN ACCOUNT".to_owned(),
        Scope::Database(database) => format!("IN DATABASE {}", quote(database)),
        Scope::Schema(database, schema) => {
            format!("IN SCHEMA {}.{}", quote(database), quote(schema))
        }
    }
}

async fn read_parts(source: &Source, scope: &Scope) -> Result<BTreeSet<Scope>, Error> {
    let sql = match scope {
        Scope::Account => "SHOW DATABASES".to_owned(),
        _ => format!("SHOW SCHEMAS {}", in_clause(scope)),
    };
    let mut pages = Pages::new(source, &sql, true);
    let mut names = Vec::new();
    while let Some(answer) = pages.next().await? {
        let name = answer.column("name");
        pages
            .read(answer, |row| {
                names.extend(row.text(name).map(str::to_owned))
            })
            .await?;
    }
    let part = |name: String| match scope {
        Scope::Database(database) => {
            (name != "INFORMATION_SCHEMA").then(|| Scope::Schema(database.clone(), name))
        }
        _ => Some(Scope::Database(name)),
    };
    Ok(names.into_iter().filter_map(part).collect())
}
