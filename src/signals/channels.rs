//! Snowpipe Streaming channels that are broken, rejecting rows or slow.

use super::{Context, Finding, Severity, Signal, counted, holding};
use crate::model::{Channel, Object, Settings};

pub fn judge(_: &Context<'_>, channel: &Channel, settings: &Settings) -> Vec<Finding> {
    let Some(status) = &channel.status else {
        return Vec::new();
    };
    let (now, limits) = (status.read_at, &settings.limits);
    let finding = |signal, severity| Finding::new(signal, severity, channel.name(), now);

    let unhealthy = status
        .state_code
        .as_ref()
        .filter(|_| status.is_healthy() == Some(false))
        .map(|code| {
            finding(Signal::ChannelUnhealthy, Severity::Critical)
                .message(format!("Its status is {code}"))
        });
    let rejecting = status
        .last_rejection
        .filter(|at| now - *at <= limits.error_window)
        .map(|at| {
            let total = status
                .rows_rejected
                .map(|rows| format!(" ({} in all)", counted(rows, "row")));
            finding(Signal::ChannelRejectingRows, Severity::Warning)
                .message(format!(
                    "Rejected a row at {at}{}",
                    total.unwrap_or_default()
                ))
                .because(status.error.as_deref())
        });
    let slow = status
        .latency
        .filter(|latency| *latency > limits.channel_latency)
        .map(|latency| {
            finding(Signal::ChannelSlow, Severity::Warning).message(format!(
                "Rows take {latency} on average to commit, over the limit of {}",
                limits.channel_latency
            ))
        });
    holding([unhealthy, rejecting, slow])
}
