//! The metrics of alerts.

use super::model::Alert;
use crate::watch::{Metric, metric};

pub const METRICS: &[Metric<Alert>] = &[
    metric(
        "snowflake_alert_info",
        &["owner", "warehouse"],
        "Always 1.",
        |_, alert, series| {
            let owner = alert.header.owner.as_deref().unwrap_or_default();
            series.put_with(
                &[owner, alert.warehouse.as_deref().unwrap_or_default()],
                true,
            );
        },
    ),
    metric(
        "snowflake_alert_suspended",
        &[],
        "1 if the alert is suspended.",
        |_, alert, series| series.put(alert.suspended),
    ),
];
