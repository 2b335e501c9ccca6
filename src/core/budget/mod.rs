//! When a warehouse may be used, and what that has cost.

mod demand;
mod ledger;
mod planner;
mod stored;
#[cfg(test)]
mod tests;

pub use demand::{Demand, Urgency};
pub use ledger::Ledger;
pub use planner::{BudgetPlan, Planner, WarehousePoll};
