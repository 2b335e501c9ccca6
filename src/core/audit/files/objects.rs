//! The objects of an account while statements change them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::base::{ObjectName, Schedule, Span};
use crate::catalog::{Catalog, Procedure, Stamp};
use crate::kinds::dynamic_table::model::{DynamicTable, Query, RefreshMode, TargetLag};
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::{Task, TaskCode};
use crate::model::{Header, Listing, Object, Snapshot};
use crate::sql::StreamMode;
use crate::sql::file::{Noun, Property, is_unknown};

pub struct Objects {
    before: Snapshot,
    tasks: BTreeMap<ObjectName, Task>,
    streams: BTreeMap<ObjectName, Stream>,
    dynamic_tables: BTreeMap<ObjectName, DynamicTable>,
    pipes: BTreeMap<ObjectName, Pipe>,
    catalog: Catalog,
    /// The tasks that run after each, or once did.
    children: HashMap<ObjectName, Vec<ObjectName>>,
    /// Of each task graph object that the files make.
    roots: HashMap<ObjectName, Vec<ObjectName>>,
}

fn by_name<T: Object>(snapshot: &Snapshot) -> BTreeMap<ObjectName, T> {
    let all = snapshot.objects::<T>().iter();
    all.map(|object| (object.name().clone(), object.clone()))
        .collect()
}

/// Those in a schema or a database.
pub fn within<'a, T>(
    all: &'a BTreeMap<ObjectName, T>,
    scope: &'a ObjectName,
) -> impl Iterator<Item = &'a ObjectName> {
    let is_inside = |name: &&ObjectName| {
        name.database() == scope.database() && [name.schema(), ""].contains(&scope.schema())
    };
    all.range(scope..)
        .map(|(name, _)| name)
        .take_while(is_inside)
}

impl Objects {
    pub fn of(snapshot: &Snapshot, catalog: &Catalog) -> Self {
        let mut children = HashMap::<_, Vec<_>>::default();
        for task in snapshot.objects::<Task>().iter() {
            task.parents().for_each(|parent| {
                children
                    .entry(parent.clone())
                    .or_default()
                    .push(task.name().clone())
            });
        }
        Self {
            before: snapshot.clone(),
            tasks: by_name(snapshot),
            streams: by_name(snapshot),
            dynamic_tables: by_name(snapshot),
            pipes: by_name(snapshot),
            catalog: catalog.clone(),
            children,
            roots: HashMap::default(),
        }
    }

    /// Plain tables are not kept.
    pub fn has(&self, noun: Noun, name: &ObjectName) -> bool {
        match noun {
            Noun::Task => self.tasks.contains_key(name),
            Noun::Stream => self.streams.contains_key(name),
            Noun::DynamicTable => self.dynamic_tables.contains_key(name),
            Noun::Pipe => self.pipes.contains_key(name),
            Noun::Procedure => self.catalog.procedures.contains_key(name),
            Noun::View => {
                self.catalog.views.contains_key(name)
                    || self.catalog.unreadable_views.contains(name)
            }
            Noun::TaskGraph | Noun::Table | Noun::Schema | Noun::Database => false,
        }
    }

    pub fn within(&self, scope: &ObjectName) -> Vec<(Noun, ObjectName)> {
        let tasks = within(&self.tasks, scope).map(|name| (Noun::Task, name));
        let all = tasks
            .chain(within(&self.streams, scope).map(|name| (Noun::Stream, name)))
            .chain(within(&self.dynamic_tables, scope).map(|name| (Noun::DynamicTable, name)))
            .chain(within(&self.pipes, scope).map(|name| (Noun::Pipe, name)))
            .chain(within(&self.catalog.procedures, scope).map(|name| (Noun::Procedure, name)))
            .chain(within(&self.catalog.views, scope).map(|name| (Noun::View, name)));
        all.map(|(noun, name)| (noun, name.clone())).collect()
    }

    fn header(&self, name: &ObjectName) -> Header {
        Header {
            name: name.clone(),
            // Later than all that was read, so that nothing of an object that it replaces is taken for its own.
            created_on: Some(self.before.as_of + Span::DAY),
            ..Header::default()
        }
    }

    /// With what a CREATE gives when it states nothing. `keeps_state` leaves a task that exists running.
    pub fn create(&mut self, noun: Noun, name: &ObjectName, keeps_state: bool) {
        let header = self.header(name);
        match noun {
            Noun::Task => {
                let old = self.tasks.get(name).filter(|_| keeps_state);
                let graph = old.and_then(|old| old.graph.clone());
                let suspended = old.map_or(Some(true), |old| old.suspended);
                self.tasks.insert(
                    name.clone(),
                    Task {
                        header,
                        suspended,
                        graph,
                        ..Task::default()
                    },
                );
                self.set_failure_limit(name, None);
            }
            Noun::Stream => {
                _ = self.streams.insert(
                    name.clone(),
                    Stream {
                        header,
                        ..Stream::default()
                    },
                )
            }
            Noun::DynamicTable => {
                let (suspended, configured_mode) = (Some(false), RefreshMode::Auto);
                self.dynamic_tables.insert(
                    name.clone(),
                    DynamicTable {
                        header,
                        suspended,
                        configured_mode,
                        ..DynamicTable::default()
                    },
                );
            }
            Noun::Pipe => {
                _ = self.pipes.insert(
                    name.clone(),
                    Pipe {
                        header,
                        ..Pipe::default()
                    },
                )
            }
            _ => self.remove(noun, name),
        }
    }

