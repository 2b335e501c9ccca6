//! Scripts that a person pastes, such as Frostwatch's fixes. The SQL API never runs these.

use std::ops::RangeInclusive;

use sqlparser::tokenizer::Token;

use super::error::SqlError;
use super::parse;
use super::syntax::Select;
use super::tokens::Tokens;
use super::{Work, select};
use crate::Account;
use crate::model::Catalog;

/// Also for a person who has sent something else.
pub const KNOWN_BY_HAND: [&str; 7] = [
    "ALTER TASK",
    "ALTER DYNAMIC TABLE",
    "ALTER TABLE",
    "ALTER WAREHOUSE",
    "ALTER RESOURCE MONITOR",
    "CREATE OR REPLACE STREAM",
    "SELECT",
];

/// A statement that has been read and checked. It gives what to print.
type Action = Box<dyn FnOnce(&mut Account) -> Result<String, SqlError>>;

/// Nothing runs unless all of it is understood.
pub fn run_by_hand(account: &mut Account, script: &str) -> Result<String, SqlError> {
    let (tokens, mut actions) = (&mut Tokens::new(script)?, Vec::new());
    while actions.is_empty() || tokens.peek() != &Token::EOF {
        actions.push(statement(account, tokens)?);
        if !tokens.take(&Token::SemiColon) {
            tokens.expect(&Token::EOF)?;
        }
    }
    actions.into_iter().map(|action| action(account)).collect()
}

fn statement(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    Ok(match tokens.one_of(&KNOWN_BY_HAND)? {
        "ALTER TASK" => {
            let name = existing(&account.tasks, "Task", tokens)?;
            match tokens.one_of(&["RESUME", "SUSPEND"])? {
                "RESUME" => change(move |account| account.resume_task(&name)),
                _ => change(move |account| account.suspend_task(&name)),
            }
        }
        "ALTER DYNAMIC TABLE" => {
            let name = existing(&account.dynamic_tables, "Dynamic table", tokens)?;
            match tokens.one_of(&["RESUME", "SUSPEND", "REFRESH"])? {
                "RESUME" => change(move |account| account.resume_dynamic_table(&name)),
                "SUSPEND" => change(move |account| account.suspend_dynamic_table(&name)),
                _ => change(move |account| account.refresh_dynamic_table(&name)),
            }
        }
        "ALTER TABLE" => {
            let name = existing(&account.tables, "Table", tokens)?;
            let days = setting(tokens, "SET MAX_DATA_EXTENSION_TIME_IN_DAYS", 0.0..=90.0)?;
            change(move |account| account.set_extension_days(&name, days as i64))
        }
        "ALTER WAREHOUSE" => {
            let name = tokens.name(1)?;
            if !account
                .warehouses
                .iter()
                .any(|it| it.name == name.database())
            {
                return Err(SqlError::missing("Warehouse", name));
            }
            // The model has no clusters: any more than one end the queue.
            let clusters = setting(tokens, "SET MAX_CLUSTER_COUNT", 1.0..=300.0)?;
            change(move |account| match clusters > 1.0 {
                true => account.mend_warehouse(&name.to_string()),
                false => account,
            })
        }
        "ALTER RESOURCE MONITOR" => {
            let name = tokens.identifier()?;
            if !account.resource_monitors.iter().any(|it| it.name == name) {
                return Err(SqlError::missing("Resource monitor", name));
            }
            let quota = setting(tokens, "SET CREDIT_QUOTA", 0.0..=1e12)?;
            change(move |account| account.set_quota(&name, quota))
        }
        "CREATE OR REPLACE STREAM" => replace_stream(account, tokens)?,
        _ => query(vec![parse::select(tokens, 0)?]),
    })
}

fn replace_stream(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = existing(&account.streams, "Stream", tokens)?;
    tokens.take_words("COPY GRANTS");
    tokens.one_of(&["ON TABLE", "ON VIEW"])?;
    let source = existing(&account.tables, "Table", tokens)?;
    let stream = account.streams.named(&name);
    if account.tables[stream.source].name.to_string() != source {
        return Err(SqlError::unknown("a stream keeps its source here."));
    }
    if stream.append_only {
        tokens.one_of(&["APPEND_ONLY"])?;
        tokens.expect(&Token::Eq)?;
        tokens.one_of(&["TRUE"])?;
    }
    Ok(change(move |account| account.recreate_stream(&name)))
}

fn change(apply: impl FnOnce(&mut Account) -> &mut Account + 'static) -> Action {
    Box::new(|account| {
        apply(account);
        Ok("Statement executed successfully.\n".to_owned())
    })
}

/// It is the person's query, so the monitor is not billed for it.
fn query(selects: Vec<Select>) -> Action {
    Box::new(move |account| {
        let output = select::run(account, &selects, Some(0), &mut Work::default())?;
        let rows = output
            .partitions
            .iter()
            .map(|partition| String::from_utf8_lossy(&partition.json) + "\n");
        Ok(rows.collect())
    })
}

/// Reads a name, and gives it in SQL's spelling.
fn existing<T>(catalog: &Catalog<T>, noun: &str, tokens: &mut Tokens) -> Result<String, SqlError> {
    let name = tokens.name(3)?;
    match catalog.find(&name) {
        Some(_) => Ok(name.to_string()),
        None => Err(SqlError::missing(noun, name)),
    }
}

fn setting(
    tokens: &mut Tokens,
    words: &'static str,
    range: RangeInclusive<f64>,
) -> Result<f64, SqlError> {
    tokens.one_of(&[words])?;
    tokens.expect(&Token::Eq)?;
    let number = tokens.number().ok().filter(|number| range.contains(number));
    let (least, most) = range.into_inner();
    number.ok_or_else(|| {
        SqlError::unknown(format_args!(
            "{words} takes a number from {least} to {most}."
        ))
    })
}
