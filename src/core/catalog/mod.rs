//! Task parameters, procedures and views: a statement each, so they are only read again when they may have changed.

mod changes;
mod model;
mod pass;
mod procedures;
mod read_definitions;
mod read_parameters;
mod stored;
mod views;

pub use changes::read_changes;
pub use model::{Catalog, ChangedSchemas, Procedure, Stamp, TaskParameters};
pub use pass::Pass;
pub use read_definitions::read_definitions;
pub use read_parameters::read_task_parameters;
