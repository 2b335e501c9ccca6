//! From definitions to checklist results: what will break later.

mod account;
mod all_checks;
mod check;
mod consumers;
pub mod credits;
mod dynamic_tables;
pub mod files;
mod outcome;
mod subject;
mod tasks;
#[cfg(test)]
mod tests;
pub mod usage;

pub use all_checks::{Counts, counts, outcomes};
pub use check::Check;
pub use outcome::{Grade, Location, Outcome};
pub use subject::Subject;
