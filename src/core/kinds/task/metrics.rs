//! The metrics of tasks.

use super::model::Task;
use super::runs::Runs;
use crate::model::{Log, Object};
use crate::signals::Context;
use crate::watch::{Metric, metric};

fn runs<'a>(context: &'a Context<'_>, task: &Task) -> Option<&'a Runs> {
    context.snapshot.part::<Log<Runs>>().get(task.name())
}

pub const METRICS: &[Metric<Task>] = &[
    metric(
        "snowflake_task_info",
        &["owner", "warehouse", "schedule"],
        "Always 1.",
        |_, task, series| {
            let (owner, warehouse) = (task.header.owner.as_deref(), task.warehouse.as_deref());
            let schedule = task.schedule.as_ref().map(|schedule| schedule.text());
            series.put_with(
                &[owner, warehouse, schedule].map(Option::unwrap_or_default),
                true,
            );
        },
    ),
    metric(
        "snowflake_task_suspended",
        &[],
        "1 if the task is suspended.",
        |_, task, series| series.put(task.suspended),
    ),
    metric(
        "snowflake_task_runs_total",
        &["state"],
        "Runs that have ended, each counted once.",
        |context, task, series| {
            for (state, count) in runs(context, task).iter().flat_map(|runs| &runs.counts) {
                series.put_with(&[state.as_str()], *count);
            }
        },
    )
    .of_history(),
    metric(
        "snowflake_task_queue_seconds",
        &[],
        "How long the latest run waited to start.",
        |context, task, series| {
            series.put(runs(context, task).and_then(|runs| runs.waits().next()));
        },
    )
    .of_history(),
    metric(
        "snowflake_task_duration_seconds",
        &[],
        "How long the latest ended run took.",
        |context, task, series| {
            series.put(
                runs(context, task).and_then(|runs| runs.started().find_map(|run| run.duration())),
            );
        },
    )
    .of_history(),
    metric(
        "snowflake_task_last_success_timestamp_seconds",
        &[],
        "When the latest successful run ended.",
        |context, task, series| {
            series.put(runs(context, task).and_then(|runs| runs.last_success));
        },
    )
    .of_history(),
    metric(
        "snowflake_task_consecutive_failures",
        &[],
        "Failed runs since the last success, up to 1000.",
        |context, task, series| {
            series.put(runs(context, task).map(|runs| runs.streak.length_after(None)));
        },
    )
    .of_history(),
    metric(
        "snowflake_task_missed_runs_total",
        &[],
        "Slots of the schedule that passed while the previous run was still going.",
        |context, task, series| {
            series.put(
                task.schedule
                    .as_ref()
                    .and_then(|_| runs(context, task))
                    .map(|runs| runs.missed),
            )
        },
    ),
];