    pub fn remove(&mut self, noun: Noun, name: &ObjectName) {
        match noun {
            Noun::Task => _ = self.tasks.remove(name),
            Noun::Stream => _ = self.streams.remove(name),
            Noun::DynamicTable => _ = self.dynamic_tables.remove(name),
            Noun::Pipe => _ = self.pipes.remove(name),
            Noun::Procedure => _ = self.catalog.procedures.remove(name),
            Noun::View => {
                self.catalog.views.remove(name);
                self.catalog.view_texts.remove(name);
                self.catalog.unreadable_views.remove(name);
            }
            Noun::TaskGraph | Noun::Table | Noun::Schema | Noun::Database => {}
        }
    }

    pub fn copy(&mut self, noun: Noun, from: &ObjectName, to: &ObjectName) {
        fn copy<T: Clone>(
            all: &mut BTreeMap<ObjectName, T>,
            from: &ObjectName,
            to: &ObjectName,
            rename: impl Fn(&mut T),
        ) {
            if let Some(mut object) = all.get(from).cloned() {
                rename(&mut object);
                all.insert(to.clone(), object);
            }
        }
        let header = self.header(to);
        match noun {
            Noun::Task => copy(&mut self.tasks, from, to, |task| {
                task.header = header.clone()
            }),
            Noun::Stream => copy(&mut self.streams, from, to, |stream| {
                stream.header = header.clone()
            }),
            Noun::DynamicTable => copy(&mut self.dynamic_tables, from, to, |table| {
                table.header = header.clone()
            }),
            Noun::Pipe => copy(&mut self.pipes, from, to, |pipe| {
                pipe.header = header.clone()
            }),
            Noun::Procedure => copy(&mut self.catalog.procedures, from, to, |_| {}),
            Noun::View => {
                copy(&mut self.catalog.views, from, to, |_| {});
                copy(&mut self.catalog.view_texts, from, to, |_| {});
            }
            Noun::TaskGraph | Noun::Table | Noun::Schema | Noun::Database => {}
        }
    }

    pub fn set(&mut self, noun: Noun, name: &ObjectName, property: &Property) {
        match (noun, property) {
            (Noun::TaskGraph, Property::Roots(roots)) => {
                _ = self.roots.insert(name.clone(), roots.clone())
            }
            (Noun::TaskGraph, _) => {
                let is_resumed = *property == Property::Suspended(false);
                for root in self.roots.get(name).cloned().unwrap_or_default() {
                    self.set(
                        Noun::Task,
                        &root,
                        if is_resumed {
                            &Property::GraphResumed
                        } else {
                            property
                        },
                    );
                }
            }
            (Noun::Task, Property::GraphResumed) => self.resume_graph(name),
            (Noun::Task, Property::Setting(key, limit))
                if key == "SUSPEND_TASK_AFTER_NUM_FAILURES" =>
            {
                self.set_failure_limit(name, limit.as_ref().and_then(|limit| limit.parse().ok()));
            }
            (Noun::Task, _) => {
                if let Property::AddAfter(parents) = property {
                    parents.iter().for_each(|parent| {
                        self.children
                            .entry(parent.clone())
                            .or_default()
                            .push(name.clone())
                    });
                } else if let Property::Finalizes(Some(root)) = property {
                    self.children
                        .entry(root.clone())
                        .or_default()
                        .push(name.clone());
                }
                self.tasks
                    .get_mut(name)
                    .into_iter()
                    .for_each(|task| set_on_task(task, property));
            }
            (Noun::Stream, _) => self
                .streams
                .get_mut(name)
                .into_iter()
                .for_each(|stream| set_on_stream(stream, property)),
            (Noun::DynamicTable, _) => {
                self.dynamic_tables
                    .get_mut(name)
                    .into_iter()
                    .for_each(|table| set_on_dynamic_table(table, property));
            }
            (Noun::Pipe, Property::Target(table)) => self
                .pipes
                .get_mut(name)
                .into_iter()
                .for_each(|pipe| pipe.target = Some(table.clone())),
            (Noun::Procedure, Property::Code { routine, .. }) => {
                let procedure = Procedure::new(name, routine.clone(), Stamp::default());
                self.catalog
                    .procedures
                    .insert(name.clone(), Arc::new(procedure));
            }
            (Noun::View, Property::Query { inputs: None, .. }) => {
                _ = self.catalog.unreadable_views.insert(name.clone())
            }
            (
                Noun::View,
                Property::Query {
                    text,
                    inputs: Some(inputs),
                },
            ) => {
                self.catalog.views.insert(name.clone(), inputs.clone());
                self.catalog.view_texts.insert(name.clone(), text.clone());
            }
            _ => {}
        }
    }

