//! What the page of a dynamic table says.

use super::model::{DynamicTable, TargetLag};
use super::refreshes::Refreshes;
use crate::model::{Log, Object};
use crate::signals::Context;
use crate::watch::Description;

pub fn describe(context: &Context<'_>, table: &DynamicTable, description: &mut Description) {
    description.add(
        "State",
        table
            .suspended
            .map(|suspended| if suspended { "suspended" } else { "running" }),
    );
    description.add(
        "Suspended",
        table.last_suspended_on.filter(|_| table.is_suspended()),
    );
    description.add("Lag", table.lag());
    let target = match (table.target_lag, table.target(context.lineage)) {
        (TargetLag::Downstream, Some(target)) => {
            Some(format!("DOWNSTREAM, which comes to {target}"))
        }
        (TargetLag::Downstream, None) => Some("DOWNSTREAM, with no known consumer".to_owned()),
        (_, target) => target.map(|target| target.to_string()),
    };
    description.add("Target lag", target);
    description.add(
        "Data as of",
        table.data_time.filter(|_| table.has_refreshed),
    );
    description.add("Refresh mode", Some(table.mode.as_str().replace('_', " ")));
    description.add("Mode chosen because", table.mode_reason.as_ref());
    description.add("Warehouse", table.warehouse.as_ref());
    description.add(
        "History read",
        context.snapshot.part::<Log<Refreshes>>().as_of(),
    );
    let summary = context.snapshot.part::<Log<Refreshes>>().get(table.name());
    description.last_failure = summary
        .and_then(|summary| summary.last_failure.as_deref())
        .cloned();
}
