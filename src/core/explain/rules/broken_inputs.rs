//! Tasks and dynamic tables that read a stale stream, or an invalid view or table.

use foldhash::HashSet;

use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::faults::FaultId;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::kinds::task::model::Task;
use crate::model::{Definitions, Node, Object};
use crate::signals::Stops;

pub const WHY: &str = "It reads something that cannot be read.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    if faults
        .with_signal(|it| it.stops == Stops::Readers)
        .next()
        .is_none()
    {
        return;
    }
    for (reader, node) in faults.in_lineage() {
        let fault = &faults[reader];
        let has_failed = match fault.object().kind {
            Task::KIND => fault.facts().may_be_symptom,
            // An invalid view fails a refresh with an error of the reader's own.
            DynamicTable::KIND => {
                fault.facts().error.is_some() || fault.signal() == DYNAMIC_TABLE_LAG
            }
            _ => false,
        };
        if has_failed && let Some(input) = broken_input(faults, node) {
            links.follows(reader, input);
        }
    }
}

/// It looks through views.
fn broken_input(faults: &Inquiry<'_>, reader: Node) -> Option<FaultIndex> {
    let lineage = faults.context.lineage;
    let views = &faults.context.snapshot.part::<Definitions>().views;
    let (mut pending, mut visited) = (vec![reader], HashSet::default());
    while let Some(node) = pending.pop() {
        for edge in lineage.upstream(node) {
            let input = lineage.id(edge.node);
            let found = faults.find(&FaultId::flow_of(input));
            if found.is_some_and(|it| faults[it].signal().stops == Stops::Readers) {
                return found;
            }
            if views.contains_key(&input.name) && visited.insert(edge.node) {
                pending.push(edge.node);
            }
        }
    }
    None
}
