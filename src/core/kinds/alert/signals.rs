//! Alerts that no longer test their condition.

use super::model::Alert;
use crate::findings::{Context, Finding, Severity, signals};
use crate::model::{Expect, Object, Settings};

signals! {
    kind: Alert::KIND;
    ALERT_SUSPENDED = "alert_suspended" {
        summary: "is suspended",
        remedy: "Mend what stopped it, then: ALTER ALERT {object} RESUME;",
        is_suspension: true,
    }
}

/// SHOW gives no date for a suspension, so none is taken for junk.
pub fn judge(context: &Context<'_>, alert: &Alert, settings: &Settings) -> Option<Finding> {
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
    let finding = Finding::new(
        ALERT_SUSPENDED,
        severity,
        alert.name(),
        alert.header.seen_at,
    );
    let resume = format!("ALTER ALERT {} RESUME;", alert.name());
    Some(match alert.was_auto_suspended {
        true => finding
            .with_message("Snowflake suspended it after repeated failures")
            .fix(format!(
                "-- Its owner finds the error in ALERT_HISTORY. Mend that first.\n{resume}"
            )),
        false => finding
            .with_message("It is suspended, so it tests nothing")
            .fix(resume),
    })
}
