//! Incidents: one for each thing that a person must mend, with every finding that it explains.
//!
//! Each poll, `trees` joins findings by lineage and `blame` finds the causes that trees share. `placement` then
//! matches them with the open incidents, and `life` opens, merges, words and closes those.

mod alerts;
mod blame;
mod cause;
mod changes;
pub mod gate;
mod incident;
mod life;
mod members;
mod placement;
mod record;
mod scene;
mod steps;
mod stored;
#[cfg(test)]
mod tests;
mod trees;
mod wording;

pub use cause::{Cause, CauseKind};
pub use incident::{Alert, Event, Incident, Labels, Member, MemberId, Notice, Role, Wording};
pub use life::Incidents;
pub use record::{Record, Totals};
