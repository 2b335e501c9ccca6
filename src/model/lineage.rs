//! Which object feeds which.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::{Kind, Object, ObjectId, ObjectName, Runs, Snapshot, Span, TargetLag, Task};

/// A position in the lineage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub node: Node,
    /// Behind `DYNAMIC_TABLE_REFRESH_BOUNDARY()`: data flows, but refreshes are not tied together.
    pub inside_boundary: bool,
}

/// The edges of all nodes in one list, since most nodes have only one or two.
#[derive(Debug, Default)]
struct Edges {
    all: Vec<Edge>,
    /// Where each node's edges start, and then where the last one's end.
    starts: Vec<u32>,
}

impl Edges {
    /// Each node's edges keep their order.
    fn new(mut edges: Vec<(Node, Edge)>, nodes: usize) -> Self {
        edges.sort_by_key(|(node, _)| *node);
        let starts = (0..=nodes as u32)
            .map(|next| edges.partition_point(|(node, _)| node.0 < next) as u32)
            .collect();
        Self {
            all: edges.iter().map(|(_, edge)| *edge).collect(),
            starts,
        }
    }

    fn of(&self, Node(node): Node) -> &[Edge] {
        &self.all[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

#[derive(Debug, Default)]
pub struct Lineage {
    fingerprint: u64,
    /// A node is an index into it.
    ids: IndexSet<ObjectId, RandomState>,
    upstream: Edges,
    downstream: Edges,
    /// For each task that is not a root, its root.
    roots: HashMap<ObjectName, ObjectName>,
    /// For each root, the other tasks of its graph.
    members: HashMap<ObjectName, Vec<ObjectName>>,
    /// For each `DOWNSTREAM` table with a consumer, the shortest target among them.
    inherited_targets: HashMap<ObjectName, Span>,
}

type End<'a> = (Kind, &'a ObjectName);

impl Lineage {
    /// Gives `self` back if nothing that lineage depends on has changed, which is the usual case.
    pub fn updated(self: &Arc<Self>, snapshot: &Snapshot) -> Arc<Self> {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        each_edge(snapshot, |from, to, inside_boundary| {
            (from, to, inside_boundary).hash(&mut hasher)
        });
        for table in snapshot.dynamic_tables.iter() {
            (table.name(), table.target_lag, table.is_suspended()).hash(&mut hasher);
        }
        snapshot
            .streams
            .iter()
            .for_each(|stream| stream.name().hash(&mut hasher));
        let fingerprint = hasher.finish();
        if fingerprint == self.fingerprint {
            self.clone()
        } else {
            Arc::new(Self {
                fingerprint,
                ..Self::of(snapshot)
            })
        }
    }

    pub fn of(snapshot: &Snapshot) -> Self {
        let mut lineage = Self::default();
        let (mut upstream, mut downstream, mut known) =
            (Vec::new(), Vec::new(), HashSet::default());
        each_edge(snapshot, |from, to, inside_boundary| {
            let (from, to) = (lineage.add(snapshot, from), lineage.add(snapshot, to));
            if from != to && known.insert((from, to)) {
                upstream.push((
                    to,
                    Edge {
                        node: from,
                        inside_boundary,
                    },
                ));
                downstream.push((
                    from,
                    Edge {
                        node: to,
                        inside_boundary,
                    },
                ));
            }
        });
        lineage.ids.shrink_to_fit();
        lineage.upstream = Edges::new(upstream, lineage.ids.len());
        lineage.downstream = Edges::new(downstream, lineage.ids.len());
        lineage.find_graphs(snapshot);
        lineage.inherit_targets(snapshot);
        lineage
    }

    /// SQL names a stream, a dynamic table and a table alike, so which it is must be looked up.
    fn add(&mut self, snapshot: &Snapshot, (kind, name): End<'_>) -> Node {
        let kind = match kind {
            Kind::Table if snapshot.dynamic_tables.get(name).is_some() => Kind::DynamicTable,
            Kind::Table if snapshot.streams.get(name).is_some() => Kind::Stream,
            kind => kind,
        };
        Node(self.ids.insert_full(ObjectId::new(kind, name)).0 as u32)
    }

    fn find_graphs(&mut self, snapshot: &Snapshot) {
        for root in snapshot
            .tasks
            .iter()
            .filter(|task| task.parents().next().is_none())
        {
            let mut pending: Vec<Node> = self.node(&root.id()).into_iter().collect();
            let mut members = Vec::new();
            while let Some(node) = pending.pop() {
                for edge in self.downstream.of(node) {
                    let child = &self.ids[edge.node.0 as usize];
                    if child.kind == Kind::Task && !self.roots.contains_key(&child.name) {
                        self.roots.insert(child.name.clone(), root.name().clone());
                        members.push(child.name.clone());
                        pending.push(edge.node);
                    }
                }
            }
            if !members.is_empty() {
                self.members.insert(root.name().clone(), members);
            }
        }
    }

    fn inherit_targets(&mut self, snapshot: &Snapshot) {
        // A suspended consumer asks for no refresh.
        let running = || {
            snapshot
                .dynamic_tables
                .iter()
                .filter(|table| !table.is_suspended())
        };
        let mut consumers: Vec<(Span, Node)> = running()
            .filter_map(|table| match table.target_lag {
                TargetLag::Fixed(target) => Some((target, self.node(&table.id())?)),
                _ => None,
            })
            .collect();
        consumers.sort_unstable();
        let mut visited = HashSet::default();
        for (target, consumer) in consumers {
            let mut pending = vec![consumer];
            while let Some(node) = pending.pop() {
                for edge in self
                    .upstream
                    .of(node)
                    .iter()
                    .filter(|edge| !edge.inside_boundary)
                {
                    let input = &self.ids[edge.node.0 as usize];
                    let follows = input.kind == Kind::DynamicTable
                        && snapshot
                            .dynamic_tables
                            .get(&input.name)
                            .is_some_and(|t| t.target_lag == TargetLag::Downstream);
                    if (follows || input.kind == Kind::Table) && visited.insert(edge.node) {
                        pending.push(edge.node);
                        if follows {
                            self.inherited_targets.insert(input.name.clone(), target);
                        }
                    }
                }
            }
        }
    }

    /// A freshness check on a dynamic table stands where that table does.
    pub fn node(&self, id: &ObjectId) -> Option<Node> {
        let as_dynamic = || {
            self.ids
                .get_index_of(&ObjectId::new(Kind::DynamicTable, &id.name))
        };
        let index = self
            .ids
            .get_index_of(id)
            .or_else(|| (id.kind == Kind::Table).then(as_dynamic).flatten());
        index.map(|index| Node(index as u32))
    }

    pub fn id(&self, node: Node) -> &ObjectId {
        &self.ids[node.0 as usize]
    }

    pub fn upstream(&self, node: Node) -> &[Edge] {
        self.upstream.of(node)
    }

    pub fn downstream(&self, node: Node) -> &[Edge] {
        self.downstream.of(node)
    }

    /// The objects that `id` reads or waits for directly.
    pub fn inputs<'a>(&'a self, id: &ObjectId) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
        self.node(id)
            .into_iter()
            .flat_map(|node| self.upstream(node))
            .map(|edge| self.id(edge.node))
    }

