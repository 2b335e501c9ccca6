//! What became of a deadline, from the runs that really happened.

use std::collections::BTreeMap;

use frostwatch_sim::TaskRun;
use jiff::Timestamp;

use crate::graph::Graph;
use crate::rig::minutes;

/// The night's run of each task that has one.
pub type Runs = BTreeMap<String, TaskRun>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Met,
    /// Half an hour ahead, the steps that were left no longer fitted at their usual durations.
    LostEarly,
    LostLate,
}

pub fn outcome(graph: &Graph, runs: &Runs, midnight: Timestamp) -> Outcome {
    let deadline = midnight + graph.due;
    let last = graph.steps.last().and_then(|step| runs.get(&step.task));
    if last.is_some_and(|run| run.has_succeeded && run.ended <= Some(deadline)) {
        return Outcome::Met;
    }
    match usual_end(graph, runs, deadline - minutes(30)) {
        Some(end) if end <= deadline => Outcome::LostLate,
        _ => Outcome::LostEarly,
    }
}

/// When the graph would end, if from `now` on nothing waited or took longer than usual. `None` after a failure.
fn usual_end(graph: &Graph, runs: &Runs, now: Timestamp) -> Option<Timestamp> {
    let mut ends: Vec<Timestamp> = Vec::new();
    for step in &graph.steps {
        let run = runs.get(&step.task);
        let started = run.and_then(|run| run.started).filter(|at| *at <= now);
        let ended = run.and_then(|run| run.ended).filter(|at| *at <= now);
        let ready = step.parents.iter().map(|it| ends[*it]).fold(now, Ord::max);
        ends.push(match ended {
            Some(ended) => run?.has_succeeded.then_some(ended)?,
            None => now.max(started.unwrap_or(ready) + step.usually),
        });
    }
    ends.pop()
}
