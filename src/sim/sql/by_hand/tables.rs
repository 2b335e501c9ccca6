//! Pasted statements on tables, views, streams and pipes.

use sqlparser::tokenizer::Token;

use super::action::{Action, change, described, existing, setting, switch};
use crate::Account;
use crate::model::{iceberg_table, materialized_view};
use crate::sql::SqlError;
use crate::sql::tokens::Tokens;

pub fn alter_table(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let start = tokens.position;
    if let Ok(name) = described(account, &iceberg_table::SUBJECT, "Table", tokens) {
        return Err(SqlError::unknown(format_args!(
            "{name} is an Iceberg table, which takes ALTER ICEBERG TABLE."
        )));
    }
    tokens.position = start;
    if let Ok(name) = existing(&account.dynamic_tables, "Table", tokens)
        && tokens.take_words("ADD")
    {
        return Err(SqlError::unknown(format_args!(
            "{name} is a dynamic table, whose columns come from its definition."
        )));
    }
    tokens.position = start;
    let name = existing(&account.tables, "Table", tokens)?;
    let days = setting(tokens, "SET MAX_DATA_EXTENSION_TIME_IN_DAYS", 0.0..=90.0)?;
    Ok(change(move |account| {
        account.set_extension_days(&name, days as i64)
    }))
}

pub fn alter_dynamic_table(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = existing(&account.dynamic_tables, "Dynamic table", tokens)?;
    Ok(match tokens.one_of(&["RESUME", "SUSPEND", "REFRESH"])? {
        "RESUME" => change(move |account| account.resume_dynamic_table(&name)),
        "SUSPEND" => change(move |account| account.suspend_dynamic_table(&name)),
        _ => change(move |account| account.refresh_dynamic_table(&name)),
    })
}

pub fn alter_iceberg_table(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = described(account, &iceberg_table::SUBJECT, "Iceberg table", tokens)?;
    let starts = tokens.one_of(&["SET AUTO_REFRESH", "REFRESH"])? != "REFRESH" && switch(tokens)?;
    Ok(change(move |account| match starts {
        true => account.set_auto_refresh(&name, "RUNNING", ""),
        false => account,
    }))
}

pub fn alter_materialized_view(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = described(
        account,
        &materialized_view::SUBJECT,
        "Materialized view",
        tokens,
    )?;
    tokens.one_of(&["RESUME"])?;
    Ok(change(move |account| {
        account.resume_materialized_view(&name)
    }))
}

pub fn alter_pipe(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = existing(&account.pipes, "Pipe", tokens)?;
    // No file is ever missed here, so a refresh finds none.
    if tokens.one_of(&["SET PIPE_EXECUTION_PAUSED", "REFRESH"])? == "REFRESH" {
        return Ok(change(|account| account));
    }
    let pauses = switch(tokens)?;
    Ok(change(move |account| {
        match (account.pipes.named(&name).execution_state.as_str(), pauses) {
            ("RUNNING", true) => account.stop_pipe(&name, "PAUSED"),
            ("PAUSED", false) => account.repair_pipe(&name),
            _ => account,
        }
    }))
}

pub fn replace_stream(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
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
