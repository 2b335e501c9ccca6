//! When the catalog is read, and where it is kept.

mod pass;
mod reader;
#[cfg(test)]
mod tests;

pub use pass::{CatalogPass, StageEnded};
pub use reader::ShowProgress;
