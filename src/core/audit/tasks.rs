//! Whether tasks run, and whether they stop.

use super::check::Check;
use super::outcome::Sink;
use super::subject::Subject;
use crate::kinds::task::advice::graph_in_sql;
use crate::kinds::task::model::Task;
use crate::model::{Expect, Object};
use crate::sql::consumer::{Verdict, fail, unknown};

pub fn audit(subject: &Subject<'_>, sink: &mut Sink<'_>) {
    for task in subject.snapshot.objects::<Task>().iter() {
        sink(Check::TaskResumed, task.id(), resumed(subject, task));
        sink(
            Check::TaskFailureLimit,
            task.id(),
            failure_limit(subject, task),
        );
    }
}

/// A task can only be altered while its root is suspended.
pub fn alter(subject: &Subject<'_>, task: &Task, change: &str) -> String {
    let (root, statement) = (
        task.root(subject.snapshot, subject.lineage),
        format!("ALTER TASK {} {change};", task.name()),
    );
    if let Some(graph) = root.graph_object() {
        format!("{statement}\nALTER TASK GRAPH {graph} COMMIT;")
    } else if root.is_suspended() {
        statement
    } else {
        format!(
            "ALTER TASK {0} SUSPEND;\n{statement}\nALTER TASK {0} RESUME;",
            root.name()
        )
    }
}

fn resumed(subject: &Subject<'_>, task: &Task) -> Verdict {
    let expect = |task: &Task| subject.policy.of(task).expect;
    let is_replica = subject.snapshot.is_in_replica(task.name());
    let should_run = |task: &Task| {
        expect(task).map_or(!task.runs_by_hand() && !is_replica, |expect| {
            expect == Expect::Running
        })
    };
    let root = task.root(subject.snapshot, subject.lineage);
    let root_should_run =
        should_run(root) || (expect(task) == Some(Expect::Running) && !root.runs_by_hand());
    if !should_run(task) || (expect(root) == Some(Expect::Suspended) && !root_should_run) {
        Verdict::Pass
    } else if task.is_itself_suspended() {
        let fix = alter(subject, task, "RESUME");
        fail(
            "It is suspended, so it never runs. A task is suspended whenever it is created or replaced",
            fix,
        )
    } else if root.is_suspended() && root_should_run {
        let fix = format!("ALTER {} RESUME;", graph_in_sql(root));
        fail(
            format!(
                "Its root {} is suspended, so it never runs although it shows as started",
                root.name()
            ),
            fix,
        )
    } else if task.suspended.is_none() || root.suspended.is_none() {
        unknown("Its state, or its root's, is one that Frostwatch does not know")
    } else if root.parents().next().is_some() {
        unknown("Its root is missing, or hidden from this role")
    } else {
        Verdict::Pass
    }
}

/// A graph goes by its root's limit.
fn failure_limit(subject: &Subject<'_>, task: &Task) -> Verdict {
    let task = task.root(subject.snapshot, subject.lineage);
    match subject.catalog.failure_limit(task.name()) {
        None => unknown("Its parameters could not be read; the role needs MONITOR on the task"),
        Some(0) => fail(
            "SUSPEND_TASK_AFTER_NUM_FAILURES is 0, so once it breaks it fails, and is billed, on every run",
            alter(subject, task, "SET SUSPEND_TASK_AFTER_NUM_FAILURES = 10"),
        ),
        Some(_) => Verdict::Pass,
    }
}