    /// The objects that read `id` directly.
    pub fn consumers<'a>(&'a self, id: &ObjectId) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
        self.node(id)
            .into_iter()
            .flat_map(|node| self.downstream(node))
            .map(|edge| self.id(edge.node))
    }

    pub fn root<'a>(&'a self, task: &'a ObjectName) -> &'a ObjectName {
        self.roots.get(task).unwrap_or(task)
    }

    /// The task itself if it stands alone, or its root is hidden.
    pub fn root_task<'a>(&self, snapshot: &'a Snapshot, task: &'a Task) -> &'a Task {
        snapshot.tasks.get(self.root(task.name())).unwrap_or(task)
    }

    pub fn members(&self, root: &ObjectName) -> &[ObjectName] {
        self.members.get(root).map_or(&[], Vec::as_slice)
    }

    /// The run summaries of a root's graph, without the root's own.
    pub fn member_runs<'a>(&self, root: &ObjectName, log: &'a super::Log<Runs>) -> Vec<&'a Runs> {
        self.members(root)
            .iter()
            .filter_map(|member| log.get(member))
            .collect()
    }

    /// The lag that a dynamic table is refreshed to keep.
    pub fn target(&self, table: &super::DynamicTable) -> Option<Span> {
        match table.target_lag {
            TargetLag::Fixed(target) => Some(target),
            TargetLag::Downstream => self.inherited_targets.get(table.name()).copied(),
            TargetLag::None => None,
        }
    }
}

fn each_edge(snapshot: &Snapshot, mut edge: impl FnMut(End<'_>, End<'_>, bool)) {
    for channel in snapshot.channels.iter() {
        let pipe = channel
            .name()
            .pipe()
            .and_then(|pipe| snapshot.pipes.get(&channel.name().sibling(pipe)));
        if let Some(table) = pipe
            .and_then(|pipe| pipe.target.as_ref())
            .or(channel.table.as_ref())
        {
            edge((Kind::Channel, channel.name()), (Kind::Table, table), false);
        }
    }
    for pipe in snapshot.pipes.iter() {
        pipe.target
            .iter()
            .for_each(|table| edge((Kind::Pipe, pipe.name()), (Kind::Table, table), false));
    }
    for stream in snapshot.streams.iter() {
        for table in stream.source.iter().chain(&stream.base_tables) {
            edge((Kind::Table, table), (Kind::Stream, stream.name()), false);
        }
    }
    for task in snapshot.tasks.iter() {
        let this = (Kind::Task, task.name());
        task.parents()
            .for_each(|parent| edge((Kind::Task, parent), this, false));
        task.code
            .waits_for
            .iter()
            .for_each(|stream| edge((Kind::Stream, stream), this, false));
        let references = snapshot.references(task);
        let writes = || references.iter().flat_map(|references| &references.writes);
        for name in references.iter().flat_map(|references| &references.reads) {
            // A table that is all that the task writes cannot be where its data comes from.
            if writes().next().is_none() || writes().any(|written| written != name) {
                edge((Kind::Table, name), this, false);
            }
            // Reading a view consumes the streams behind it, as if the task had named them.
            for behind in snapshot.definitions.behind_view(name) {
                if snapshot.streams.get(behind).is_some() {
                    edge((Kind::Stream, behind), this, false);
                }
            }
        }
        writes().for_each(|table| edge(this, (Kind::Table, table), false));
    }
    for table in snapshot.dynamic_tables.iter() {
        for input in snapshot.inputs(table).unwrap_or_default() {
            edge(
                (Kind::Table, &input.name),
                (Kind::DynamicTable, table.name()),
                input.inside_boundary,
            );
        }
    }
    for (view, inputs) in &snapshot.definitions.views {
        inputs.iter().for_each(|input| {
            edge(
                (Kind::Table, &input.name),
                (Kind::Table, view),
                input.inside_boundary,
            )
        });
    }
}
