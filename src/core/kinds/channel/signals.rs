//! The signals of channels.

use super::model::Channel;
use crate::model::Object;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: Channel::KIND;
    CHANNEL_UNHEALTHY = "channel_unhealthy" {
        summary: "does not take rows",
        remedy: "Make its writer reopen the channel and resume from the last committed offset.",
        stops: Stops::Data,
    }
    CHANNEL_REJECTING_ROWS = "channel_rejecting_rows" {
        summary: "rejects rows",
        remedy: "Correct the writer's rows or the table's columns, and send the rejected rows again.",
        aspect: Aspect::Contents,
    }
    CHANNEL_SLOW = "channel_slow" {
        summary: "is slow to commit rows",
        remedy: "Look at the writer's volume and the pipe's transformations.",
        aspect: Aspect::Timing,
        can_become_normal: true,
    }
}
