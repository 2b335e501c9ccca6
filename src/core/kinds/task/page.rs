//! What the page of a task says.

use super::model::Task;
use super::runs::Runs;
use crate::model::{Log, Object};
use crate::signals::Context;
use crate::watch::Description;

pub fn describe(context: &Context<'_>, task: &Task, description: &mut Description) {
    description.add(
        "State",
        task.suspended
            .map(|suspended| if suspended { "suspended" } else { "started" }),
    );
    description.add(
        "Suspended",
        task.last_suspended_on.filter(|_| task.is_suspended()),
    );
    description.add(
        "Reason",
        task.reason_code.as_ref().filter(|_| task.is_suspended()),
    );
    description.add(
        "Schedule",
        task.schedule.as_ref().map(|schedule| schedule.text()),
    );
    description.add(
        "Root task",
        Some(context.lineage.root(&task.header.name)).filter(|root| **root != task.header.name),
    );
    description.add("Condition", task.code.condition.as_ref());
    description.add("Warehouse", task.warehouse.as_ref());
    let log = context.snapshot.part::<Log<Runs>>();
    if let Some(runs) = log.get(&task.header.name) {
        description.add("Last success", runs.last_success);
        description.add("Usual duration", runs.usual_duration());
    }
    description.add("History read", log.as_of());
    let summary = context.snapshot.part::<Log<Runs>>().get(task.name());
    description.last_failure = summary
        .and_then(|summary| summary.last_failure.as_deref())
        .cloned();
}
