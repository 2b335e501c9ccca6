//! The metrics of pipes, channels and freshness checks.

use super::{Metric, View, metric};
use crate::model::{Channel, FreshnessCheck, Pipe, Reading};

pub const PIPES: &[Metric<Pipe>] = &[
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

pub const CHANNELS: &[Metric<Channel>] = &[
    metric(
        "snowflake_channel_healthy",
        &[],
        "1 if the channel's status is SUCCESS or ACTIVE.",
        |_, channel, series| {
            series.put(
                channel
                    .status
                    .as_ref()
                    .and_then(|status| status.is_healthy()),
            );
        },
    ),
    metric(
        "snowflake_channel_rows_inserted_total",
        &[],
        "Rows inserted, as Snowflake counts them.",
        |_, channel, series| {
            series.put(
                channel
                    .status
                    .as_ref()
                    .and_then(|status| status.rows_inserted),
            );
        },
    ),
    metric(
        "snowflake_channel_rows_parsed_total",
        &[],
        "Rows parsed, as Snowflake counts them.",
        |_, channel, series| {
            series.put(
                channel
                    .status
                    .as_ref()
                    .and_then(|status| status.rows_parsed),
            );
        },
    ),
    metric(
        "snowflake_channel_rows_rejected_total",
        &[],
        "Rows rejected, as Snowflake counts them.",
        |_, channel, series| {
            series.put(
                channel
                    .status
                    .as_ref()
                    .and_then(|status| status.rows_rejected),
            );
        },
    ),
    metric(
        "snowflake_channel_latency_seconds",
        &[],
        "The average time that Snowflake takes to process a row.",
        |_, channel, series| {
            series.put(channel.status.as_ref().and_then(|status| status.latency));
        },
    ),
];

fn reading<'a>(view: &'a View, check: &FreshnessCheck) -> Option<&'a Reading> {
    view.snapshot.history.freshness.get(&check.key)
}

pub const FRESHNESS: &[Metric<FreshnessCheck>] = &[
    metric(
        "snowflake_freshness_newest_row_timestamp_seconds",
        &["check"],
        "The time of the table's newest row.",
        |view, check, series| {
            series.put_with(
                &[&check.label],
                reading(view, check).and_then(Reading::newest_row),
            );
        },
    ),
    metric(
        "snowflake_freshness_age_seconds",
        &["check"],
        "The age of the newest row when it was last read.",
        |view, check, series| {
            series.put_with(
                &[&check.label],
                reading(view, check).and_then(|last| Some(last.read_at - last.newest_row()?)),
            );
        },
    ),
];
