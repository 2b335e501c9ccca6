//! Pasted statements on tasks, task graph objects and alerts.

use sqlparser::tokenizer::Token;

use super::action::{Action, change, described, existing};
use crate::Account;
use crate::model::{alert, task_graph};
use crate::sql::SqlError;
use crate::sql::task_history::query_id;
use crate::sql::tokens::Tokens;

pub fn alter_task(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = existing(&account.tasks, "Task", tokens)?;
    Ok(match tokens.one_of(&["RESUME", "SUSPEND"])? {
        "RESUME" => change(move |account| account.restart_task(&name)),
        _ => change(move |account| account.suspend_task(&name)),
    })
}

pub fn execute(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = existing(&account.tasks, "Task", tokens)?;
    if account.tasks.named(&name).root.is_some() {
        return Err(SqlError::unknown(format_args!(
            "{name} is no root task, so it cannot be run by hand."
        )));
    }
    // The whole graph runs here, and not only the part that failed.
    tokens.take_words("RETRY LAST");
    Ok(change(move |account| account.execute_task(&name)))
}

pub fn cancel_query(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    tokens.expect(&Token::LParen)?;
    let id = tokens.string()?;
    tokens.expect(&Token::RParen)?;
    let task = account
        .tasks
        .all()
        .find(|task| task.executing.is_some_and(|run| query_id(run) == id));
    Ok(match task.map(|task| task.name.to_string()) {
        Some(name) => change(move |account| account.cancel_run(&name)),
        None => {
            Box::new(|_| Ok("Identified SQL statement is not currently executing.\n".to_owned()))
        }
    })
}

pub fn alter_graph(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = described(account, &task_graph::SUBJECT, "Task graph", tokens)?;
    Ok(match tokens.one_of(&["RESUME", "SUSPEND", "COMMIT"])? {
        "RESUME" => change(move |account| account.resume_task_graph(&name)),
        "SUSPEND" => change(move |account| account.suspend_task_graph(&name, "USER_SUSPENDED")),
        // No change is ever pending here.
        _ => change(|account| account),
    })
}

pub fn alter_alert(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = described(account, &alert::SUBJECT, "Alert", tokens)?;
    tokens.one_of(&["RESUME"])?;
    Ok(change(move |account| account.resume_alert(&name)))
}
