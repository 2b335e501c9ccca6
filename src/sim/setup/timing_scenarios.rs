//! The scenarios of the signals that go by a task's usual duration. Each account has some days of runs behind it.

use jiff::Timestamp;

use super::{Setup, daily_at, days, due_check, minutes};
use crate::{Account, Size, Table, Task};

pub const NAMES: [&str; 2] = ["task_slower", "deadline_at_risk"];

const WAREHOUSE: &str = "ETL_WH";
const EXTRACT: &str = "SHOP.FINANCE.EXTRACT_SALES";
const LEDGER: &str = "SHOP.FINANCE.LEDGER";

pub fn scenario(name: &str, now: Timestamp) -> Option<Setup> {
    match name {
        "task_slower" => Some(slower(now)),
        "deadline_at_risk" => Some(deadline(now)),
        _ => None,
    }
}

fn with_extract(start: Timestamp, schedule: &str, takes: i64) -> Account {
    let mut account = Account::new(1, start);
    let extract = Task::new(EXTRACT).schedule(schedule).takes(minutes(takes));
    account
        .add_warehouse(WAREHOUSE, Size::XSmall, 60)
        .add_table(Table::new("SHOP.FINANCE.SALES").fed_every(minutes(10)))
        .add_table(Table::new("SHOP.FINANCE.STAGED"))
        .add_task(extract.warehouse(WAREHOUSE).reads("SALES").writes("STAGED"));
    account
}

fn slower(now: Timestamp) -> Setup {
    let mut account = with_extract(now - days(2), "15 MINUTE", 2);
    account
        .advance_to(now)
        .set_task_duration(EXTRACT, minutes(10));
    account.at(now + minutes(80), |account| {
        account.set_task_duration(EXTRACT, minutes(2));
    });
    Setup {
        length: minutes(140),
        ..Setup::of(account)
    }
}

/// Two daily steps of 20 minutes each have 55 minutes. Today the first takes 55 by itself.
fn deadline(now: Timestamp) -> Setup {
    let (slot, due) = (now + minutes(5), now + minutes(60));
    let schedule = format!("USING CRON {} UTC", daily_at(slot));
    let mut account = with_extract(now - days(6), &schedule, 20);
    let post = Task::new("SHOP.FINANCE.POST_LEDGER").after("EXTRACT_SALES");
    let post = post.warehouse(WAREHOUSE).takes(minutes(20));
    account
        .add_table(Table::new(LEDGER))
        .add_task(post.reads("STAGED").writes("LEDGER"))
        .advance_to(now)
        .set_task_duration(EXTRACT, minutes(55));
    Setup {
        config: due_check(LEDGER, due),
        length: minutes(110),
        ..Setup::of(account)
    }
}
