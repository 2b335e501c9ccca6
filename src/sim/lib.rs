//! A simulated Snowflake account behind the SQL API.
//!
//! An [`Account`] is a seeded model in which things follow from causes, a [`Simulator`] serves one over HTTP, and a
//! [`Setup`] is a ready-made account with the configuration that goes with it.
//!
//! Methods take names in SQL's spelling (`RAW.INGEST."my table"`). A name that is malformed or that names nothing is a
//! mistake in the calling test, and panics. Nothing that arrives over HTTP does.

mod faults;
mod feed;
mod loopback;
mod model;
mod name;
mod ordinary;
mod server;
mod setup;
mod sql;
mod time;

pub use faults::{Fault, Faults};
pub use feed::{Change, Feed, Load, Shape, Way};
pub use loopback::loopback_client;
pub use model::{
    Account, Channel, ColumnType, DynamicTable, Kind, Offence, Pipe, RefreshMode, Size, Stream,
    Table, Task, TaskRun, Traffic,
};
pub use server::{Options, Simulator, Speed};
pub use setup::{DEMO_MANIFEST, Setup, scenario_names};

pub const ACCOUNT: &str = "myorg-demo";
pub const USER: &str = "FROSTWATCH";
pub const ROLE: &str = "FROSTWATCH";
/// An X-Small with `AUTO_SUSPEND = 30` that every account has. It is also the user's default warehouse.
pub const MONITOR_WAREHOUSE: &str = "FROSTWATCH_WH";
/// The most rows that a SHOW or a history function gives.
pub const ROW_LIMIT: usize = 10_000;
