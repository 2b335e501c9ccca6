//! Learns from a table's row count and size when it loads and how much, and notices when it does not.

mod dips;
mod due;
mod hours;
mod learner;
mod loads;
mod rhythm;
mod statistics;
mod stored;
#[cfg(test)]
mod tests;
mod volume;
mod words;

pub use dips::Dip;
pub use due::Due;
pub use hours::Hours;
pub use learner::{Allowances, Learner, Reading, State};
pub use volume::{Band, RecentLoad, UnusualVolume};
