//! Snowpipe Streaming channels that are broken, rejecting rows or slow.

use super::model::Channel;
use super::signals::{CHANNEL_REJECTING_ROWS, CHANNEL_SLOW, CHANNEL_UNHEALTHY};
use crate::base::counted;
use crate::model::{Object, Settings};
use crate::signals::{Observation, Severity, holding, message};

pub fn judge(channel: &Channel, settings: &Settings) -> Vec<Observation> {
    let Some(status) = &channel.status else {
        return Vec::new();
    };
    let (now, limits) = (status.read_at, &settings.limits);
    let observed = |signal, severity| Observation::new(signal, severity, channel.name(), now);

    let unhealthy = status
        .state_code
        .as_ref()
        .filter(|_| status.is_healthy() == Some(false))
        .map(|code| {
            observed(CHANNEL_UNHEALTHY, Severity::Critical).message(format!("Its status is {code}"))
        });
    let rejecting = status
        .last_rejection
        .filter(|at| now - *at <= limits.error_window)
        .map(|at| {
            let total = status
                .rows_rejected
                .map(|rows| format!(" ({} in all)", counted(rows, "row")));
            observed(CHANNEL_REJECTING_ROWS, Severity::Warning)
                .message(message!["It rejected a row at ", at, total])
                .began(Some(at))
                .because(status.error.as_deref())
        });
    let slow = status
        .latency
        .filter(|latency| *latency > limits.channel_latency)
        .map(|latency| {
            observed(CHANNEL_SLOW, Severity::Warning).message(format!(
                "Rows take {latency} on average to commit, over the limit of {}",
                limits.channel_latency
            ))
        });
    holding([unhealthy, rejecting, slow])
}
