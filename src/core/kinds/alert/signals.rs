//! Alerts that no longer test their condition.

use super::model::Alert;
use crate::model::{Expect, Object, Settings};
use crate::signals::{Context, Fix, Observation, Severity, Suspension, signals, sql};

signals! {
    kind: Alert::KIND;
    ALERT_SUSPENDED = "alert_suspended" {
        summary: "is suspended",
        remedy: "Fix what stopped it, and resume it.",
    }
}

/// SHOW gives no date for a suspension, so none is taken to be abandoned.
pub fn judge(context: &Context<'_>, alert: &Alert, settings: &Settings) -> Option<Observation> {
    if !alert.is_stopped() || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let must_run = settings.expect == Some(Expect::Running);
    let gave_up = alert.was_auto_suspended && !context.snapshot.is_in_replica(alert.name());
    let severity = if gave_up || must_run {
        Severity::Critical
    } else {
        Severity::Info
    };
    let resume = Fix::statement(sql!("ALTER ALERT {} RESUME", alert.name()));
    let suspended = Observation::new(
        ALERT_SUSPENDED,
        severity,
        alert.name(),
        alert.header.seen_at,
    )
    .suspension(Suspension {
        is_by_a_person: !alert.was_auto_suspended,
        at: None,
        resume: resume.clone(),
        goes_last: false,
    });
    Some(match alert.was_auto_suspended {
        true => suspended
            .message("Snowflake suspended it after repeated failures")
            .fix(
                Fix::advice("Its owner finds the error in ALERT_HISTORY. Fix that first.")
                    .then(resume),
            ),
        false => suspended
            .message("It is suspended, so it tests nothing")
            .fix(resume),
    })
}
