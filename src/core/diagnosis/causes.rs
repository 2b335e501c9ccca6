//! Which findings are only symptoms of one upstream.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use crate::base::{ObjectName, Span, Time, counted};
use crate::findings::{Context, Finding, Severity, Signal, Stops};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::kinds::task::model::Task;
use crate::kinds::task::signals::{TASK_FAILING, TASK_SUSPENDED};
use crate::kinds::task_graph::model::TaskGraph;
use crate::model::{Definitions, Kind, Node, Object, ObjectId};

/// Gives each symptom its `cause`: the topmost object that explains it, which has no cause itself.
pub fn attribute(findings: &mut [Finding], context: &Context<'_>) {
    let causes = direct_causes(findings, context);
    for (index, root) in roots(causes).into_iter().enumerate() {
        findings[index].cause = (root != index).then(|| findings[root].id.clone());
    }
}

/// For each finding, the position of the one that lineage blames for it.
pub fn direct_causes(findings: &[Finding], context: &Context<'_>) -> Vec<Option<usize>> {
    let search = CauseSearch::new(findings, context);
    let (data_stoppers, refresh_stoppers) = (search.data_stoppers(), search.refresh_stoppers());
    let graph_stoppers = search.graph_stoppers();
    let direct_cause = |(index, symptom): (usize, &Finding)| {
        let node = search.nodes[index]?;
        if let Some(input) = search.unreadable_input(symptom, node) {
            return Some(input);
        }
        if !symptom.may_be_symptom {
            return None;
        }
        let cause = match symptom.id.kind {
            Kind::TABLE => data_stoppers.get(&node).copied(),
            DynamicTable::KIND => {
                let stopper = refresh_stoppers.get(&node)?;
                // A table with newer data than the symptom's is not what holds it back.
                let own = search.data_time(node).map(|time| time + Span::MINUTE);
                (symptom.signal != DYNAMIC_TABLE_LAG || stopper.newest_between <= own)
                    .then_some(stopper.finding)
            }
            Task::KIND if symptom.signal == TASK_SUSPENDED => search
                .broken_input(node)
                .or(graph_stoppers.get(&symptom.id.name).copied()),
            Task::KIND => search
                .broken_input(node)
                .or_else(|| search.root_that_gave_up(symptom)),
            _ => None,
        };
        cause.filter(|cause| *cause != index)
    };
    findings.iter().enumerate().map(direct_cause).collect()
}

/// Follows each finding's causes to their end. A circle is cut, so that one of its findings alerts.
pub fn roots(mut causes: Vec<Option<usize>>) -> Vec<usize> {
    let mut roots: Vec<usize> = (0..causes.len()).collect();
    for start in 0..causes.len() {
        let (mut path, mut at) = (Vec::new(), start);
        // Each link is taken once: the walk ends at a root, at a finding that knows its root, or back on its own path.
        while let Some(next) = causes[at].take() {
            path.push(at);
            at = next;
        }
        let root = roots[at];
        path.into_iter().for_each(|step| roots[step] = root);
    }
    roots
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

/// Findings are known by their index.
struct CauseSearch<'a> {
    context: &'a Context<'a>,
    findings: &'a [Finding],
    /// Where each finding stands in the lineage.
    nodes: Vec<Option<Node>>,
    by_id: HashMap<&'a ObjectId, usize>,
}

/// A finding that keeps a dynamic table from refreshing. The likelier cause sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RefreshStopper {
    is_abandoned: bool,
    /// The newest data among the healthy dynamic tables on the way down from it.
    newest_between: Option<Time>,
    signal: Signal,
    finding: usize,
}

/// Before causes are escalated, nothing else that stops data is as low as `info`.
fn is_abandoned(finding: &Finding) -> bool {
    finding.severity == Severity::Info
}

impl<'a> CauseSearch<'a> {
    fn new(findings: &'a [Finding], context: &'a Context<'a>) -> Self {
        Self {
            context,
            findings,
            nodes: findings
                .iter()
                .map(|finding| context.lineage.node(&finding.id))
                .collect(),
            by_id: findings
                .iter()
                .map(|finding| &finding.id)
                .zip(0..)
                .collect(),
        }
    }

    fn with_signal(&self, test: fn(Signal) -> bool) -> impl Iterator<Item = (usize, Node)> {
        let found =
            (0..self.findings.len()).filter(move |index| self.findings[*index].any_signal(test));
        found.filter_map(|index| Some((index, self.nodes[index]?)))
    }

    fn data_time(&self, node: Node) -> Option<Time> {
        let name = &self.context.lineage.id(node).name;
        self.context.snapshot.get::<DynamicTable>(name)?.data_time
    }

