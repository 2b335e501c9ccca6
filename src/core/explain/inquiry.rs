//! One poll's faults, with what the rules need to know of each.

use std::cell::OnceCell;
use std::ops::Index;

use foldhash::{HashMap, HashSet};

use crate::base::{ObjectName, Scope};
use crate::faults::{Fault, FaultId, Faults};
use crate::kinds::table::columns::Columns;
use crate::kinds::table::listing::Tables;
use crate::kinds::task::model::Task;
use crate::model::{Change, ChangeLog, Changed, Node, Object, ObjectId, RunError};
use crate::signals::{Context, Signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FaultIndex(u32);

impl FaultIndex {
    pub(super) fn position(self) -> usize {
        self.0 as usize
    }
}

/// It leaves out the faults that someone intends, which neither have a cause nor are one.
pub struct Inquiry<'a> {
    pub context: &'a Context<'a>,
    /// In the order of their ids.
    faults: Vec<&'a Fault>,
    errors: Vec<Option<RunError>>,
    nodes: Vec<Option<Node>>,
    changes: OnceCell<HashMap<&'a ObjectName, Vec<&'a Change>>>,
    schemas: OnceCell<HashSet<(&'a str, &'a str)>>,
}

impl Index<FaultIndex> for Inquiry<'_> {
    type Output = Fault;

    fn index(&self, index: FaultIndex) -> &Fault {
        self.get(index)
    }
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(faults: &'a Faults, context: &'a Context<'a>) -> Self {
        let faults: Vec<&Fault> = faults.iter().filter(|it| !it.is_intended()).collect();
        let meaning = |fault: &&Fault| Some(fault.facts().error.as_ref()?.meaning());
        let node = |fault: &&Fault| context.lineage.node(fault.object());
        Self {
            context,
            errors: faults.iter().map(meaning).collect(),
            nodes: faults.iter().map(node).collect(),
            faults,
            changes: OnceCell::new(),
            schemas: OnceCell::new(),
        }
    }

    pub fn get(&self, index: FaultIndex) -> &'a Fault {
        self.faults[index.position()]
    }

    pub fn indexes(&self) -> impl Iterator<Item = FaultIndex> + use<> {
        (0..self.faults.len() as u32).map(FaultIndex)
    }

    /// Whether it can be a cause or a symptom yet. A deployment that is going well is neither.
    fn counts(&self, index: FaultIndex) -> bool {
        self[index].is_confirmed || !self[index].is_in_grace()
    }

    /// The faults that count, and whose objects are in the lineage.
    pub fn in_lineage(&self) -> impl Iterator<Item = (FaultIndex, Node)> {
        let counted = self.indexes().filter(|index| self.counts(*index));
        counted.filter_map(|index| Some((index, self.nodes[index.position()]?)))
    }

    pub fn with_signal(
        &self,
        test: fn(Signal) -> bool,
    ) -> impl Iterator<Item = (FaultIndex, Node)> {
        self.in_lineage()
            .filter(move |(index, _)| self[*index].signals().any(test))
    }

    pub fn find(&self, id: &FaultId) -> Option<FaultIndex> {
        let position = self.faults.binary_search_by(|fault| {
            (fault.object(), fault.signal().aspect_name()).cmp(&(&id.object, id.aspect))
        });
        let index = FaultIndex(position.ok()? as u32);
        self.counts(index).then_some(index)
    }

    pub fn error(&self, index: FaultIndex) -> Option<&RunError> {
        self.errors[index.position()].as_ref()
    }

    /// The object that the fault's error came from. A root is suspended for the errors of its whole graph.
    pub fn failed(&self, index: FaultIndex) -> ObjectId {
        match &self[index].facts().failed_task {
            Some(task) => ObjectId::new(Task::KIND, task),
            None => self[index].object().clone(),
        }
    }

    pub fn warehouse(&self, index: FaultIndex) -> Option<&'a str> {
        self.context.snapshot.warehouse_of(&self.failed(index))
    }

    /// What has lately changed about the objects of this name.
    pub fn changes(&self, name: &ObjectName) -> &[&'a Change] {
        let by_name = self.changes.get_or_init(|| {
            let snapshot = self.context.snapshot;
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for change in snapshot
                .part::<ChangeLog>()
                .changes
                .iter()
                .chain(&snapshot.part::<Columns>().changes.changes)
            {
                by_name.entry(&change.id.name).or_default().push(change);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether Frostwatch sees anything in a database or a schema.
    pub fn has_objects_in(&self, scope: &Scope) -> bool {
        let schemas = self.schemas.get_or_init(|| {
            let snapshot = self.context.snapshot;
            let tables = snapshot.part::<Tables>().listed.iter().map(Object::header);
            snapshot
                .headers()
                .map(|(_, header)| header)
                .chain(tables)
                .map(|header| (header.name.database(), header.name.schema()))
                .collect()
        });
        match scope {
            Scope::Account => true,
            Scope::Database(database) => schemas.iter().any(|(known, _)| known == database),
            Scope::Schema(database, schema) => {
                schemas.contains(&(database.as_str(), schema.as_str()))
            }
        }
    }

    pub fn was_dropped(&self, id: &ObjectId) -> Option<&'a Change> {
        self.changes(&id.name)
            .iter()
            .copied()
            .rfind(|change| change.what == Changed::Dropped && change.id == *id)
    }
}
