//! Warehouses on which several objects wait.

use std::collections::BTreeMap;

use crate::base::ObjectName;
use crate::explain::cause::{Cause, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::{Links, MIN_ALIKE};
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::kinds::task::signals::TASK_QUEUE_DRIFT;
use crate::kinds::warehouse::advice::more_capacity;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::Object;

pub const WHY: &str = "It is one of several that wait for this warehouse.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let snapshot = faults.context.snapshot;
    let mut queueing = BTreeMap::<&str, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        let Some(warehouse) = faults
            .warehouse(root)
            .filter(|_| faults.error(root).is_none())
        else {
            continue;
        };
        let waits_to_start = faults[root].signals().any(|it| it == TASK_QUEUE_DRIFT);
        // A refresh's wait is not known, so lag counts only while statements are seen to queue there.
        let has_a_queue =
            || Warehouse::named(snapshot, warehouse).is_some_and(|it| it.queued > Some(0));
        if waits_to_start || (faults[root].signal() == DYNAMIC_TABLE_LAG && has_a_queue()) {
            queueing.entry(warehouse).or_default().push(root);
        }
    }
    queueing.retain(|_, roots| roots.len() >= MIN_ALIKE);
    for (warehouse, roots) in queueing {
        let name = ObjectName::in_account(warehouse);
        let shared = SharedCause::new(
            Cause::object(Warehouse::KIND, &name).with_detail("queue"),
            format!("Runs queue for the warehouse {name}"),
            more_capacity(snapshot, warehouse),
        );
        links.share(roots, shared.repaired_when(Repair::AllRecover));
    }
}
