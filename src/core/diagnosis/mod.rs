//! From the signals of all kinds to findings: causes, holds and recoveries.

mod causes;
mod judge;
#[cfg(test)]
mod tests;
mod tracker;

pub(crate) use causes::{direct_causes, roots};
pub use judge::{attributed_now, findings_now, signals_that_hold};
pub(crate) use tracker::Tracked;
pub use tracker::{Pace, Tracker};
