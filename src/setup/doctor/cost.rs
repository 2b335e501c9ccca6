//! The warehouses, and what a day costs.

use frostwatch_core::base::ident::quote_if_needed;
use frostwatch_core::base::{Span, grouped, median};
use frostwatch_core::budget::Planner;
use frostwatch_core::kinds::warehouse::model::Warehouse;
use frostwatch_core::polling;

use super::exam::{Exam, Verdict};
use crate::export::View;
use crate::setup::grants::CHEAPEST_WAREHOUSE;

/// Credits an hour, as public notes quote it. Snowflake's documentation gives no price for a statement.
const CLOUD_SERVICES_RATE: f64 = 4.4;
/// No statement is taken to be quicker.
const QUICKEST_STATEMENT: Span = Span(100);

pub fn statements(exam: &mut Exam<'_>, view: &View, for_signs: u64) {
    let count = polling::statements_per_day(&view.account, &view.snapshot) + for_signs;
    let listings = view
        .health
        .iter()
        .filter(|(collector, _)| collector.is_main_listing());
    let each = median(listings.filter_map(|(_, health)| health.took))
        .unwrap_or_default()
        .max(QUICKEST_STATEMENT);
    let ceiling = count as f64 * each.as_seconds() / 3600.0 * CLOUD_SERVICES_RATE;
    exam.ok("statements", format!(
"About {} statements a day, which Snowflake counts as cloud services. At {:.1} s each that is at most {ceiling:.1} credits, \
billed only where cloud services pass 10% of the day's warehouse credits", grouped(count), each.as_seconds()));
}

pub fn warehouses(exam: &mut Exam<'_>, view: &View, role: &str) {
    let account = exam.account;
    let unseen = account
        .warehouse
        .iter()
        .chain(&account.ride_along)
        .filter(|name| Warehouse::named(&view.snapshot, name).is_none());
    let unseen = unseen.map(|name| {
        format!(
            "GRANT USAGE ON WAREHOUSE {} TO ROLE {role};",
            quote_if_needed(name)
        )
    });
    exam.lacks(Verdict::Fail, "warehouse", "cannot be seen", unseen);
    let Some(name) = &account.warehouse else {
        let history = if account.ride_along.is_empty() {
            "are off"
        } else {
            "are only read while riding along"
        };
        exam.ok(
            "cost",
            format!(
                "0 warehouse credits a day. With no warehouse, history and freshness {history}"
            ),
        );
        if account.ride_along.is_empty() {
            let message = "With no warehouse, failed runs and refreshes cannot be seen until Snowflake suspends the object";
            let fix = "Set `warehouse` for this account, and apply `frostwatch grants`.";
            exam.note(
                "history",
                Verdict::Warn,
                message.to_owned(),
                Some(fix.to_owned()),
            );
        }
        return;
    };
    let Some(warehouse) = Warehouse::named(&view.snapshot, name) else {
        return;
    };
    let (plan, budget) = (
        Planner::default().plan(account, warehouse),
        account.daily_credit_budget,
    );
    let idle = warehouse
        .auto_suspend
        .map_or("never suspends".to_owned(), |idle| {
            format!("suspends after {idle}")
        });
    let cost = format!(
        "About {:.2} credits a day of a budget of {budget}: its size is {}, and it {idle}",
        plan.credits_per_day, warehouse.size
    );
    let fix = Some(format!(
        "-- Raise daily_credit_budget, or if the warehouse is Frostwatch's alone:\n\
             ALTER WAREHOUSE {} SET {CHEAPEST_WAREHOUSE};",
        quote_if_needed(name)
    ));
    match plan.stretched(account.poll.history) {
        Some(every) if every == account.poll.history => exam.ok("cost", cost),
        Some(every) => exam.note(
            "cost",
            Verdict::Warn,
            format!("{cost}. History is read only every {every}"),
            fix,
        ),
        None => exam.note(
            "cost",
            Verdict::Fail,
            format!("{cost}. Not one read of history fits the budget"),
            fix,
        ),
    }
}
