//! The path from observed faults to alerts.

use super::catch_up;
use super::life::Incidents;
use crate::base::Time;
use crate::explain::explain;
use crate::faults::{FaultId, Faults, Pace, Visibility};
use crate::model::ObjectId;
use crate::signals::Context;

/// Brings the incidents up to date with what [`Faults::observe`] has found. `now` is by Snowflake's clock.
pub fn assess(
    faults: &mut Faults,
    incidents: &mut Incidents,
    context: &Context<'_>,
    pace: Pace,
    now: Time,
) {
    faults.confirm(context, pace);
    for incident in &mut incidents.open {
        catch_up::release_what_is_left(incident, faults, now);
    }
    let ended = std::mem::take(&mut faults.ended);
    let explanation = explain(faults, context);
    let held_up = incidents.update(&explanation, faults, &ended, now);

    let explained = &explanation.faults;
    let alerting: Vec<FaultId> = explanation
        .alerting()
        .map(|it| explained[it].id())
        .collect();
    let cause_of = |index| {
        let (fault, root) = (&explained[index], &explained[explanation.root_of(index)]);
        let is_shown = root.is_confirmed || fault.alerts();
        (is_shown && root.object() != fault.object()).then(|| (fault.id(), root.object().clone()))
    };
    let mut causes: foldhash::HashMap<FaultId, ObjectId> =
        explained.indexes().filter_map(cause_of).collect();
    faults.starved_builds = held_up.starved_builds();
    // After a restart, lineage has gaps until every object has been listed again.
    let is_whole = context.snapshot.is_whole();
    for fault in faults.iter_mut() {
        let cause = causes.remove(&fault.id());
        if cause.is_some() || is_whole && fault.visibility != Visibility::Unread {
            fault.cause = cause;
        }
    }
    // A cause does not wait out its hold while its symptom alerts.
    for id in alerting {
        if let Some(fault) = faults.get_mut(&id) {
            fault.is_confirmed = true;
        }
    }
}

/// The faults and incidents of a single poll, which can wait for nothing.
pub fn assess_once(context: &Context<'_>) -> (Faults, Incidents) {
    let (mut faults, mut incidents) = (Faults::default(), Incidents::default());
    let now = context.snapshot.as_of;
    faults.observe(context, Pace::AtOnce, now);
    assess(&mut faults, &mut incidents, context, Pace::AtOnce, now);
    (faults, incidents)
}
