//! What the tests of the core share.

#[path = "../../base/testing.rs"]
mod properties;
mod rows;
mod world;

pub use properties::{noise, seeded};
pub use rows::{cell, source_answering};
pub use world::*;
