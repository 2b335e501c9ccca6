//! All that lies upstream or downstream of an object.

use foldhash::HashSet;
use frostwatch_core::faults::Finding;
use frostwatch_core::model::{Lineage, Node, ObjectId};
use frostwatch_core::signals::{Severity, Signal};

use super::known::findings_of;
use crate::export::View;

#[derive(Clone, Copy)]
pub enum Direction {
    Upstream,
    Downstream,
}

pub fn neighbours(
    lineage: &Lineage,
    node: Node,
    direction: Direction,
) -> impl Iterator<Item = Node> {
    let edges = match direction {
        Direction::Upstream => lineage.upstream(node),
        Direction::Downstream => lineage.downstream(node),
    };
    edges.iter().map(|edge| edge.node)
}

/// The nearest first, and `most` of them at the most.
pub fn reach(lineage: &Lineage, start: Node, direction: Direction, most: usize) -> Vec<Node> {
    let (mut seen, mut reached, mut done) = (HashSet::from_iter([start]), vec![start], 0);
    while let Some(node) = reached.get(done).copied() {
        let new = neighbours(lineage, node, direction).filter(|next| seen.insert(*next));
        let room = most - (reached.len() - 1);
        reached.extend(new.take(room));
        done += 1;
    }
    reached.split_off(1)
}

/// Every fault of its own among the nearest `most` objects upstream that keeps data from this one.
/// A finding names only one cause, but each of them must be fixed.
pub fn stoppers<'a>(view: &'a View, id: &ObjectId, most: usize) -> Vec<&'a Finding> {
    let lineage = &*view.lineage;
    let upstream = lineage
        .node(id)
        .map(|node| reach(lineage, node, Direction::Upstream, most));
    let stops_data = |finding: &&Finding| {
        finding.cause.is_none()
            && finding.severity > Severity::Info
            && finding.any_signal(Signal::stops_data)
    };
    let upstream = upstream.into_iter().flatten();
    upstream
        .filter_map(|node| findings_of(view, lineage.id(node)).find(stops_data))
        .collect()
}
