//! Follows rows through a query: where each column comes from, which rows are left, and on what they are unique.

pub mod rows;
mod select;
pub mod tracer;
