//! SHOW VIEWS, for the views that stand inside a pipeline.

use std::collections::{BTreeMap, BTreeSet};

use super::model::Catalog;
use super::pass::Pass;
use crate::base::ObjectName;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::{Header, Kind, Listing, Object};
use crate::query::{INSUFFICIENT_PRIVILEGES, Show, Splits, show};
use crate::sql;

const SHOW: Show = Show::paged("VIEWS", &[]);
/// Each level of views that is new costs one more listing. Deeper ones are found by the next pass.
const MAX_LISTINGS: usize = 8;

#[derive(Clone)]
struct ListedView {
    header: Header,
    /// Only kept for a view that is expected to matter, since an account can hold gigabytes of them.
    text: Option<String>,
}

impl Object for ListedView {
    const KIND: Kind = Kind::TABLE;

    fn header(&self) -> &Header {
        &self.header
    }
}

pub async fn refresh(
    pass: &Pass<'_>,
    catalog: &mut Catalog,
    mut roots: BTreeSet<ObjectName>,
) -> Result<(), String> {
    let (snapshot, tables) = (pass.snapshot, pass.snapshot.objects::<DynamicTable>());
    let inputs = tables.iter().flat_map(|table| {
        table
            .inputs(snapshot)
            .into_iter()
            .chain(table.query.inputs.as_deref())
    });
    roots.extend(inputs.flatten().map(|input| input.name.clone()));
    for task in snapshot.objects::<Task>().iter() {
        for references in catalog.references(task) {
            roots.extend(references.reads.iter().cloned());
        }
    }
    let is_stream = |name: &ObjectName| snapshot.get::<Stream>(name).is_some();
    roots.retain(|name| tables.get(name).is_none() && !is_stream(name));
    if !tables.is_whole() || !snapshot.objects::<Task>().is_whole() {
        roots.extend(catalog.views.keys().cloned());
    }
    if roots.is_empty() {
        follow(&roots, &Listing::default(), catalog);
        return Ok(());
    }
    let mut expected: BTreeSet<ObjectName> =
        roots.iter().chain(catalog.views.keys()).cloned().collect();
    let (mut splits, mut error) = (Splits::default(), None);
    for _ in 0..MAX_LISTINGS {
        let wanted = &expected;
        let listed = show::list(
            pass.source,
            &SHOW,
            &mut splits,
            &Listing::default(),
            |answer| {
                let text = answer.column("text");
                move |row, header: Header| {
                    let text = wanted
                        .contains(&header.name)
                        .then(|| row.text(text).unwrap_or_default().to_owned());
                    Some(ListedView { header, text })
                }
            },
        )
        .await;
        error = listed.error;
        let unexpected = follow(&roots, &listed.value, catalog);
        if unexpected.is_empty() {
            break;
        }
        expected.extend(unexpected);
    }
    catalog.keep_only_texts_that_lead_to(is_stream);
    error
        .filter(|error| !error.contains(INSUFFICIENT_PRIVILEGES))
        .map_or(Ok(()), Err)
}

/// Replaces the catalog's views by those that `roots` lead to. Gives the ones among them whose text was not kept.
fn follow(
    roots: &BTreeSet<ObjectName>,
    listed: &Listing<ListedView>,
    catalog: &mut Catalog,
) -> Vec<ObjectName> {
    let (mut views, mut texts) = (BTreeMap::new(), BTreeMap::new());
    let (mut unreadable, mut unexpected) = (BTreeSet::new(), Vec::new());
    let (mut pending, mut seen) = (Vec::from_iter(roots.iter().cloned()), roots.clone());
    while let Some(name) = pending.pop() {
        let (inputs, text) = match listed.get(&name).map(|view| &view.text) {
            Some(Some(text)) => (sql::query_inputs(text, &name), Some(text)),
            Some(None) => {
                unexpected.push(name);
                continue;
            }
            None if listed.is_current(&name) => continue,
            None => (
                catalog.views.get(&name).cloned(),
                catalog.view_texts.get(&name),
            ),
        };
        if let Some(inputs) = inputs {
            pending.extend(
                inputs
                    .iter()
                    .map(|input| input.name.clone())
                    .filter(|name| seen.insert(name.clone())),
            );
            texts.extend(text.map(|text| (name.clone(), text.clone())));
            views.insert(name, inputs);
        } else if text.is_some() || catalog.unreadable_views.contains(&name) {
            unreadable.insert(name);
        }
    }
    (catalog.views, catalog.view_texts, catalog.unreadable_views) = (views, texts, unreadable);
    unexpected
}
