//! The signals of tasks.

use super::model::Task;
use crate::findings::{Stops, signals};
use crate::model::Object;

signals! {
    kind: Task::KIND;
    TASK_SUSPENDED = "task_suspended" {
        summary: "is suspended",
        remedy: "Mend what stopped it, then: ALTER TASK {object} RESUME;",
        stops: Stops::Data,
        is_suspension: true,
    }
    TASK_FAILING = "task_failing" {
        summary: "is failing",
        remedy: "Mend the error of its last run, then run its graph again with EXECUTE TASK.",
        stops: Stops::Data,
        // It is no better because its next run has come closer.
        never_eases: true,
    }
    TASK_STUCK = "task_stuck" {
        summary: "has been running for much longer than usual",
        remedy: "Look at the running query, and cancel it with SYSTEM$CANCEL_QUERY if it will not end.",
        stops: Stops::Data,
    }
    TASK_OVERDUE = "task_overdue" {
        summary: "is started, but its runs do not happen",
        remedy: "ALTER TASK {object} SUSPEND; ALTER TASK {object} RESUME;",
        stops: Stops::Data,
    }
    TASK_MISSED_RUNS = "task_missed_runs" {
        summary: "runs past its next slot, and so misses runs",
        remedy: "Make the run faster, or its schedule slower.",
    }
    TASK_QUEUE_DRIFT = "task_queue_drift" {
        summary: "waits too long before it starts",
        remedy: "Give its warehouse more clusters, or move the task to a quieter one.",
        is_held: true,
    }
    TASK_NOT_TRIGGERED = "task_not_triggered" {
        summary: "does not run, although its stream has new rows",
        remedy: "ALTER TASK {object} SUSPEND; ALTER TASK {object} RESUME;",
        stops: Stops::Data,
    }
}
