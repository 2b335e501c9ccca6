//! The demo's daily plan, whose first step is taking so long today that its deadline is lost.

use jiff::Timestamp;

use super::{daily_at, due_check, minutes};
use crate::{Account, Size, Table, Task};

const WAREHOUSE: &str = "PLANNING_WH";
const FORECAST: &str = "MARTS.PLANNING.FORECAST_DEMAND";
const REORDERS: &str = "MARTS.PLANNING.REORDERS";

/// Three steps of 25 minutes each have 90 minutes, of which 50 have passed. Gives the freshness check.
pub fn add_plan(account: &mut Account, now: Timestamp) -> String {
    let slot = now - minutes(50);
    let step = |name: &str| Task::new(name).warehouse(WAREHOUSE).takes(minutes(25));
    let forecast = step(FORECAST).schedule(&format!("USING CRON {} UTC", daily_at(slot)));
    let allocate = step("MARTS.PLANNING.ALLOCATE_STOCK").after("FORECAST_DEMAND");
    let reorder = step("MARTS.PLANNING.PLAN_REORDERS").after("ALLOCATE_STOCK");
    account
        .add_warehouse(WAREHOUSE, Size::XSmall, 60)
        .add_table(Table::new("MARTS.PLANNING.DEMAND"))
        .add_table(Table::new("MARTS.PLANNING.ALLOCATIONS"))
        .add_table(Table::new(REORDERS))
        .add_task(forecast.reads("RAW.PARTNERS.STOCK_LEVELS").writes("DEMAND"))
        .add_task(allocate.reads("DEMAND").writes("ALLOCATIONS"))
        .add_task(reorder.reads("ALLOCATIONS").writes("REORDERS"))
        .at(slot - minutes(5), |account| {
            account.set_task_duration(FORECAST, minutes(59));
        });
    due_check(REORDERS, slot + minutes(90))
}
