//! The audit of SQL files and dbt manifests, by themselves or as a change to a live account.
//!
//! A `Deployment` applies their statements to a copy of the account, or to an empty one. The usual checks run on the
//! result, and `report` gives each outcome the lines that it comes from.

mod dbt;
mod dbt_hooks;
mod deployment;
mod details;
mod losses;
mod objects;
mod readers;
mod report;
mod source;
#[cfg(test)]
mod tests;

pub use dbt::{dbt_models, unless_blank};
pub use deployment::Deployment;
pub use details::{Details, read_details, read_what_files_use};
pub use report::{Live, Unreadable, judge_change, judge_files, unreadable};
pub use source::SourceFile;
