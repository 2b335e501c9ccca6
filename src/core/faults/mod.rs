//! Faults over time. Bad news opens one, and only good news or a person's word ends it.

mod fault;
mod finding;
mod stored;
#[cfg(test)]
mod tests;
mod tracker;

pub use fault::{Acceptance, Fault, FaultId, LeftBehind, Outcome, Visibility};
pub use finding::Finding;
pub use tracker::{Faults, Pace};