    /// For each node, the topmost finding that keeps new data from it.
    fn data_stoppers(&self) -> HashMap<Node, usize> {
        let lineage = self.context.lineage;
        let mut stoppers = HashMap::default();
        if !self
            .findings
            .iter()
            .any(|finding| finding.id.kind == Kind::TABLE)
        {
            return stoppers;
        }
        // What broke lately says most, then what was abandoned. A stale table is the last resort.
        let rank = |index: usize| {
            let finding = &self.findings[index];
            (finding.id.kind == Kind::TABLE, is_abandoned(finding))
        };
        let mut candidates: Vec<_> = self.with_signal(Signal::stops_data).collect();
        candidates.sort_by_key(|(index, _)| {
            (
                rank(*index),
                self.findings[*index].severity,
                Reverse(*index),
            )
        });
        for peers in candidates.chunk_by(|a, b| rank(a.0) == rank(b.0)) {
            // None of those that start a new flood lies below an earlier one, so backwards they come topmost first.
            let (mut reached, mut starters) = (HashMap::default(), peers.to_vec());
            starters.retain(|(_, node)| lineage.label_downstream(&mut reached, *node, ()));
            for (index, node) in starters.into_iter().rev() {
                lineage.label_downstream(&mut stoppers, node, index);
            }
        }
        stoppers
    }

    /// For each dynamic table, the nearest finding upstream that keeps it from refreshing.
    fn refresh_stoppers(&self) -> HashMap<Node, RefreshStopper> {
        let lineage = self.context.lineage;
        let readers = |node: Node, stopper: RefreshStopper| {
            let edges = lineage.downstream(node).iter().filter(|edge| {
                !edge.inside_boundary
                    && (lineage.id(edge.node).kind.is_like_a_table()
                        || lineage.id(edge.node).kind == DynamicTable::KIND)
            });
            edges.map(move |edge| Reverse((stopper, edge.node)))
        };
        let (mut pending, mut troubled) = (BinaryHeap::new(), HashSet::default());
        for (index, node) in self.with_signal(Signal::stops_refreshes) {
            let stopper = RefreshStopper {
                is_abandoned: is_abandoned(&self.findings[index]),
                newest_between: None,
                signal: self.findings[index].signal,
                finding: index,
            };
            pending.extend(readers(node, stopper));
            troubled.insert(node);
        }
        let mut stoppers = HashMap::default();
        while let Some(Reverse((mut stopper, node))) = pending.pop() {
            if let Entry::Vacant(entry) = stoppers.entry(node) {
                entry.insert(stopper);
                if !troubled.contains(&node) {
                    stopper.newest_between = stopper.newest_between.max(self.data_time(node));
                    pending.extend(readers(node, stopper));
                }
            }
        }
        stoppers
    }

    /// For each root, a broken stream that makes a task of its graph fail.
    fn graph_stoppers(&self) -> HashMap<&'a ObjectName, usize> {
        let failing = self.with_signal(|signal| signal == TASK_FAILING);
        let stopper = |(index, node): (usize, Node)| {
            let root = self.context.lineage.root(&self.findings[index].id.name);
            Some((root, self.broken_input(node)?))
        };
        failing.filter_map(stopper).collect()
    }

    /// An invalid view or table fails a refresh with an error of the reader's own.
    fn unreadable_input(&self, symptom: &Finding, node: Node) -> Option<usize> {
        let has_failed = symptom.evidence.error.is_some() || symptom.signal == DYNAMIC_TABLE_LAG;
        self.broken_input(node)
            .filter(|_| symptom.id.kind == DynamicTable::KIND && has_failed)
    }

    /// A stale or invalid stream, view or table that the object reads, itself or through views.
    fn broken_input(&self, reader: Node) -> Option<usize> {
        let (lineage, views) = (
            self.context.lineage,
            &self.context.snapshot.part::<Definitions>().views,
        );
        let (mut pending, mut visited) = (vec![reader], HashSet::default());
        while let Some(node) = pending.pop() {
            for edge in lineage.upstream(node) {
                let input = lineage.id(edge.node);
                let found = self
                    .by_id
                    .get(input)
                    .copied()
                    .filter(|index| self.findings[*index].signal.stops == Stops::Readers);
                if found.is_some() {
                    return found;
                }
                if views.contains_key(&input.name) && visited.insert(edge.node) {
                    pending.push(edge.node);
                }
            }
        }
        None
    }

    /// Snowflake suspends the root for the failures of a child or finalizer. The root's finding names that task.
    fn root_that_gave_up(&self, failing: &Finding) -> Option<usize> {
        let name = self.context.lineage.root(&failing.id.name);
        let root = self.context.snapshot.get::<Task>(name)?;
        let graph = root
            .graph_object()
            .map(|graph| ObjectId::new(TaskGraph::KIND, graph));
        let index = *self.by_id.get(&graph.unwrap_or(root.id()))?;
        let finding = &self.findings[index];
        let gave_up = finding.signal.is_suspension() && root.gave_up_on().is_some();
        (gave_up && !is_abandoned(finding)).then_some(index)
    }
}

/// For each node, how long the dynamic tables on the way to it may take to pass new rows on.
pub fn allowed_lags(context: &Context<'_>) -> HashMap<Node, Span> {
    let lineage = context.lineage;
    let tables = context.snapshot.objects::<DynamicTable>().iter();
    let mut targets: Vec<(Span, Node)> = tables
        .filter_map(|table| table.target(lineage).zip(lineage.node(&table.id())))
        .collect();
    targets.sort_unstable();
    let mut lags = HashMap::default();
    for (target, node) in targets.into_iter().rev() {
        lineage.label_downstream(&mut lags, node, target);
    }
    lags
}
