//! The signals of streams.

use super::model::Stream;
use crate::model::Object;
use crate::signals::{Stops, signals};

signals! {
    kind: Stream::KIND;
    STREAM_STALE = "stream_stale" {
        summary: "is stale, and its unconsumed changes may be lost",
        remedy: "Run its consumer, as it may still be readable. If not, recreate it and backfill its target.",
        stops: Stops::Readers,
    }
    STREAM_INVALID = "stream_invalid" {
        summary: "cannot be read",
        remedy: "Restore the stream's source, or recreate the stream and backfill its target.",
        stops: Stops::Readers,
    }
    STREAM_NEAR_STALE = "stream_near_stale" {
        summary: "will go stale and lose its changes unless it is consumed",
        remedy: "Repair and run its consumer, or raise MAX_DATA_EXTENSION_TIME_IN_DAYS on its source to gain time.",
    }
}
