//! SHOW DATABASES, for which are shares or replicas.

use super::Source;
use super::pages::Pages;
use crate::model::{Database, Span};
use crate::snowflake::{Error, Row};

pub async fn poll(source: &Source) -> Result<Vec<Database>, Error> {
    let mut pages = Pages::new(source, "SHOW DATABASES", true);
    let mut databases = Vec::new();
    while let Some(answer) = pages.next().await? {
        let [name, kind, origin, retention] =
            answer.columns(["name", "kind", "origin", "retention_time"]);
        let read = |row: &Row<'_>| {
            let kind = row.filled(kind).unwrap_or_default().to_ascii_uppercase();
            let has_origin = row.filled(origin).is_some();
            databases.push(Database {
                database: row.text(name).unwrap_or_default().to_owned(),
                is_imported: kind.contains("IMPORTED") || (has_origin && kind.is_empty()),
                is_replica: has_origin && kind == "STANDARD",
                retention: row.integer(retention).map(Span::days),
            });
        };
        pages.read(answer, read).await?;
    }
    Ok(databases)
}
