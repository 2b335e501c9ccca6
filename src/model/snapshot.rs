//! Everything that is known about one account. Its parts are shared, so a copy is cheap.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::*;
use crate::sql::{Input, References};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// Snowflake's clock at its latest answer. It stands still while Snowflake is unreachable.
    pub as_of: Time,
    pub streams: Arc<Listing<Stream>>,
    pub tasks: Arc<Listing<Task>>,
    pub dynamic_tables: Arc<Listing<DynamicTable>>,
    pub pipes: Arc<Listing<Pipe>>,
    pub channels: Arc<Listing<Channel>>,
    #[serde(skip)]
    pub warehouses: Arc<Vec<Warehouse>>,
    pub facts: Arc<Facts>,
    pub definitions: Arc<Definitions>,
    pub history: History,
    pub memory: Arc<Memory>,
}

/// What costs a statement of its own, and is looked up only when a signal depends on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub databases: Option<LookedUp<Vec<Database>>>,
    /// By table: how long a stream on it can go unconsumed.
    pub windows: HashMap<ObjectName, LookedUp<Option<Span>>>,
    /// By schema: the longest of those windows. Tables usually inherit theirs, so it stands in for one not yet known.
    #[serde(default)]
    pub schema_windows: HashMap<ObjectName, Span>,
    /// By task: `SUSPEND_TASK_AFTER_NUM_FAILURES`.
    pub failure_limits: HashMap<ObjectName, LookedUp<Option<u32>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LookedUp<T> {
    pub read_at: Time,
    pub value: T,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Database {
    pub database: String,
    pub is_imported: bool,
    pub is_replica: bool,
    pub retention: Option<Span>,
}

impl Facts {
    pub fn database(&self, name: &str) -> Option<&Database> {
        self.databases
            .as_ref()?
            .value
            .iter()
            .find(|known| known.database == name)
    }
}

/// What lineage needs from the catalog.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    pub procedures: BTreeMap<ObjectName, References>,
    pub views: BTreeMap<ObjectName, Vec<Input>>,
}

impl Snapshot {
    pub fn warehouse(&self, name: &str) -> Option<&Warehouse> {
        self.warehouses
            .iter()
            .find(|warehouse| warehouse.name == name)
    }

    /// `None` for an object that is not listed, and for kinds that SHOW does not list.
    pub fn header(&self, id: &ObjectId) -> Option<&Header> {
        match id.kind {
            Kind::Stream => self.streams.get(&id.name).map(Object::header),
            Kind::Task => self.tasks.get(&id.name).map(Object::header),
            Kind::DynamicTable => self.dynamic_tables.get(&id.name).map(Object::header),
            Kind::Pipe => self.pipes.get(&id.name).map(Object::header),
            Kind::Channel => self.channels.get(&id.name).map(Object::header),
            Kind::Table | Kind::Account => None,
        }
    }

    /// Every listed object.
    pub fn headers(&self) -> impl Iterator<Item = (Kind, &Header)> {
        fn of<T: Object>(listing: &Listing<T>) -> impl Iterator<Item = (Kind, &Header)> {
            listing.iter().map(|object| (T::KIND, object.header()))
        }
        let ingestion = of(&self.channels).chain(of(&self.pipes));
        ingestion
            .chain(of(&self.streams))
            .chain(of(&self.tasks))
            .chain(of(&self.dynamic_tables))
    }

    /// For each listed kind, how many objects it has and whether all of them could be read.
    pub fn counts(&self) -> [(Kind, usize, bool); 5] {
        fn of<T: Object>(listing: &Listing<T>) -> (Kind, usize, bool) {
            (T::KIND, listing.len(), listing.is_whole())
        }
        [
            of(&self.streams),
            of(&self.tasks),
            of(&self.dynamic_tables),
            of(&self.pipes),
            of(&self.channels),
        ]
    }

    pub fn is_in_replica(&self, object: &impl Object) -> bool {
        let database = object.name().database();
        self.facts
            .database(database)
            .is_some_and(|database| database.is_replica)
            || self
                .dynamic_tables
                .first_in(database)
                .is_some_and(|table| table.is_replica)
    }

    /// No stream, task or dynamic table is known, and not for want of any.
    pub fn is_blind(&self) -> bool {
        self.counts()
            .iter()
            .take(3)
            .all(|(_, count, is_whole)| *count == 0 && !is_whole)
    }

    /// How long a stream can go unconsumed: by its tables' parameters, else as learned, else Snowflake's default.
    pub fn window(&self, stream: &Stream) -> Span {
        let looked_up = stream
            .tables()
            .iter()
            .filter_map(|table| self.facts.windows.get(table)?.value)
            .min();
        let likely = |table: &ObjectName| {
            let shared = self
                .facts
                .database(table.database())
                .filter(|database| database.is_imported);
            let of_share =
                shared.map(|database| database.retention.unwrap_or_default().max(Span::DAY));
            self.facts
                .schema_windows
                .get(&schema_of(table))
                .copied()
                .or(of_share)
        };
        let not_looked_up = stream
            .tables()
            .iter()
            .filter(|table| !self.facts.windows.contains_key(table));
        looked_up
            .or_else(|| self.memory.windows.get(stream.name()).copied())
            .or_else(|| not_looked_up.filter_map(likely).min())
            .unwrap_or(Memory::DEFAULT_WINDOW)
    }

    /// Snowflake's account of a dynamic table, unless the table was replaced since.
    pub fn graph_entry(&self, table: &DynamicTable) -> Option<&GraphEntry> {
        let graph = &self.history.graph;
        graph
            .tables
            .get(table.name())
            .filter(|_| table.header.created_on <= Some(graph.as_of))
    }

    /// `None` if neither Snowflake's graph nor the table's text tells.
    pub fn inputs<'a>(&'a self, table: &'a DynamicTable) -> Option<&'a [Input]> {
        self.graph_entry(table)
            .and_then(|entry| entry.inputs.as_deref())
            .or(table.query.inputs.as_deref())
    }

    /// What a task's body and the procedures that it calls refer to.
    pub fn references<'a>(&'a self, task: &'a Task) -> Vec<Cow<'a, References>> {
        let procedure = |name: &ObjectName| self.definitions.procedures.get(name);
        task.code.references.with_calls(task.name(), procedure)
    }
}

impl Definitions {
    /// What `name` reads, through any number of views. Nothing if it is no view.
    pub fn behind_view(&self, name: &ObjectName) -> Vec<&ObjectName> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        let mut pending = Vec::from_iter(self.views.get(name));
        while let Some(inputs) = pending.pop() {
            for input in inputs.iter().filter(|input| seen.insert(&input.name)) {
                found.push(&input.name);
                pending.extend(self.views.get(&input.name));
            }
        }
        found
    }
}
