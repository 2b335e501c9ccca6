//! The metrics of channels.

use super::model::Channel;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<Channel>] = &[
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
