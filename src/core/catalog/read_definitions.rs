//! The first half of a pass: procedures and views.

use std::collections::BTreeSet;

use super::model::Catalog;
use super::pass::Pass;
use crate::base::ObjectName;

/// Reads what lineage needs. `checked` are the tables that have a freshness check.
pub async fn read_definitions(
    pass: &Pass<'_>,
    catalog: &mut Catalog,
    checked: BTreeSet<ObjectName>,
) -> Result<(), String> {
    catalog.start_full_pass_if_due(pass.now());
    let procedures = super::procedures::refresh(pass, catalog)
        .await
        .map_err(|error| format!("procedures: {error}"));
    let views = super::views::refresh(pass, catalog, checked)
        .await
        .map_err(|error| format!("views: {error}"));
    procedures.and(views)
}
