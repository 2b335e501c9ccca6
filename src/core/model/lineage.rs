//! Which object feeds which.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::dependency::{Dependency, End};
use super::kind::Kind;
use super::listing::AnyListing;
use super::object::ObjectId;
use super::snapshot::Snapshot;
use crate::base::{ObjectName, Span};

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
    /// The kinds other than `table` that SQL's names can stand for.
    relation_kinds: Vec<Kind>,
    upstream: Edges,
    downstream: Edges,
    /// For each task that is not a root, its root.
    roots: HashMap<ObjectName, ObjectName>,
    /// For each root, the other tasks of its graph.
    members: HashMap<ObjectName, Vec<ObjectName>>,
    /// For each table that is refreshed on demand and has a reader, the shortest target among its readers.
    inherited_targets: HashMap<ObjectName, Span>,
}

/// Gives each of a snapshot's dependencies to a function.
pub type EachDependency = fn(&Snapshot, &mut dyn FnMut(Dependency<'_>));

impl Lineage {
    /// Gives `self` back if nothing that lineage depends on has changed, which is the usual case.
    pub fn rebuilt_if_changed(
        self: &Arc<Self>,
        snapshot: &Snapshot,
        each: EachDependency,
    ) -> Arc<Self> {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        each(snapshot, &mut |dependency| dependency.hash(&mut hasher));
        for listing in relation_listings(snapshot) {
            listing.kind().hash(&mut hasher);
            listing
                .headers()
                .for_each(|header| header.name.hash(&mut hasher));
        }
        match hasher.finish() {
            fingerprint if fingerprint == self.fingerprint => self.clone(),
            fingerprint => Arc::new(Self {
                fingerprint,
                ..Self::build(snapshot, each)
            }),
        }
    }

    pub fn build(snapshot: &Snapshot, each: EachDependency) -> Self {
        let relation_kinds = relation_listings(snapshot).map(AnyListing::kind).collect();
        let mut lineage = Self {
            relation_kinds,
            ..Self::default()
        };
        let (mut upstream, mut downstream, mut known) =
            (Vec::new(), Vec::new(), HashSet::default());
        let (mut children, mut targets, mut on_demand) = (Vec::new(), Vec::new(), Vec::new());
        each(snapshot, &mut |dependency| {
            let (from, to) = match dependency {
                Dependency::Feeds(from, to)
                | Dependency::FeedsAcrossBoundary(from, to)
                | Dependency::Precedes(from, to) => (from, to),
                Dependency::RefreshesWithin((kind, name), target) => {
                    return targets.push((target, ObjectId::new(kind, name)));
                }
                Dependency::RefreshesOnDemand((kind, name)) => {
                    return on_demand.push(ObjectId::new(kind, name));
                }
            };
            let (from, to) = (lineage.add(snapshot, from), lineage.add(snapshot, to));
            let inside_boundary = matches!(dependency, Dependency::FeedsAcrossBoundary(..));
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
                if let Dependency::Precedes(..) = dependency {
                    children.push((
                        from,
                        Edge {
                            node: to,
                            inside_boundary,
                        },
                    ));
                }
            }
        });
        lineage.ids.shrink_to_fit();
        lineage.upstream = Edges::new(upstream, lineage.ids.len());
        lineage.downstream = Edges::new(downstream, lineage.ids.len());
        lineage.find_graphs(snapshot, children);
        lineage.inherit_targets(targets, &on_demand);
        lineage
    }

    /// SQL names a stream, a dynamic table and a table alike, so which it is must be looked up.
    fn add(&mut self, snapshot: &Snapshot, (kind, name): End<'_>) -> Node {
        let kind = if kind == Kind::TABLE {
            snapshot.kind_of_relation(name)
        } else {
            kind
        };
        Node(self.ids.insert_full(ObjectId::new(kind, name)).0 as u32)
    }

    fn find_graphs(&mut self, snapshot: &Snapshot, children: Vec<(Node, Edge)>) {
        let has_parent: HashSet<Node> = children.iter().map(|(_, child)| child.node).collect();
        let children = Edges::new(children, self.ids.len());
        for (root, id) in (0..).map(Node).zip(&self.ids) {
            if children.of(root).is_empty()
                || has_parent.contains(&root)
                || snapshot.header(id).is_none()
            {
                continue;
            }
            let (mut pending, mut members) = (vec![root], Vec::new());
            while let Some(node) = pending.pop() {
                for child in children.of(node) {
                    let name = &self.ids[child.node.0 as usize].name;
                    if let Entry::Vacant(entry) = self.roots.entry(name.clone()) {
                        entry.insert(id.name.clone());
                        members.push(name.clone());
                        pending.push(child.node);
                    }
                }
            }
            self.members.insert(id.name.clone(), members);
        }
    }

    fn inherit_targets(&mut self, mut targets: Vec<(Span, ObjectId)>, on_demand: &[ObjectId]) {
        let on_demand: HashSet<Node> = on_demand.iter().filter_map(|id| self.node(id)).collect();
        targets.sort_unstable();
        let mut visited = HashSet::default();
        for (target, reader) in targets {
            let mut pending = Vec::from_iter(self.node(&reader));
            while let Some(node) = pending.pop() {
                for edge in self
                    .upstream
                    .of(node)
                    .iter()
                    .filter(|edge| !edge.inside_boundary)
                {
                    let (input, follows) = (
                        &self.ids[edge.node.0 as usize],
                        on_demand.contains(&edge.node),
                    );
                    if (follows || input.kind.is_like_a_table()) && visited.insert(edge.node) {
                        pending.push(edge.node);
                        if follows {
                            self.inherited_targets.insert(input.name.clone(), target);
                        }
                    }
                }
            }
        }
    }

    /// The kind `table` finds whatever SQL means by the name, as for a freshness check on a dynamic table.
    pub fn node(&self, id: &ObjectId) -> Option<Node> {
        let as_kind = |kind: &Kind| self.ids.get_index_of(&ObjectId::new(*kind, &id.name));
        let index = match self.ids.get_index_of(id) {
            None if id.kind == Kind::TABLE => self.relation_kinds.iter().find_map(as_kind),
            index => index,
        };
        index.map(|index| Node(index as u32))
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.ids.len() as u32).map(Node)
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

    /// The task itself if it stands alone, or its root is hidden.
    pub fn root<'a>(&'a self, task: &'a ObjectName) -> &'a ObjectName {
        self.roots.get(task).unwrap_or(task)
    }

    pub fn members(&self, root: &ObjectName) -> &[ObjectName] {
        self.members.get(root).map_or(&[], Vec::as_slice)
    }

    pub fn inherited_target(&self, table: &ObjectName) -> Option<Span> {
        self.inherited_targets.get(table).copied()
    }

    /// Labels `start` and all below it, but for the nodes that have a label. Gives whether `start` had none.
    /// Each node is labelled once, so any number of calls cost one walk together.
    pub fn label_downstream<T: Copy>(
        &self,
        labels: &mut HashMap<Node, T>,
        start: Node,
        label: T,
    ) -> bool {
        let is_new = !labels.contains_key(&start);
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if let Entry::Vacant(entry) = labels.entry(node) {
                entry.insert(label);
                pending.extend(self.downstream(node).iter().map(|edge| edge.node));
            }
        }
        is_new
    }
}

fn relation_listings(snapshot: &Snapshot) -> impl Iterator<Item = &dyn AnyListing> {
    let listings = snapshot.listings().filter(|listing| listing.count() > 0);
    listings.filter(|listing| listing.kind().is_read_by_sql() && listing.kind() != Kind::TABLE)
}
