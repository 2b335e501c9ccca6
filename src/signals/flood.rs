//! Passes a label down the lineage. Each node is labelled once, so any number of floods cost one walk together.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::model::{Lineage, Node};

/// Labels `start` and all below it, but for the nodes that have a label. Gives whether `start` had none.
pub fn flood<T: Copy>(
    labels: &mut HashMap<Node, T>,
    lineage: &Lineage,
    start: Node,
    label: T,
) -> bool {
    let is_new = !labels.contains_key(&start);
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        if let Entry::Vacant(entry) = labels.entry(node) {
            entry.insert(label);
            pending.extend(lineage.downstream(node).iter().map(|edge| edge.node));
        }
    }
    is_new
}
