//! What the outside sees: metrics text, the status document, alert rules and pushed alerts.

mod chunk;
pub mod gate;
mod incident_alerts;
pub mod incidents;
mod metrics;
mod own_metrics;
mod publisher;
pub mod push;
#[cfg(test)]
mod reference;
pub mod rules;
pub mod status;
mod view;

pub use publisher::{Published, Publisher};
pub use view::{Activity, View, object_path};
