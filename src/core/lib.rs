//! Every decision that Frostwatch makes: what to ask Snowflake, what its rows mean, and what is wrong.
//!
//! This crate is internal, and has no stable API. It opens no file or socket and reads no clock: statements leave
//! through a [`query::SqlApi`] that the daemon supplies, and the time is always passed in.
//!
//! Each module imports only from those listed before it in `docs/architecture.md`.

pub use frostwatch_base as base;
pub use frostwatch_base::keywords;
pub use frostwatch_sql as sql;

pub mod audit;
pub mod budget;
pub mod catalog;
pub mod data;
pub mod explain;
pub mod faults;
pub mod incidents;
pub mod kinds;
pub mod model;
pub mod polling;
pub mod query;
pub mod registry;
pub mod signals;
pub mod signs;
pub mod stored;
#[cfg(test)]
mod testing;
pub mod watch;
