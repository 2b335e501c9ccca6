//! Signs: what can be seen without a warehouse, and says that history has something to tell.
//!
//! A failed run shows only in history, and reading that wakes a warehouse. So each state poll checks two free signs:
//! whether each run has had its usual effect, and whether the account's event table has changed. A sign never raises
//! or ends a finding. It only asks for an early read of history, and that read then shows whether the sign was right.

mod due;
mod effect;
mod effects;
mod event_source;
mod event_table;
mod failures;
mod mark;
mod read;
mod recent;
mod stored;
mod table_counts;
mod tally;
#[cfg(test)]
mod tests;
mod trust;
mod watch;

pub use effects::Coverage;
pub use event_source::{EventSource, find_event_source};
pub use event_table::EventTableState;
pub use read::{Questions, Readings};
pub use tally::{Sign, Tally};
pub use watch::{Signs, Summary};
