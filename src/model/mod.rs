//! Plain types: objects, run summaries, schedules, lineage and the snapshot.

mod catalog;
mod freshness;
mod health;
mod history;
mod lineage;
mod listing;
mod memory;
mod name;
mod objects;
mod policy;
mod pool;
mod refreshes;
mod runs;
mod schedule;
mod snapshot;
mod spelled;
mod time;
mod warehouse;

pub use catalog::{Catalog, Changes, Procedure, Stamp, TaskParameters, schema_of};
pub use freshness::{FreshnessCheck, Newest, Reading, Readings};
pub use health::{Collector, CollectorHealth, Health, Report, Status};
pub use history::{
    Cursor, Failure, Graph, GraphEntry, History, LoadErrors, Loads, Log, Streak, median,
};
pub use lineage::{Lineage, Node};
pub use listing::{Listing, Object, Scope};
pub use memory::Memory;
pub use name::ObjectName;
pub use objects::*;
pub use policy::{Expect, Policy, Rule, Settings, Threshold, Thresholds};
pub use refreshes::{Refresh, RefreshAction, RefreshState, Refreshes};
pub use runs::{Run, RunState, Runs};
pub use schedule::Schedule;
pub use snapshot::{Database, Definitions, Facts, LookedUp, Snapshot};
pub(crate) use spelled::spelled;
pub use time::{Span, Time};
pub use warehouse::{Warehouse, WorkDone};
