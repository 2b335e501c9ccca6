//! What judging a change needs of the live account, beyond what every audit reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::deployment::Deployment;
use crate::base::ObjectName;
use crate::catalog::{Catalog, Pass, read_definitions};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::model::{Task, TaskCode};
use crate::model::{Header, Kind, Lineage, Listing, Object, ObjectId};
use crate::query::{Error, Row, Show, Source, Splits, show, unless_refused};
use crate::sql::References;
use crate::sql::file::{Noun, has_unknown_part};

#[derive(Default)]
pub struct Details {
    /// Of the tables and views that the change defines anew.
    pub(super) columns: BTreeMap<ObjectName, Vec<String>>,
    /// The CREATE statements of the views and dynamic tables that read a table whose columns change.
    pub(super) queries: BTreeMap<ObjectName, String>,
}

/// Adds to the live catalog the procedures and views that nothing uses yet, but the files do.
pub async fn read_what_files_use(
    pass: &Pass<'_>,
    catalog: &mut Catalog,
    deployment: &Deployment<'_>,
) -> Result<(), String> {
    let (mut used, snapshot) = (References::default(), &deployment.snapshot);
    for task in snapshot.objects::<Task>().iter() {
        for references in task.references(snapshot) {
            used.reads.extend_from_slice(&references.reads);
            used.calls.extend_from_slice(&references.calls);
        }
    }
    let of_tables = snapshot
        .objects::<DynamicTable>()
        .iter()
        .filter_map(|table| table.inputs(snapshot));
    let of_views = deployment.catalog.views.values().map(Vec::as_slice);
    used.reads.extend(
        of_tables
            .chain(of_views)
            .flatten()
            .map(|input| input.name.clone()),
    );
    used.reads.extend(catalog.views.keys().cloned());
    used.calls.retain(|name| !has_unknown_part(name));
    // The catalog follows what tasks use, so one more task stands for the files.
    let code = Arc::new(TaskCode {
        references: used,
        ..TaskCode::default()
    });
    let tasks = pass
        .snapshot
        .objects::<Task>()
        .iter()
        .cloned()
        .chain([Task {
            code,
            ..Task::default()
        }]);
    let unread = pass
        .snapshot
        .listing(Task::KIND)
        .map(|listing| listing.unread().to_vec());
    let snapshot = &pass
        .snapshot
        .clone()
        .with_objects(Listing::new(tasks.collect(), unread.unwrap_or_default()));
    read_definitions(&Pass { snapshot, ..*pass }, catalog, BTreeSet::new()).await
}

pub async fn read_details(
    source: &Source,
    live: &Lineage,
    deployment: &Deployment<'_>,
) -> Result<Details, String> {
    let (mut details, mut readers) = (Details::default(), BTreeSet::new());
    for (name, loss) in deployment
        .losses
        .by_name
        .iter()
        .filter(|(_, loss)| !loss.is_gone)
    {
        let table = ObjectId::new(Kind::TABLE, name);
        let mut loses_columns =
            !loss.dropped_columns.is_empty() || !loss.renamed_columns.is_empty();
        if let Some(stated) = loss
            .columns
            .as_ref()
            .filter(|_| live.node(&table).is_some())
            && let Some(columns) = read_columns(source, loss.noun, name)
                .await
                .map_err(|error| format!("columns of {name}: {error}"))?
        {
            loses_columns |= columns.iter().any(|column| !stated.contains(column));
            details.columns.insert(name.clone(), columns);
        }
        if loses_columns {
            let streams = live
                .consumers(&table)
                .filter(|id| id.kind.is_read_by_sql() && !id.kind.is_like_a_table());
            readers.extend(
                streams
                    .flat_map(|stream| live.consumers(stream))
                    .chain(live.consumers(&table))
                    .cloned(),
            );
        }
    }
    for (kind, objects) in [
        (Kind::TABLE, "VIEWS"),
        (DynamicTable::KIND, "DYNAMIC TABLES"),
    ] {
        if readers.iter().any(|reader| reader.kind == kind) {
            let is_wanted = |name: &ObjectName| readers.contains(&ObjectId::new(kind, name));
            details
                .queries
                .extend(read_queries(source, objects, &is_wanted).await?);
        }
    }
    Ok(details)
}

/// Nothing if the role does not see the table.
async fn read_columns(
    source: &Source,
    noun: Noun,
    name: &ObjectName,
) -> Result<Option<Vec<String>>, Error> {
    let scope = if noun == Noun::View { "VIEW" } else { "TABLE" };
    let sql = format!("SHOW COLUMNS IN {scope} {}", name.sql());
    let Some(answer) = unless_refused(source.free("catalog", &sql).await)? else {
        return Ok(None);
    };
    let (column, mut names) = (answer.column("column_name"), Vec::new());
    answer
        .for_each(|row: &Row<'_>| names.extend(row.text(column).map(str::to_owned)))
        .await?;
    Ok(Some(names))
}

#[derive(Clone)]
struct Defined {
    header: Header,
    text: Option<String>,
}

impl Object for Defined {
    const KIND: Kind = Kind::TABLE;

    fn header(&self) -> &Header {
        &self.header
    }
}

async fn read_queries(
    source: &Source,
    objects: &'static str,
    is_wanted: &(impl Fn(&ObjectName) -> bool + Sync),
) -> Result<Vec<(ObjectName, String)>, String> {
    let listed = show::list(
        source,
        &Show::paged(objects, &[]),
        &mut Splits::default(),
        &Listing::default(),
        |answer| {
            let column = answer.column("text");
            move |row, header: Header| {
                let text = row
                    .text(column)
                    .filter(|_| is_wanted(&header.name))
                    .map(str::to_owned);
                Some(Defined { header, text })
            }
        },
    )
    .await;
    let texts = listed
        .value
        .iter()
        .filter_map(|one| Some((one.name().clone(), one.text.clone()?)));
    listed.error.map_or_else(|| Ok(texts.collect()), Err)
}
