//! When a warehouse may be used, and what that has cost.

mod ledger;
mod planner;
mod stored;

pub use ledger::Ledger;
pub use planner::{BudgetPlan, Planner, WarehousePoll};
