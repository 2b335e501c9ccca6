//! What a kind reports, and what it may look at to decide.

mod context;
mod facts;
mod fix;
mod message;
mod observation;
mod signal;

pub use context::{BudgetDelay, Context};
pub use facts::{Baseline, Facts, Suspension};
pub(crate) use fix::sql;
pub use fix::{Fix, Identifier, Keywords, Literal, SqlPart, Statement, grantee};
pub use message::Message;
pub(crate) use message::message;
pub use observation::{Excuse, Observation, Review, holding};
pub(crate) use signal::signals;
pub use signal::{Aspect, Signal, SignalDeclaration, Stops};

pub use crate::model::Severity;
