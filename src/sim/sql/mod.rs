//! Runs one statement against the account, and refuses what it does not know.

mod access_history;
mod account_listings;
mod account_usage;
mod arguments;
mod by_hand;
mod copy_history;
mod error;
mod expression;
mod like;
mod listings;
mod lookup;
mod newest_row;
mod output;
mod parse;
mod refresh_history;
mod scalars;
mod select;
mod show;
mod syntax;
mod task_history;
mod tokens;
mod value;

pub use by_hand::{known_by_hand, run_by_hand};
pub use error::SqlError;
pub use output::Output;
use syntax::Statement;

use crate::Account;
use crate::model::Id;
use crate::time::Ms;

const STATEMENT_TIME: Ms = 150;
const SOURCE_TIME: Ms = 20;
const ROWS_PER_MILLISECOND: usize = 100;

/// What a statement made the warehouse do.
#[derive(Default)]
struct Work {
    sources: Ms,
    scans: Vec<Id>,
}

pub fn execute(
    account: &mut Account,
    text: &str,
    warehouse: Option<&str>,
) -> Result<Output, SqlError> {
    account.run_statement_hooks(text);
    let statement = parse::statement(text);
    let kind = statement
        .as_ref()
        .map_or_else(|_| "REFUSED".to_owned(), Statement::kind);
    account.truth.traffic.note_statement(kind, text);
    let result = statement.and_then(|statement| run(account, &statement, text, warehouse));
    if let Err(SqlError {
        offence: Some(offence),
        ..
    }) = result
    {
        account.truth.traffic.note_offence(offence, text);
    }
    result
}

fn run(
    account: &mut Account,
    statement: &Statement,
    text: &str,
    warehouse: Option<&str>,
) -> Result<Output, SqlError> {
    if account.faults().refuses(text) {
        return Err(SqlError::insufficient_privileges());
    }
    if account.faults().cancels(text) {
        return Err(SqlError::cancelled());
    }
    let selects = match statement {
        Statement::Show(show) => return show::run(account, show),
        Statement::Select(selects) => selects,
    };
    let wanted = warehouse.or(account.default_warehouse.as_deref());
    let warehouse = account
        .warehouses
        .iter()
        .position(|warehouse| Some(warehouse.name.as_str()) == wanted && !warehouse.is_denied);
    let mut work = Work::default();
    let result = select::run(account, selects, warehouse, &mut work);
    if let Some((code, message)) = warehouse
        .filter(|_| work.sources > 0)
        .and_then(|index| account.warehouse_error(index))
    {
        return Err(SqlError::new(code, "22000", message));
    }
    if let Some(warehouse) = warehouse
        .filter(|_| work.sources > 0)
        .map(|index| &mut account.warehouses[index])
    {
        let rows = result.as_ref().map_or(0, Output::rows) / ROWS_PER_MILLISECOND;
        warehouse.run_monitor_statement(
            account.now,
            STATEMENT_TIME + work.sources * SOURCE_TIME + rows as Ms,
        );
        *account
            .truth
            .traffic
            .on_warehouse
            .entry(warehouse.name.clone())
            .or_default() += 1;
    }
    for table in work.scans {
        account.tables[table].scans += 1;
    }
    result
}
