//! Snowflake suspends a root for the failures of any task in its graph, so those are one fault.

use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::faults::FaultId;
use crate::kinds::task::model::Task;
use crate::kinds::task::signals::TASK_FAILING;
use crate::kinds::task_graph::model::TaskGraph;
use crate::model::{Object, ObjectId, Severity};

pub const WHY: &str = "Its graph was suspended for its failures.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    for (failing, _) in faults.with_signal(|signal| signal == TASK_FAILING) {
        let Some(graph) = graph_that_gave_up(faults, failing) else {
            continue;
        };
        match links.root_of(failing) == failing {
            true => links.follows(failing, graph),
            // What breaks the task has also suspended its graph.
            false => links.follows(graph, failing),
        }
    }
}

fn graph_that_gave_up(faults: &Inquiry<'_>, failing: FaultIndex) -> Option<FaultIndex> {
    let context = faults.context;
    let name = context.lineage.root(&faults[failing].object().name);
    let root = context.snapshot.get::<Task>(name)?;
    let graph = root
        .graph_object()
        .map(|it| ObjectId::new(TaskGraph::KIND, it));
    let index = faults.find(&FaultId::flow_of(&graph.unwrap_or(root.id())))?;
    // Once it is resumed, the root's fault waits for a good run, and still names the task that failed.
    let is_for_the_graph =
        faults[index].facts().suspension.is_some() || faults[index].facts().failed_task.is_some();
    let was_stopped_for_it =
        faults[index].facts().failed_task.as_ref() == Some(&faults[failing].object().name);
    let gave_up = root.gave_up_on().is_some() && is_for_the_graph || was_stopped_for_it;
    (gave_up && index != failing && faults[index].level > Severity::Info).then_some(index)
}
