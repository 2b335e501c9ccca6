//! Tables that get no rows, or too few, because something upstream has stopped or was emptied.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::base::Span;
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::faults::Fault;
use crate::kinds::table::signals::TABLE_SHRANK;
use crate::model::{Kind, Node, Severity};
use crate::signals::Aspect;

pub const WHY: &str = "It is downstream of the cause, and its rows stopped after that began.";

/// Bounds the search for a nearer cause, as one outage can make thousands of symptoms.
const MAX_VISITED: usize = 200;

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let is_starved = |(index, _): &(FaultIndex, Node)| {
        faults[*index].object().kind == Kind::TABLE && faults[*index].facts().may_be_symptom
    };
    let starved: Vec<_> = faults.in_lineage().filter(is_starved).collect();
    if starved.is_empty() {
        return;
    }
    let can_starve = |(index, _): &(FaultIndex, Node)| {
        let fault = &faults[*index];
        fault.stops_data()
            || (fault.object().kind == Kind::TABLE && fault.signal().aspect == Aspect::Contents)
    };
    let candidates: Vec<_> = faults.in_lineage().filter(can_starve).collect();
    let mut by_node = HashMap::<Node, Vec<FaultIndex>>::default();
    for (index, node) in &candidates {
        by_node.entry(*node).or_default().push(*index);
    }
    let topmost = topmost(faults, candidates);
    for (symptom, node) in starved {
        let fits = |cause: &FaultIndex| could_starve(&faults[*cause], &faults[symptom]);
        let nearest = || {
            let upstream = upstream_of(faults, node).into_iter();
            upstream
                .filter_map(|node| by_node.get(&node))
                .flatten()
                .copied()
                .find(fits)
        };
        if let Some(cause) = topmost.get(&node).copied().filter(fits).or_else(nearest) {
            links.follows(symptom, cause);
        }
    }
}

/// For each node, the topmost of the candidates at or above it.
fn topmost(
    faults: &Inquiry<'_>,
    mut candidates: Vec<(FaultIndex, Node)>,
) -> HashMap<Node, FaultIndex> {
    let lineage = faults.context.lineage;
    // What broke lately says most, then what was abandoned. Another table is the last resort.
    let rank = |index: FaultIndex| {
        let fault = &faults[index];
        (
            !fault.stops_data(),
            fault.object().kind == Kind::TABLE,
            fault.level == Severity::Info,
        )
    };
    candidates.sort_by_key(|(index, _)| (rank(*index), faults[*index].level, Reverse(*index)));
    let mut topmost = HashMap::default();
    for peers in candidates.chunk_by(|a, b| rank(a.0) == rank(b.0)) {
        // Keep those that no earlier peer reaches. None of these lies below an earlier one, so from the last to the
        // first they come topmost first.
        let (mut reached, mut starters) = (HashMap::default(), peers.to_vec());
        starters.retain(|(_, node)| lineage.label_downstream(&mut reached, *node, ()));
        for (index, node) in starters.into_iter().rev() {
            lineage.label_downstream(&mut topmost, node, index);
        }
    }
    topmost
}

/// The node itself and what is above it, nearest first.
fn upstream_of(faults: &Inquiry<'_>, start: Node) -> Vec<Node> {
    let (mut found, mut seen, mut next) = (vec![start], HashSet::from_iter([start]), 0);
    while let Some(node) = found.get(next).copied().filter(|_| next < MAX_VISITED) {
        let inputs = faults.context.lineage.upstream(node).iter();
        found.extend(
            inputs
                .map(|edge| edge.node)
                .filter(|node| seen.insert(*node)),
        );
        next += 1;
    }
    found
}

fn could_starve(cause: &Fault, symptom: &Fault) -> bool {
    /// Rows that were already on their way can take a few loads to arrive.
    const LOADS_UNDER_WAY: i64 = 3;
    /// A load that is thin or empty for want of input comes within this time.
    const NEXT_LOAD: Span = Span::hours(26);
    if cause.object() == symptom.object() {
        return false;
    }
    if symptom.signal().aspect == Aspect::Contents {
        // A stop takes no rows away.
        let can_do_it = !cause.stops_data() || symptom.signal() != TABLE_SHRANK;
        let later_by = symptom.started_at() - cause.started_at();
        return can_do_it && later_by <= NEXT_LOAD && later_by >= Span::ZERO - Span::HOUR;
    }
    // A table that went on getting rows long after something upstream stopped does not depend on that.
    let (own, stopped_at) = (
        symptom.facts(),
        cause.facts().began.or(cause.facts().last_data),
    );
    let is_in_time = match (own.last_data, own.period, stopped_at) {
        (Some(last_data), Some(period), Some(stopped_at)) => {
            last_data - stopped_at <= period * LOADS_UNDER_WAY + Span::HOUR
        }
        _ => true,
    };
    cause.stops_data() && is_in_time
}
