//! Judges how a task consumes its streams.
//!
//! `plan` lists the statements that run, `flow` follows a stream's rows through each query, and `path` says what
//! a statement does with them. A check then asks `logic` whether a row of some kind can reach some clause.

mod checks;
mod destination;
mod fix;
mod flow;
mod logic;
mod lookups;
mod path;
mod plan;
mod review;
mod scope;
mod term;
#[cfg(test)]
mod tests;
mod verdict;
mod write;

pub use lookups::Lookups;
pub use review::{StreamUse, review};
pub use verdict::{Verdict, fail, unknown};
