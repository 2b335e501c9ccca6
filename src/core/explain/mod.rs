//! Why each fault is there: which are symptoms of another, and which share a cause.

mod cause;
mod explanation;
mod inquiry;
mod links;
mod relations;
mod rules;
#[cfg(test)]
mod tests;

pub use cause::{Cause, CauseKind, Repair, SharedCause};
pub use explanation::{Explanation, explain};
pub use inquiry::{FaultIndex, Inquiry};
pub use rules::why_grouped;
