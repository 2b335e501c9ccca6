//! One file a source: its SQL, and its rows turned into the model.

mod batches;
pub mod catalog;
pub mod channels;
pub mod copy_history;
mod databases;
pub mod dynamic_tables;
mod faults;
pub mod freshness;
pub mod graph_history;
mod history;
mod pages;
pub mod parameters;
pub mod pipes;
pub mod refresh_history;
mod scopes;
pub mod show;
mod source;
mod splits;
pub mod streams;
pub mod task_history;
pub mod tasks;
mod walk;
pub mod warehouse_time;
pub mod warehouses;

pub use source::{Polled, Source};
