//! The list of kinds. Each has a folder with its model, statements, signals, metrics, page and stored types.

pub mod account;
pub mod alert;
pub mod channel;
pub mod dynamic_table;
pub mod external_table;
pub mod iceberg_table;
pub mod materialized_view;
pub mod pipe;
pub mod resource_monitor;
pub mod stream;
pub mod table;
pub mod task;
pub mod task_graph;
pub mod warehouse;

use crate::watch::{ByShow, Watched};

/// In the order of the metrics page and the rules file.
pub const KINDS: &[&dyn Watched] = &[
    ByShow::<stream::model::Stream>::KIND,
    ByShow::<task::model::Task>::KIND,
    ByShow::<dynamic_table::model::DynamicTable>::KIND,
    ByShow::<pipe::model::Pipe>::KIND,
    ByShow::<channel::model::Channel>::KIND,
    &table::AllTables,
    ByShow::<materialized_view::model::MaterializedView>::KIND,
    ByShow::<external_table::model::ExternalTable>::KIND,
    ByShow::<iceberg_table::model::IcebergTable>::KIND,
    ByShow::<alert::model::Alert>::KIND,
    ByShow::<task_graph::model::TaskGraph>::KIND,
    ByShow::<warehouse::model::Warehouse>::KIND,
    ByShow::<resource_monitor::model::ResourceMonitor>::KIND,
    &account::WholeAccount,
];
