//! What the tests of the core share.

mod properties;
mod world;

pub use properties::{noise, seeded};
pub use world::*;
