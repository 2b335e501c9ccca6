//! Task graphs that are suspended.

use super::model::TaskGraph;
use crate::base::how_long_ago;
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::kinds::task::dependents::alone_feeds;
use crate::kinds::task::judge::gave_up;
use crate::kinds::task::model::Task;
use crate::model::{Expect, Object, Settings};

signals! {
    kind: TaskGraph::KIND;
    TASK_GRAPH_SUSPENDED = "task_graph_suspended" {
        summary: "is suspended",
        remedy: "Mend what stopped it, then: ALTER TASK GRAPH {object} RESUME;",
        stops: Stops::Data,
        is_suspension: true,
    }
}

pub fn judge(context: &Context<'_>, graph: &TaskGraph, settings: &Settings) -> Option<Finding> {
    let (now, must_run) = (
        graph.header.seen_at,
        settings.expect == Some(Expect::Running),
    );
    let since = graph.last_suspended_on.or(graph.header.created_on);
    let reason = graph
        .reason_code
        .as_deref()
        .filter(|reason| *reason != "USER_SUSPENDED");
    let is_deliberate = graph.runs_by_hand()
        || since.is_some_and(|since| now - since < settings.limits.suspend_grace);
    let is_meant =
        settings.expect == Some(Expect::Suspended) || (reason.is_none() && is_deliberate);
    if !graph.is_stopped()
        || is_meant
        || (!must_run && context.snapshot.is_in_replica(graph.name()))
    {
        return None;
    }
    let ago = how_long_ago(since, now);
    let finding = Finding::new(
        TASK_GRAPH_SUSPENDED,
        Severity::critical_if(reason.is_some() || must_run),
        graph.name(),
        now,
    )
    .began(since);
    let root = graph
        .root
        .as_ref()
        .and_then(|root| context.snapshot.get::<Task>(root));
    let finding = match (reason, root) {
        (Some("SUSPENDED_DUE_TO_ERRORS"), Some(root)) => gave_up(context, root, &ago, finding),
        (Some(reason), _) => {
            finding.with_message(format!("Snowflake suspended it {ago}: {reason}"))
        }
        (None, _) if graph.last_suspended_on.is_none() => {
            finding.with_message(format!("Created {ago} and never resumed"))
        }
        (None, _) => finding.with_message(format!("A person suspended it {ago}")),
    };
    let finding = finding.fix(fix(graph, reason.is_some()));
    let is_needed = reason.is_some()
        && root.is_some_and(|root| alone_feeds(context.snapshot, context.lineage, root).is_some());
    Some(context.unless_abandoned(graph, settings, since.filter(|_| !is_needed), finding))
}

/// RESUME runs the last committed version, and fails where there is none.
fn fix(graph: &TaskGraph, was_stopped_by_snowflake: bool) -> String {
    let (name, mut lines) = (graph.name(), Vec::new());
    if was_stopped_by_snowflake {
        lines.push("-- Mend what stopped it first. A change to one of its tasks only counts once it is committed.".to_owned());
    }
    if graph.has_pending_changes || graph.last_suspended_on.is_none() {
        lines.push("-- This commits every change that is waiting.".to_owned());
        lines.push(format!("ALTER TASK GRAPH {name} COMMIT;"));
    }
    lines.push(format!("ALTER TASK GRAPH {name} RESUME;"));
    lines.join("\n")
}
