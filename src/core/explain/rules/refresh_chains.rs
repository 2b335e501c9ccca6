//! Dynamic tables that cannot refresh because one above them does not.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use crate::base::{Span, Time};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::faults::Fault;
use crate::kinds::dynamic_table::model::{DynamicTable, TargetLag};
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::model::{Node, Object, Severity};
use crate::signals::Signal;

pub const WHY: &str = "It refreshes together with a dynamic table that is held up.";

/// A fault that keeps a dynamic table from refreshing. The likelier cause sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stopper {
    is_abandoned: bool,
    /// The newest data among the healthy dynamic tables on the way down from it.
    newest_between: Option<Time>,
    signal: Signal,
    fault: FaultIndex,
}

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let stoppers = nearest_stoppers(faults);
    for (reader, node) in faults.with_signal(Signal::stops_refreshes) {
        let symptom = &faults[reader];
        let Some(stopper) = stoppers
            .get(&node)
            .filter(|_| symptom.facts().may_be_symptom)
        else {
            continue;
        };
        // A table with newer data than the symptom's is not what holds it back.
        let own = data_time(faults, node).map(|time| time + Span::MINUTE);
        if symptom.signal() == DYNAMIC_TABLE_LAG && stopper.newest_between > own {
            continue;
        }
        let input = &faults[stopper.fault];
        if !has_newer_data(input, symptom) {
            links.follows(reader, stopper.fault);
            continue;
        }
        // An input that is only refreshed for its readers waits for the slow one.
        let table = faults
            .context
            .snapshot
            .get::<DynamicTable>(&input.object().name);
        if table.is_some_and(|table| table.target_lag == TargetLag::Downstream) {
            links.follows(stopper.fault, reader);
        }
    }
}

/// A table that merely lags does not hold back one that is further behind.
fn has_newer_data(input: &Fault, reader: &Fault) -> bool {
    let times = input.facts().last_data.zip(reader.facts().last_data);
    [input.signal(), reader.signal()] == [DYNAMIC_TABLE_LAG; 2]
        && times.is_some_and(|(input, reader)| input > reader + Span::MINUTE)
}

fn data_time(faults: &Inquiry<'_>, node: Node) -> Option<Time> {
    let name = &faults.context.lineage.id(node).name;
    faults.context.snapshot.get::<DynamicTable>(name)?.data_time
}

/// For each dynamic table, the nearest fault upstream that keeps it from refreshing.
fn nearest_stoppers(faults: &Inquiry<'_>) -> HashMap<Node, Stopper> {
    let lineage = faults.context.lineage;
    let readers = |node: Node, stopper: Stopper| {
        let edges = lineage.downstream(node).iter().filter(|edge| {
            let kind = lineage.id(edge.node).kind;
            !edge.inside_boundary && (kind.is_like_a_table() || kind == DynamicTable::KIND)
        });
        edges.map(move |edge| Reverse((stopper, edge.node)))
    };
    let (mut pending, mut troubled) = (BinaryHeap::new(), HashSet::default());
    for (fault, node) in faults.with_signal(Signal::stops_refreshes) {
        let stopper = Stopper {
            is_abandoned: faults[fault].level == Severity::Info,
            newest_between: None,
            signal: faults[fault].signal(),
            fault,
        };
        pending.extend(readers(node, stopper));
        troubled.insert(node);
    }
    let mut stoppers = HashMap::default();
    while let Some(Reverse((mut stopper, node))) = pending.pop() {
        if let Entry::Vacant(entry) = stoppers.entry(node) {
            entry.insert(stopper);
            if !troubled.contains(&node) {
                stopper.newest_between = stopper.newest_between.max(data_time(faults, node));
                pending.extend(readers(node, stopper));
            }
        }
    }
    stoppers
}
