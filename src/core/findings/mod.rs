//! What a kind reports, and what it may look at to decide.

mod context;
mod disclosure;
mod evidence;
mod finding;
mod signal;

pub use context::{BudgetDelay, Context};
pub(crate) use disclosure::disclose;
pub use evidence::Evidence;
pub use finding::{Finding, Severity, holding, one_finding_an_object};
pub(crate) use signal::signals;
pub use signal::{Signal, SignalDeclaration, Stops};
