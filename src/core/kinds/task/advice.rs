//! The statements that resume, restart and rerun a task.

use super::model::Task;
use crate::model::{Object, RunError, SnowflakeError};
use crate::signals::{Fix, Statement, sql};

/// For a root: what ALTER and EXECUTE must name to act on its whole graph.
pub fn graph_in_sql(root: &Task) -> Statement {
    match root.graph_object() {
        Some(graph) => sql!("TASK GRAPH {}", graph),
        None => sql!("TASK {}", root.name()),
    }
}

pub fn restart(root: &Task) -> Fix {
    Fix::statement(sql!("ALTER {} SUSPEND", graph_in_sql(root)))
        .run(sql!("ALTER {} RESUME", graph_in_sql(root)))
}

pub fn resume(task: &Task, root: &Task) -> Fix {
    let resume = Fix::statement(sql!("ALTER TASK {} RESUME", task.name()));
    match root.name() == task.name() && root.graph_object().is_none() {
        true => resume,
        false => change_graph(root, resume),
    }
}

/// A task can only be changed while its root is suspended, and in a graph object the change must be committed.
fn change_graph(root: &Task, change: Fix) -> Fix {
    match root.graph_object() {
        Some(graph) => change.run(sql!("ALTER TASK GRAPH {} COMMIT", graph)),
        None if root.is_started() => Fix::statement(sql!("ALTER TASK {} SUSPEND", root.name()))
            .then(change)
            .run(sql!("ALTER TASK {} RESUME", root.name())),
        None => change,
    }
}

pub fn run_again(task: &Task, root: &Task) -> Fix {
    let graph = graph_in_sql(root);
    if root.name() == task.name() || root.graph_object().is_some() {
        return Fix::advice("Once the error is fixed, run it again:")
            .run(sql!("EXECUTE {}", graph));
    }
    Fix::advice(
        "Once the error is fixed, run it again. If you changed the graph, leave out RETRY LAST.",
    )
    .run(sql!("EXECUTE {} RETRY LAST", graph))
}

/// What fixes an error of the task's own, where that is known.
pub fn remedy(task: &Task, root: &Task, error: Option<&SnowflakeError>) -> Option<Fix> {
    /// The most that `USER_TASK_TIMEOUT_MS` takes.
    const MAX_TIMEOUT_MS: i64 = 604_800_000;
    let RunError::Timeout { seconds } = error?.meaning() else {
        return error?.remedy().map(Fix::advice);
    };
    let advice = Fix::advice("It ran out of time. Find why it has become slower, or give it longer.")
        .note("A lower STATEMENT_TIMEOUT_IN_SECONDS on its warehouse or account wins, and must be raised too.");
    let longer = match seconds.and_then(|seconds| i64::try_from(seconds).ok()) {
        Some(seconds) => sql!("{}", seconds.saturating_mul(2000).min(MAX_TIMEOUT_MS)),
        None => sql!("<more than now>"),
    };
    let set = sql!(
        "ALTER TASK {} SET USER_TASK_TIMEOUT_MS = {}",
        task.name(),
        longer
    );
    Some(advice.then(change_graph(root, Fix::statement(set))))
}
