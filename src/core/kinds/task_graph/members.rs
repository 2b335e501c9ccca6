//! Gives a graph's tasks what the graph object holds for them, so that they are judged as any graph is.

use std::sync::Arc;

use foldhash::HashMap;

use super::model::TaskGraph;
use crate::base::ObjectName;
use crate::kinds::task::model::{Resumes, Task};
use crate::kinds::task::runs::Runs;
use crate::model::{Listing, Log, Object, Snapshot};
use crate::sql;

pub fn join(before: &Snapshot, now: &mut Snapshot) {
    if now.objects::<TaskGraph>().is_empty() {
        return;
    }
    let (mut graphs, mut tasks) = (
        now.objects::<TaskGraph>().clone(),
        now.objects::<Task>().clone(),
    );
    let roots: HashMap<ObjectName, ObjectName> = tasks
        .iter()
        .filter_map(|task| Some((task.graph_object()?.clone(), task.name().clone())))
        .collect();
    for graph in graphs.iter_mut() {
        graph.root = roots.get(graph.name()).cloned();
    }
    let memberships: Vec<Option<&TaskGraph>> = tasks
        .iter()
        .map(|task| graphs.get(graph_of(task, &tasks)?))
        .collect();
    let runs = now.part::<Log<Runs>>();
    for (task, graph) in tasks.iter_mut().zip(memberships) {
        let Some(graph) = graph else { continue };
        task.warehouse = task
            .warehouse
            .take()
            .or_else(|| graph.default_warehouse.clone());
        match task.graph.as_deref() {
            Some(place) if place.is_finalizer => task.finalizes = graph.root.clone(),
            Some(_) => lend_to_root(graph, task),
            None => {}
        }
        // Snowflake does not document the state that SHOW gives a member which only its graph has ever resumed.
        let has_run = runs
            .get(task.name())
            .is_some_and(|runs| !runs.recent.is_empty());
        if task.is_itself_suspended() && task.last_suspended_on.is_none() && has_run {
            task.suspended = Some(false);
        }
    }
    now.set_objects(graphs);
    now.set_objects(tasks);
    // A root resumes when its graph does, which the tasks' own listing could not show.
    now.set_part(Resumes::learned(before, now));
}

/// Follows first predecessors up to a root or finalizer that names its graph.
fn graph_of<'a>(task: &'a Task, tasks: &'a Listing<Task>) -> Option<&'a ObjectName> {
    /// Snowflake allows no more tasks in a graph. It also ends a circle.
    const DEEPEST: usize = 1000;
    let mut upwards =
        std::iter::successors(Some(task), |task| tasks.get(task.predecessors.first()?))
            .take(DEEPEST);
    upwards
        .find_map(|task| task.graph.as_ref())
        .map(|place| &place.graph)
}

fn lend_to_root(graph: &TaskGraph, root: &mut Task) {
    root.schedule.clone_from(&graph.schedule);
    if root.code.condition != graph.condition
        && let Some(condition) = &graph.condition
    {
        let code = Arc::make_mut(&mut root.code);
        code.waits_for = sql::condition_streams(condition, graph.name());
        code.condition = Some(condition.clone());
    }
    let has_own_suspension = root.is_itself_suspended() && root.last_suspended_on.is_some();
    if let Some(place) = root.graph.as_mut().filter(|_| !has_own_suspension) {
        place.has_graphs_state = true;
        (root.suspended, root.last_suspended_on) = (graph.suspended, graph.last_suspended_on);
        root.reason_code.clone_from(&graph.reason_code);
    }
}
