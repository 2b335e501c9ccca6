//! Whether anything that still runs depends on a stopped task.

use foldhash::HashSet;

use crate::model::{Kind, Lineage, Node, Object, ObjectId, Snapshot, Task};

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
        let is_task = lineage.id(node).kind == Kind::Task;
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
                Kind::Task if is_task => true,
                Kind::Table if is_task => !has_other_writer(),
                // A view or a stream.
                Kind::Table | Kind::Stream => true,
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

fn is_running(snapshot: &Snapshot, lineage: &Lineage, id: &ObjectId) -> bool {
    match id.kind {
        Kind::Task => snapshot.tasks.get(&id.name).is_some_and(|task| {
            task.is_started() && lineage.root_task(snapshot, task).is_started()
        }),
        Kind::DynamicTable => snapshot
            .dynamic_tables
            .get(&id.name)
            .is_some_and(|table| !table.is_suspended() && lineage.target(table).is_some()),
        Kind::Pipe => snapshot.pipes.get(&id.name).is_some_and(|pipe| {
            pipe.status
                .as_ref()
                .is_none_or(|status| status.is_running())
        }),
        Kind::Channel => true,
        _ => false,
    }
}
