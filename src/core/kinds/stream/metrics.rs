//! The metrics of streams.

use super::model::Stream;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<Stream>] = &[
    metric(
        "snowflake_stream_info",
        &["owner", "mode", "source"],
        "Always 1.",
        |_, stream, series| {
            let source = stream
                .source
                .as_ref()
                .map(|source| source.dotted())
                .unwrap_or_default();
            series.put_with(
                &[
                    stream.header.owner.as_deref().unwrap_or_default(),
                    stream.mode.as_str(),
                    &source,
                ],
                true,
            );
        },
    ),
    metric(
        "snowflake_stream_stale",
        &[],
        "1 if the stream is stale.",
        |_, stream, series| series.put(stream.stale),
    ),
    metric(
        "snowflake_stream_stale_after_timestamp_seconds",
        &[],
        "When the stream may go stale unless it is consumed.",
        |_, stream, series| series.put(stream.stale_after),
    ),
];
