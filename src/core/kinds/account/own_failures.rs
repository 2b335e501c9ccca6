//! Frostwatch's own failures, which nobody would otherwise hear of.

use super::signals::{PUSH_FAILING, STATE_NOT_SAVED};
use crate::base::ObjectName;
use crate::model::part;
use crate::signals::{Context, Observation, Severity};

/// Why each fails, as the daemon last found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnFailures {
    pub saving: Option<String>,
    pub pushing: Option<String>,
}

part!(OwnFailures);

pub fn judge(context: &Context<'_>) -> impl Iterator<Item = Observation> {
    let failures = context.snapshot.part::<OwnFailures>();
    let signals = [
        (STATE_NOT_SAVED, Severity::Warning, &failures.saving),
        (PUSH_FAILING, Severity::Critical, &failures.pushing),
    ];
    signals
        .into_iter()
        .filter_map(|(signal, severity, reason)| {
            let failure = Observation::new(
                signal,
                severity,
                &ObjectName::default(),
                context.snapshot.as_of,
            );
            Some(failure.message(reason.as_deref()?))
        })
}