    fn set_failure_limit(&mut self, task: &ObjectName, limit: Option<u32>) {
        let schema = self.catalog.schemas.entry(task.schema_only()).or_default();
        Arc::make_mut(schema)
            .failure_limits
            .insert(task.clone(), limit);
    }

    fn resume_graph(&mut self, root: &ObjectName) {
        let (mut pending, mut seen) = (vec![root.clone()], HashSet::default());
        while let Some(name) = pending.pop() {
            self.tasks
                .get_mut(&name)
                .into_iter()
                .for_each(|task| task.suspended = Some(false));
            let still_follows = |child: &&ObjectName| {
                self.tasks
                    .get(*child)
                    .is_some_and(|child| child.parents().any(|parent| *parent == name))
            };
            let children = self
                .children
                .get(&name)
                .into_iter()
                .flatten()
                .filter(still_follows);
            pending.extend(
                children
                    .filter(|child| seen.insert((*child).clone()))
                    .cloned(),
            );
        }
    }

    /// A condition can only name a stream, even if no file defines it.
    pub fn add_awaited_streams(&mut self) {
        for name in self.tasks.values().flat_map(|task| &task.code.waits_for) {
            let stream = Stream {
                header: self.header(name),
                mode: StreamMode::Unknown,
                ..Stream::default()
            };
            self.streams.entry(name.clone()).or_insert(stream);
        }
    }

    /// `was_read` is false where there is no account, and the files are all there is.
    pub fn finish(self, was_read: bool) -> (Snapshot, Catalog) {
        fn listing<T: Object>(
            all: BTreeMap<ObjectName, T>,
            before: Option<&Snapshot>,
        ) -> Listing<T> {
            let unread = before
                .and_then(|before| before.listing(T::KIND))
                .map(|listing| listing.unread().to_vec());
            Listing::new(all.into_values().collect(), unread.unwrap_or_default())
        }
        let Self {
            before,
            mut catalog,
            ..
        } = self;
        let read = was_read.then_some(&before);
        catalog.keep_only_texts_that_lead_to(|name| self.streams.contains_key(name));
        let snapshot = before
            .clone()
            .with_objects(listing(self.tasks, read))
            .with_objects(listing(self.streams, read))
            .with_objects(listing(self.dynamic_tables, read))
            .with_objects(listing(self.pipes, read))
            .with_part(catalog.definitions());
        (snapshot, catalog)
    }
}

fn set_on_task(task: &mut Task, property: &Property) {
    let name = &task.header.name;
    match property {
        Property::Setting(key, value) if key == "WAREHOUSE" => {
            task.warehouse = value.as_deref().map(Into::into)
        }
        Property::Setting(key, value) if key == "SCHEDULE" => {
            task.schedule = value.clone().map(|text| Arc::new(Schedule::from(text)))
        }
        Property::Suspended(is_suspended) => task.suspended = Some(*is_suspended),
        Property::AddAfter(parents) => task.predecessors.extend(parents.iter().cloned()),
        Property::RemoveAfter(parents) => {
            task.predecessors.retain(|parent| !parents.contains(parent))
        }
        Property::Finalizes(root) => task.finalizes.clone_from(root),
        Property::Condition(condition) => {
            task.code = Arc::new(TaskCode::read(name, &task.code.body, condition.as_deref()))
        }
        Property::Body { sql, .. } => {
            task.code = Arc::new(TaskCode::read(name, sql, task.code.condition.as_deref()))
        }
        _ => {}
    }
}

fn set_on_stream(stream: &mut Stream, property: &Property) {
    match property {
        Property::Source { name, source_type } => {
            (stream.source, stream.source_type) = (Some(name.clone()), Some((*source_type).into()))
        }
        Property::Setting(key, Some(value)) if key == "APPEND_ONLY" || key == "INSERT_ONLY" => {
            stream.mode = match value.to_uppercase().as_str() {
                "TRUE" => key.parse().unwrap_or(StreamMode::Unknown),
                "FALSE" => stream.mode,
                _ => StreamMode::Unknown,
            };
        }
        _ => {}
    }
}

fn set_on_dynamic_table(table: &mut DynamicTable, property: &Property) {
    match property {
        Property::Setting(key, Some(value)) => match key.as_str() {
            "TARGET_LAG" | "LAG" => table.target_lag = TargetLag::parse(value).unwrap_or_default(),
            "WAREHOUSE" => table.warehouse = Some(value.as_str().into()),
            // A mode that a template gives is a stated one, and which it is only matters with an account.
            "REFRESH_MODE" if is_unknown(value) => table.configured_mode = RefreshMode::Incremental,
            "REFRESH_MODE" => {
                table.configured_mode = value.parse().unwrap_or_default();
                table.mode = table.configured_mode;
            }
            _ => {}
        },
        Property::Suspended(is_suspended) => table.suspended = Some(*is_suspended),
        Property::Query { inputs, .. } => {
            table.query = Arc::new(Query {
                inputs: inputs.clone(),
                ..Query::default()
            })
        }
        _ => {}
    }
}
