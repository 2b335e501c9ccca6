//! SHOW DATABASES, for which are shares or replicas.

use super::error::Error;
use super::pages::Pages;
use super::row::Row;
use super::source::Source;
use crate::base::Span;
use crate::model::{Database, Databases};

pub async fn read_databases(source: &Source) -> Result<Databases, Error> {
    let mut pages = Pages::new(source, "SHOW DATABASES", true);
    let mut databases = Vec::new();
    while let Some(answer) = pages.next().await? {
        let [name, kind, origin, retention] =
            answer.columns(["name", "kind", "origin", "retention_time"]);
        let read = |row: &Row<'_>| {
            let kind = row.filled(kind).unwrap_or_default().to_ascii_uppercase();
            let has_origin = row.filled(origin).is_some();
            databases.push(Database {
                name: row.text(name).unwrap_or_default().to_owned(),
                is_imported: kind.contains("IMPORTED") || (has_origin && kind.is_empty()),
                is_replica: has_origin && kind == "STANDARD",
                retention: row.integer(retention).map(Span::days),
            });
        };
        pages.read(answer, read).await?;
    }
    Ok(Databases {
        read_at: source.answered_at(),
        all: databases,
    })
}
