//! All that lies upstream or downstream of an object.

use foldhash::HashSet;
use frostwatch_core::faults::Finding;
use frostwatch_core::model::{Lineage, Node, ObjectId};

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

/// The findings upstream that keep data from an object, and are no symptom of another.
/// A finding names only one cause, but each of them must be fixed.
pub fn stoppers<'a>(view: &'a View, id: &ObjectId) -> Vec<&'a Finding> {
    let status = view.data_status(&view.context(), id);
    let upstream = view
        .holders_of(&status)
        .into_iter()
        .filter(|it| it.cause.is_none() && it.object().name != id.name);
    let mut findings =
        Vec::from_iter(upstream.filter_map(|fault| findings_of(view, fault.object()).next()));
    findings.dedup_by_key(|finding| &finding.id);
    findings
}
