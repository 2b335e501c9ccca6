//! What a task waits for, reads and writes.

use super::model::{Accesses, Task};
use crate::kinds::stream::model::Stream;
use crate::model::{Definitions, Dependency, Object, Snapshot};

pub fn add_all(task: &Task, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
    let this = (Task::KIND, task.name());
    for parent in task.parents() {
        add(Dependency::Precedes((Task::KIND, parent), this));
    }
    for stream in &task.code.waits_for {
        add(Dependency::Feeds((Stream::KIND, stream), this));
    }
    let references = task.references(snapshot);
    let seen = snapshot.part::<Accesses>().by_task.get(task.name());
    let writes = || {
        references
            .iter()
            .flat_map(|references| &references.writes)
            .chain(seen.into_iter().flat_map(|seen| &seen.writes))
    };
    let reads = references.iter().flat_map(|references| &references.reads);
    for name in reads.chain(seen.into_iter().flat_map(|seen| &seen.reads)) {
        // A table that is all that the task writes cannot be where its data comes from.
        if writes().next().is_none() || writes().any(|written| written != name) {
            add(Dependency::reads(this, name));
        }
        // Reading a view consumes the streams behind it, as if the task had named them.
        for behind in snapshot.part::<Definitions>().behind_view(name) {
            if snapshot.get::<Stream>(behind).is_some() {
                add(Dependency::reads(this, behind));
            }
        }
    }
    writes().for_each(|table| add(Dependency::writes(this, table)));
}
