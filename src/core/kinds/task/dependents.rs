//! Whether anything that still runs depends on an object.

use foldhash::HashSet;

use super::model::Task;
use crate::kinds::channel::model::Channel;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::model::{Lineage, Node, Object, ObjectId, Snapshot};

/// A running task or dynamic table that reads a table which only this task's graph fills.
pub fn alone_feeds<'a>(
    snapshot: &Snapshot,
    lineage: &'a Lineage,
    task: &Task,
) -> Option<&'a ObjectId> {
    let is_running = |node: Node| is_running(snapshot, lineage, lineage.id(node));
    let mut pending = Vec::from_iter(lineage.node(&task.id()));
    let mut visited = HashSet::from_iter(pending.clone());
    while let Some(node) = pending.pop() {
        let is_task = lineage.id(node).kind == Task::KIND;
        for next in lineage.downstream(node).iter().map(|edge| edge.node) {
            let id = lineage.id(next);
            // A task that also reads the table is emptying it, not filling it.
            let fills = |writer: Node| {
                is_running(writer)
                    && lineage
                        .upstream(writer)
                        .iter()
                        .all(|edge| edge.node != next)
            };
            let has_other_writer = || lineage.upstream(next).iter().any(|edge| fills(edge.node));
            let carries_on = match id.kind {
                Task::KIND if is_task => true,
                kind if kind.is_like_a_table() && is_task => !has_other_writer(),
                // A view or a stream.
                kind if kind.is_like_a_table() || kind == Stream::KIND => true,
                _ if is_running(next) => return Some(id),
                _ => false,
            };
            if carries_on && visited.insert(next) {
                pending.push(next);
            }
        }
    }
    None
}

/// A running object that reads this one, itself or through a few views and streams.
pub fn running_reader<'a>(
    snapshot: &Snapshot,
    lineage: &'a Lineage,
    id: &ObjectId,
) -> Option<&'a ObjectId> {
    const MAX_STEPS: usize = 4;
    let mut level: Vec<&ObjectId> = lineage.consumers(id).collect();
    for _ in 0..MAX_STEPS {
        if let Some(reader) = level.iter().find(|id| is_running(snapshot, lineage, id)) {
            return Some(reader);
        }
        let passes_rows_on = |id: &&ObjectId| id.kind.is_like_a_table() || id.kind == Stream::KIND;
        let further = level.into_iter().filter(passes_rows_on);
        level = further.flat_map(|id| lineage.consumers(id)).collect();
        level.sort_unstable();
        level.dedup();
    }
    None
}

fn is_running(snapshot: &Snapshot, lineage: &Lineage, id: &ObjectId) -> bool {
    match id.kind {
        Task::KIND => snapshot
            .get::<Task>(&id.name)
            .is_some_and(|task| task.is_started() && task.root(snapshot, lineage).is_started()),
        DynamicTable::KIND => snapshot
            .get::<DynamicTable>(&id.name)
            .is_some_and(|table| !table.is_suspended() && table.target(lineage).is_some()),
        Pipe::KIND => snapshot.get::<Pipe>(&id.name).is_some_and(|pipe| {
            pipe.status
                .as_ref()
                .is_none_or(|status| status.is_running())
        }),
        Channel::KIND => true,
        _ => false,
    }
}
