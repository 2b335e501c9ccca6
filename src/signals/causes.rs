//! Which findings are only symptoms of one upstream.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{Context, Finding, Severity, Signal, counted};
use crate::model::{Kind, Node, ObjectId, Span};

/// Gives each symptom its `cause`: the farthest object that explains it, which has no cause itself.
pub fn attribute(findings: &mut [Finding], context: &Context<'_>) {
    let mut at_node: HashMap<Node, Vec<usize>> = HashMap::default();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(node) = context.lineage.node(&finding.id) {
            at_node.entry(node).or_default().push(index);
        }
    }
    let search = Search {
        context,
        findings,
        at_node,
    };
    let mut causes: Vec<Option<usize>> = (0..findings.len())
        .map(|index| search.farthest(index))
        .collect();
    for index in 0..findings.len() {
        findings[index].cause = root_of(index, &mut causes).map(|root| findings[root].id.clone());
    }
}

/// Follows causes to their end. A circle is cut, so that one of its findings alerts.
fn root_of(start: usize, causes: &mut [Option<usize>]) -> Option<usize> {
    let mut path = vec![start];
    let mut at = causes[start].map(|_| start)?;
    while let Some(next) = causes[at] {
        if path.contains(&next) {
            causes[next] = None;
        }
        path.push(next);
        at = next;
    }
    path.iter()
        .filter(|step| **step != at)
        .for_each(|step| causes[*step] = Some(at));
    causes[start]
}

/// Raises each cause to its symptoms' severity, so that none is hidden, and says what it holds up.
pub fn escalate(findings: &mut [Finding]) {
    let mut held_up = HashMap::<ObjectId, (usize, Severity)>::default();
    for finding in findings.iter_mut() {
        let Some(cause) = finding.cause.clone() else {
            continue;
        };
        finding.fix = format!(
            "Mend {} {} first: this follows from it.",
            cause.kind.in_words(),
            cause.name
        );
        let (count, severity) = held_up.entry(cause).or_insert((0, finding.severity));
        (*count, *severity) = (*count + 1, finding.severity.max(*severity));
    }
    for finding in findings {
        if let Some((count, severity)) = held_up.get(&finding.id) {
            finding.severity = finding.severity.max(*severity);
            finding.add_sentence(&format!(
                "It holds up {} downstream.",
                counted(*count, "object")
            ));
        }
    }
}

struct Search<'a> {
    context: &'a Context<'a>,
    findings: &'a [Finding],
    at_node: HashMap<Node, Vec<usize>>,
}

impl Search<'_> {
    fn farthest(&self, index: usize) -> Option<usize> {
        let symptom = Some(&self.findings[index]).filter(|finding| finding.may_be_symptom)?;
        let lineage = self.context.lineage;
        let start = lineage.node(&symptom.id)?;
        let mut farthest = None;
        let mut visited = HashSet::from_iter([start]);
        let mut pending = VecDeque::from([(start, 0)]);
        while let Some((node, distance)) = pending.pop_front() {
            let here = self.at_node.get(&node).into_iter().flatten().copied();
            let found = here
                .filter(|other| *other != index)
                .find(|other| explains(&self.findings[*other], symptom));
            if let Some(found) = found {
                // Stale data is the last resort: anything that is broken says more.
                let other = &self.findings[found];
                let rank = (
                    other.signal != Signal::DataStale,
                    distance,
                    other.severity,
                    std::cmp::Reverse(found),
                );
                farthest = farthest.max(Some(rank));
            }
            if node == start || self.passes_through(node, found.is_some(), symptom) {
                let edges = lineage.upstream(node).iter();
                let edges = edges
                    .filter(|edge| symptom.id.kind != Kind::DynamicTable || !edge.inside_boundary);
                pending.extend(
                    edges
                        .filter(|edge| visited.insert(edge.node))
                        .map(|edge| (edge.node, distance + 1)),
                );
            }
        }
        farthest.map(|(.., found)| found.0)
    }

    fn passes_through(&self, node: Node, explains: bool, symptom: &Finding) -> bool {
        let between = self.context.lineage.id(node);
        match (symptom.id.kind, between.kind) {
            (Kind::Table, _) | (Kind::DynamicTable, Kind::Table) => true,
            (Kind::DynamicTable, Kind::DynamicTable)
                if explains || symptom.signal != Signal::DynamicTableLag =>
            {
                true
            }
            // A table with newer data than the symptom's is not what holds it back.
            (Kind::DynamicTable, Kind::DynamicTable) => {
                let data_time = |id: &ObjectId| {
                    self.context
                        .snapshot
                        .dynamic_tables
                        .get(&id.name)?
                        .data_time
                };
                data_time(between) <= data_time(&symptom.id).map(|time| time + Span::MINUTE)
            }
            _ => false,
        }
    }
}

fn explains(upstream: &Finding, symptom: &Finding) -> bool {
    match symptom.id.kind {
        Kind::Table => upstream.any_signal(Signal::stops_data),
        Kind::DynamicTable => upstream.any_signal(Signal::stops_refreshes),
        Kind::Task => matches!(upstream.signal, Signal::StreamStale | Signal::StreamInvalid),
        _ => false,
    }
}

/// How long the dynamic tables on the way to a stale table may take to pass new rows on.
pub fn allowed_lag(symptom: &Finding, context: &Context<'_>) -> Span {
    let lineage = context.lineage;
    let mut pending = Vec::from_iter(
        lineage
            .node(&symptom.id)
            .filter(|_| symptom.signal == Signal::DataStale),
    );
    let (mut visited, mut longest) = (HashSet::default(), None);
    while let Some(node) = pending.pop() {
        let table = context.snapshot.dynamic_tables.get(&lineage.id(node).name);
        longest = longest.max(table.and_then(|table| lineage.target(table)));
        pending.extend(
            lineage
                .upstream(node)
                .iter()
                .map(|edge| edge.node)
                .filter(|node| visited.insert(*node)),
        );
    }
    longest.unwrap_or_default()
}
