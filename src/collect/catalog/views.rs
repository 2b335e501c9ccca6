//! SHOW VIEWS, for the views that stand inside a pipeline.

use std::collections::{BTreeMap, BTreeSet};

use super::Pass;
use crate::collect::show::{self, Show, Splits};
use crate::model::{Catalog, Header, Kind, Listing, Object, ObjectName};
use crate::snowflake::INSUFFICIENT_PRIVILEGES;
use crate::sql;

const SHOW: Show = Show {
    objects: "VIEWS",
    takes_limit: true,
    needs: &[],
};
/// Each level of views that is new costs one more listing. Deeper ones are found by the next pass.
const MOST_LISTINGS: usize = 8;

#[derive(Clone)]
struct View {
    header: Header,
    /// Only kept for a view that is expected to matter, since an account can hold gigabytes of them.
    text: Option<String>,
}

impl Object for View {
    const KIND: Kind = Kind::Table;

    fn header(&self) -> &Header {
        &self.header
    }
}

pub async fn refresh(
    pass: &Pass<'_>,
    catalog: &mut Catalog,
    mut roots: BTreeSet<ObjectName>,
) -> Result<(), String> {
    let (snapshot, tables) = (pass.snapshot, &pass.snapshot.dynamic_tables);
    let inputs = tables.iter().flat_map(|table| {
        snapshot
            .inputs(table)
            .into_iter()
            .chain(table.query.inputs.as_deref())
    });
    roots.extend(inputs.flatten().map(|input| input.name.clone()));
    roots.retain(|name| tables.get(name).is_none());
    if !tables.is_whole() {
        roots.extend(catalog.views.keys().cloned());
    }
    if roots.is_empty() {
        catalog.views.clear();
        return Ok(());
    }
    let mut expected: BTreeSet<ObjectName> =
        roots.iter().chain(catalog.views.keys()).cloned().collect();
    let (mut splits, mut error) = (Splits::new(), None);
    for _ in 0..MOST_LISTINGS {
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
                    Some(View { header, text })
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
    error
        .filter(|error| !error.contains(INSUFFICIENT_PRIVILEGES))
        .map_or(Ok(()), Err)
}

/// Replaces the catalog's views by those that `roots` lead to. Gives the ones among them whose text was not kept.
fn follow(
    roots: &BTreeSet<ObjectName>,
    listed: &Listing<View>,
    catalog: &mut Catalog,
) -> Vec<ObjectName> {
    let (mut views, mut unexpected) = (BTreeMap::new(), Vec::new());
    let (mut pending, mut seen) = (Vec::from_iter(roots.iter().cloned()), roots.clone());
    while let Some(name) = pending.pop() {
        let inputs = match listed.get(&name).map(|view| &view.text) {
            Some(Some(text)) => sql::query_inputs(text, &name),
            Some(None) => {
                unexpected.push(name);
                continue;
            }
            None => catalog
                .views
                .get(&name)
                .filter(|_| !listed.is_current(&name))
                .cloned(),
        };
        if let Some(inputs) = inputs {
            pending.extend(
                inputs
                    .iter()
                    .map(|input| input.name.clone())
                    .filter(|name| seen.insert(name.clone())),
            );
            views.insert(name, inputs);
        }
    }
    catalog.views = views;
    unexpected
}
