//! Task graphs that are suspended.

use super::model::TaskGraph;
use crate::kinds::task::dependents::alone_feeds;
use crate::kinds::task::history;
use crate::kinds::task::judge::has_worked_since;
use crate::kinds::task::judge_suspended::{describe, snowflakes_reason};
use crate::kinds::task::model::Task;
use crate::model::{Expect, Object, Settings};
use crate::signals::{
    Context, Excuse, Fix, Observation, Review, Severity, Stops, Suspension, signals, sql,
};

signals! {
    kind: TaskGraph::KIND;
    TASK_GRAPH_SUSPENDED = "task_graph_suspended" {
        summary: "is suspended",
        remedy: "Fix what stopped it, and resume it.",
        stops: Stops::Data,
    }
}

pub fn judge(context: &Context<'_>, graph: &TaskGraph, settings: &Settings) -> Option<Observation> {
    let must_run = settings.expect == Some(Expect::Running);
    let reason = snowflakes_reason(graph.reason_code.as_deref());
    if !graph.is_stopped()
        || settings.expect == Some(Expect::Suspended)
        || (reason.is_none() && graph.runs_by_hand())
        || (!must_run && context.snapshot.is_in_replica(graph.name()))
    {
        return None;
    }
    let (since, root) = (
        graph.last_suspended_on.or(graph.header.created_on),
        root_of(context, graph),
    );
    let severity = Severity::critical_if(reason.is_some() || must_run);
    let advice = reason.map(|_| "Fix what stopped it first. A change to one of its tasks only counts once it is committed.");
    let suspended = Observation::new(
        TASK_GRAPH_SUSPENDED,
        severity,
        graph.name(),
        graph.header.seen_at,
    )
    .period(root.and_then(|root| root.period(context.snapshot, context.lineage)))
    .fix(Fix::advice(advice.unwrap_or_default()).then(resume(graph)))
    .suspension(Suspension {
        is_by_a_person: reason.is_none(),
        at: since,
        resume: resume(graph),
        goes_last: true,
    });
    let times = (graph.last_suspended_on, graph.header.created_on);
    let suspended = describe(context, suspended, root, reason, times, settings);
    if graph.last_suspended_on.is_none() && context.is_in_idle_copy(graph, settings) {
        let idle = suspended.excused(Some(Excuse::NeverStarted));
        return Some(idle.fix(Fix::advice(
            "Nothing needs doing: nothing in its schema has been started.",
        )));
    }
    let is_needed = reason.is_some()
        && root.is_some_and(|root| alone_feeds(context.snapshot, context.lineage, root).is_some());
    Some(context.unless_abandoned(graph, settings, since.filter(|_| !is_needed), suspended))
}

pub fn review(
    context: &Context<'_>,
    graph: &TaskGraph,
    settings: &Settings,
    last: &Observation,
) -> Review {
    if graph.is_stopped() && settings.expect == Some(Expect::Suspended) {
        return Review::Silenced;
    }
    let failed = last.facts.failed_at.zip(root_of(context, graph));
    let unproven = failed.filter(|(at, root)| {
        !context.is_off(history::READER.collector) && !has_worked_since(context, root, *at)
    });
    Review::of(unproven.map(|_| {
        last.unproven(TASK_GRAPH_SUSPENDED, "run", graph.header.seen_at)
            .fix(Fix::advice("Wait for its next run."))
    }))
}

fn root_of<'a>(context: &Context<'a>, graph: &TaskGraph) -> Option<&'a Task> {
    context.snapshot.get::<Task>(graph.root.as_ref()?)
}

/// RESUME runs the last committed version, and fails where there is none.
fn resume(graph: &TaskGraph) -> Fix {
    let mut fix = Fix::default();
    if graph.has_pending_changes || graph.last_suspended_on.is_none() {
        fix = fix
            .note("This commits every change that is waiting.")
            .run(sql!("ALTER TASK GRAPH {} COMMIT", graph.name()));
    }
    fix.run(sql!("ALTER TASK GRAPH {} RESUME", graph.name()))
}
