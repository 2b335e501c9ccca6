//! Finds the clones, and the schemas in which nothing has ever been started.

use crate::base::{ObjectName, Span};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::kinds::task_graph::model::TaskGraph;
use crate::model::{Absences, Header, IdleSchemas, Log, Object, Sightings, Snapshot};

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Started,
    NeverStarted,
    Cloned,
}

/// A schema whose running objects were dropped is not new when they come back, unless that takes longer than this.
const REMEMBERED_FOR: Span = Span::days(30);

pub fn note_emptied_schemas(snapshot: &Snapshot, sightings: &mut Sightings) {
    let gone = snapshot.part::<Absences>().iter().filter(|it| {
        [Task::KIND, DynamicTable::KIND, Pipe::KIND].contains(&it.id.kind)
            && it.past.was_running
            && it.past.was_established
    });
    let emptied = &mut sightings.emptied_schemas;
    emptied.extend(gone.map(|it| (it.id.name.schema_only(), it.since)));
    emptied.retain(|_, at| snapshot.as_of - *at < REMEMBERED_FOR);
}

pub fn find(snapshot: &Snapshot, sightings: &Sightings) -> IdleSchemas {
    let mut idle = IdleSchemas::default();
    let never_started = lives(snapshot, sightings).filter(|(_, life)| *life != Life::Started);
    for (header, life) in never_started {
        idle.never_started.insert(header.name.schema_only());
        if let Some(created) = header.created_on.filter(|_| life == Life::Cloned) {
            idle.cloned_at.insert(header.name.schema_only(), created);
        }
    }
    idle.never_started
        .retain(|schema| !sightings.emptied_schemas.contains_key(schema));
    if idle.never_started.is_empty() {
        return idle;
    }
    let mut previous: Option<&ObjectName> = None;
    for (header, _) in lives(snapshot, sightings).filter(|(_, life)| *life == Life::Started) {
        // Listings are in order, so this makes a schema's name once.
        if previous.is_none_or(|name| name.parts()[..2] != header.name.parts()[..2]) {
            idle.never_started.remove(&header.name.schema_only());
        }
        previous = Some(&header.name);
    }
    idle
}

/// Every object that can be started.
fn lives<'a>(
    snapshot: &'a Snapshot,
    sightings: &'a Sightings,
) -> impl Iterator<Item = (&'a Header, Life)> {
    let log = snapshot.part::<Log<Runs>>();
    let tasks = snapshot.objects::<Task>().iter().map(move |task| {
        let is_unstarted = task.was_never_started()
            && !sightings.was_seen_running(Task::KIND, task.name())
            && log
                .get(task.name())
                .is_none_or(|runs| !runs.began_before(task.header.created_on));
        (
            task.header(),
            if is_unstarted {
                Life::NeverStarted
            } else {
                Life::Started
            },
        )
    });
    let graphs = snapshot.objects::<TaskGraph>().iter().map(|graph| {
        let is_unstarted = graph.is_stopped() && graph.last_suspended_on.is_none();
        (
            graph.header(),
            if is_unstarted {
                Life::NeverStarted
            } else {
                Life::Started
            },
        )
    });
    let tables = snapshot.objects::<DynamicTable>().iter().map(|table| {
        let is_cloned = table.is_unstarted_clone(snapshot);
        (
            table.header(),
            if is_cloned {
                Life::Cloned
            } else {
                Life::Started
            },
        )
    });
    let pipes = snapshot.objects::<Pipe>().iter().filter_map(|pipe| {
        let is_cloned = pipe.status.as_ref()?.state_code == "STOPPED_CLONED";
        Some((
            pipe.header(),
            if is_cloned {
                Life::Cloned
            } else {
                Life::Started
            },
        ))
    });
    tasks.chain(graphs).chain(tables).chain(pipes)
}
