//! What the outside sees: metrics text, the status document, alert rules and pushed alerts.

mod chunk;
mod data_metrics;
pub mod data_status;
pub mod dismissals;
pub mod gate;
pub mod heartbeat;
mod incident_alerts;
pub mod incidents;
mod metrics;
mod own_metrics;
mod publisher;
pub mod push;
mod push_health;
#[cfg(test)]
mod reference;
pub mod rules;
mod sight;
mod sign_metrics;
pub mod status;
mod status_cache;
mod view;

pub use incident_alerts::alert_labels;
pub use publisher::{Published, Publisher};
pub use view::{Activity, View, incident_path, object_path};
