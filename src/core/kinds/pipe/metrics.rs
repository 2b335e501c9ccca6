//! The metrics of pipes.

use super::model::Pipe;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<Pipe>] = &[
    metric(
        "snowflake_pipe_info",
        &["owner", "table"],
        "Always 1.",
        |_, pipe, series| {
            let table = pipe
                .target
                .as_ref()
                .map(|table| table.dotted())
                .unwrap_or_default();
            series.put_with(
                &[pipe.header.owner.as_deref().unwrap_or_default(), &table],
                true,
            );
        },
    ),
    metric(
        "snowflake_pipe_running",
        &[],
        "1 if the pipe's state is RUNNING.",
        |_, pipe, series| {
            series.put(
                pipe.status
                    .as_ref()
                    .filter(|status| status.is_understood())
                    .map(|status| status.is_running()),
            );
        },
    ),
    metric(
        "snowflake_pipe_pending_files",
        &[],
        "Files that wait to be loaded.",
        |_, pipe, series| {
            series.put(pipe.status.as_ref().and_then(|status| status.pending_files));
        },
    ),
    metric(
        "snowflake_pipe_last_ingested_timestamp_seconds",
        &[],
        "When a file was last loaded.",
        |_, pipe, series| {
            series.put(pipe.status.as_ref().and_then(|status| status.last_ingested));
        },
    ),
];
