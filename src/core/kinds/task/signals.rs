//! The signals of tasks.

use super::model::Task;
use crate::model::Object;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: Task::KIND;
    TASK_SUSPENDED = "task_suspended" {
        summary: "is suspended",
        remedy: "Fix what stopped it, and resume it.",
        stops: Stops::Data,
    }
    TASK_FAILING = "task_failing" {
        summary: "is failing",
        remedy: "Fix the error of its last run, then run its graph again with EXECUTE TASK.",
        stops: Stops::Data,
    }
    TASK_STUCK = "task_stuck" {
        summary: "has been running for much longer than usual",
        remedy: "Look at the running query, and cancel it with SYSTEM$CANCEL_QUERY if it will not end.",
        stops: Stops::Data,
    }
    TASK_OVERDUE = "task_overdue" {
        summary: "is started, but its runs do not happen",
        remedy: "Suspend it and resume it.",
        stops: Stops::Data,
    }
    TASK_MISSED_RUNS = "task_missed_runs" {
        summary: "runs past its next slot, and so misses runs",
        remedy: "Make the run faster, or its schedule slower.",
        aspect: Aspect::Timing,
        can_become_normal: true,
    }
    TASK_QUEUE_DRIFT = "task_queue_drift" {
        summary: "waits too long before it starts",
        remedy: "Give its warehouse more clusters, or move the task to a quieter one.",
        aspect: Aspect::Timing,
        is_held: true,
        can_become_normal: true,
    }
    TASK_SLOWER = "task_slower" {
        summary: "takes much longer than it used to",
        remedy: "Compare the query profile of a slow run with that of an earlier one.",
        aspect: Aspect::Timing,
        can_become_normal: true,
    }
    TASK_NOT_TRIGGERED = "task_not_triggered" {
        summary: "does not run, although its stream has new rows",
        remedy: "Suspend it and resume it.",
        stops: Stops::Data,
    }
}
