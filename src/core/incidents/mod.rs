//! Incidents: one for each thing that a person must fix, with every fault that it explains.
//!
//! Each poll, `placement` matches the explained faults with the open incidents, and `life` opens, merges, words and
//! closes those. `assess` runs the whole path, from the kinds' signals to the alerts.

mod alerts;
mod assess;
mod catch_up;
mod changes;
mod dismissal;
mod impact;
mod incident;
mod life;
mod members;
mod placement;
mod record;
mod replay;
mod steps;
mod stored;
#[cfg(test)]
pub(crate) mod tests;
mod wording;

pub use assess::{assess, assess_once};
pub use dismissal::DismissalError;
pub use incident::{Alert, Event, Impact, Incident, Labels, Member, Notice, Role, Share, Wording};
pub use life::Incidents;
pub use record::{Record, Totals};
pub use replay::{Replay, replay};

pub use crate::explain::{Cause, CauseKind};
