//! Whether a dynamic table is known to be refreshed, and when that last brought rows.

use super::model::DynamicTable;
use super::refreshes::Refreshes;
use crate::model::{Log, Object};
use crate::signals::Context;
use crate::watch::{PassesOn, Supply};

pub fn supply(context: &Context<'_>, table: &DynamicTable) -> Supply {
    let refreshes = context.snapshot.part::<Log<Refreshes>>().get(table.name());
    let refreshed_at = table.data_time.filter(|_| table.has_refreshed);
    // A table that nothing refreshes had a good refresh once, which says nothing of today.
    let is_kept_up = !table.is_suspended() && table.target(context.lineage).is_some();
    let works_at = refreshed_at.filter(|_| is_kept_up);
    Supply {
        changed_at: refreshes.and_then(Refreshes::last_with_rows),
        unchanged_since: refreshed_at,
        passes_on: PassesOn::TimeOfData,
        ..Supply::works_if(works_at.is_some(), works_at.unwrap_or_default())
    }
}
