//! What the outside sees: metrics text, the status document, alert rules and pushed alerts.

mod board;
mod chunk;
mod metrics;
pub mod push;
#[cfg(test)]
mod reference;
pub mod rules;
pub mod status;
mod view;

pub use board::{Board, Page};
pub use view::{Activity, View, object_path};
