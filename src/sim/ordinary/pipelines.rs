//! A team's pipeline with its deployments and clones, and tasks that an orchestrator runs.

use jiff::SignedDuration;

use super::WAREHOUSE;
use super::calendar::Calendar;
use crate::{Account, DynamicTable, Pipe, Stream, Table, Task};

const PRODUCTION: &str = "OPS.BILLING";
const ROOT: &str = "OPS.BILLING.LOAD_INVOICES";
/// In the order in which they are resumed.
const TASKS: [&str; 2] = ["OPS.BILLING.SUM_INVOICES", ROOT];

pub fn add(account: &mut Account, calendar: &mut Calendar) {
    add_objects(account, PRODUCTION);
    resume_tasks(account);
    account.add_dynamic_table(balances(PRODUCTION));
    for at in calendar.future_at_work(4) {
        let replaces_the_table = calendar.random.u8(..3) == 0;
        account
            .at(at, move |account| {
                replace_tasks(account.suspend_task(ROOT), PRODUCTION);
                if replaces_the_table {
                    account.add_dynamic_table(balances(PRODUCTION));
                }
            })
            .at(at + calendar.minutes(1..15), resume_tasks);
    }
    for (number, at) in calendar.future_at_work(2).into_iter().enumerate() {
        let [made, dropped] = [(); 2].map(|()| format!("DEV.BILLING_{number}"));
        let done = at + calendar.minutes(3 * 60..6 * 24 * 60);
        account
            .at(at, move |account| add_clone(account, &made))
            .at(done, move |account| _ = account.drop(&dropped));
    }
    for day in calendar.days() {
        let at = day + calendar.minutes(0..24 * 60);
        if calendar.future.contains(&at) && calendar.random.bool() {
            account.at(at, |account| {
                account.fail_next_runs(ROOT, 1, "Statement aborted");
            });
        }
    }
    add_orchestrated(account, calendar);
}

fn add_objects(account: &mut Account, schema: &str) {
    let name = |object: &str| format!("{schema}.{object}");
    for table in ["RECEIVED", "INVOICES", "TOTALS"] {
        account.add_table(Table::new(&name(table)));
    }
    let pipe = Pipe::new(&name("INBOX"), "RECEIVED").file_every(SignedDuration::from_mins(2));
    account
        .add_pipe(pipe)
        .add_stream(Stream::new(&name("NEW_INVOICES"), "RECEIVED"));
    replace_tasks(account, schema);
}

/// As in Snowflake, they are created suspended.
fn replace_tasks(account: &mut Account, schema: &str) {
    let task = |name: &str| {
        Task::new(&format!("{schema}.{name}"))
            .warehouse(WAREHOUSE)
            .never_resumed()
    };
    let load = task("LOAD_INVOICES").schedule("10 MINUTE");
    let sum = task("SUM_INVOICES").after("LOAD_INVOICES");
    account
        .add_task(load.consumes("NEW_INVOICES").writes("INVOICES"))
        .add_task(sum.reads("INVOICES").writes("TOTALS"));
}

fn resume_tasks(account: &mut Account) {
    for task in TASKS {
        account.resume_task(task);
    }
}

fn balances(schema: &str) -> DynamicTable {
    DynamicTable::new(&format!("{schema}.BALANCES"), WAREHOUSE)
        .reads("INVOICES")
        .target_lag(SignedDuration::from_mins(30))
}

/// All that could run in a cloned schema is stopped.
fn add_clone(account: &mut Account, schema: &str) {
    add_objects(account, schema);
    account
        .stop_pipe(&format!("{schema}.INBOX"), "STOPPED_CLONED")
        .add_cloned_dynamic_table(balances(schema));
}

/// They stay suspended beside the team's running tasks, and `EXECUTE TASK` runs them.
fn add_orchestrated(account: &mut Account, calendar: &mut Calendar) {
    for (name, hours) in [("SEND_REMINDERS", 1), ("SCORE_DEBTORS", 6)] {
        let (task, table) = (format!("{PRODUCTION}.{name}"), format!("{name}_LOG"));
        let spec = Task::new(&task).warehouse(WAREHOUSE).never_resumed();
        account
            .add_table(Table::new(&format!("{PRODUCTION}.{table}")))
            .add_task(spec.reads("INVOICES").writes(&table));
        let mut slot = calendar.future.start;
        while slot < calendar.future.end {
            let task = task.clone();
            account.at(slot + calendar.minutes(0..3), move |account| {
                account.execute_task(&task);
            });
            slot += SignedDuration::from_hours(hours);
        }
    }
}
