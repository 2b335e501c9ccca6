//! Weeks of loads into a table, in the shapes that real loaders have, with or without a fault.

mod loads;
mod shapes;

pub use loads::{Change, Feed, Load, Way};
pub use shapes::Shape;
