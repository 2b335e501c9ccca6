//! A pasted GRANT on one object. Any privilege for the monitor's role shows it the object, and other roles need none.

use super::action::{Action, change};
use crate::Account;
use crate::ROLE;
use crate::sql::SqlError;
use crate::sql::tokens::Tokens;

pub fn grant(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let is_import = tokens.take_words("IMPORTED PRIVILEGES");
    if !is_import {
        tokens.one_of(&[
            "OWNERSHIP",
            "USAGE",
            "MONITOR",
            "OPERATE",
            "REFERENCES",
            "SELECT",
            "INSERT",
            "UPDATE",
            "DELETE",
        ])?;
    }
    tokens.one_of(&["ON"])?;
    let noun = tokens.one_of(&[
        "DATABASE",
        "SCHEMA",
        "DYNAMIC TABLE",
        "TABLE",
        "VIEW",
        "STREAM",
        "TASK",
        "PIPE",
    ])?;
    let name = tokens.name(match noun {
        "DATABASE" => 1,
        "SCHEMA" => 2,
        _ => 3,
    })?;
    let database = account.databases.get(name.database());
    let exists = match noun {
        "DATABASE" => true,
        "SCHEMA" => database.is_some_and(|database| database.schemas.contains_key(name.schema())),
        "DYNAMIC TABLE" => account.dynamic_tables.find(&name).is_some(),
        "STREAM" => account.streams.find(&name).is_some(),
        "TASK" => account.tasks.find(&name).is_some(),
        "PIPE" => account.pipes.find(&name).is_some(),
        _ => account.tables.find(&name).is_some(),
    };
    let is_shared = database
        .filter(|_| exists)
        .ok_or_else(|| SqlError::missing("Object", &name))?
        .imported;
    if is_shared != is_import || is_import && noun != "DATABASE" {
        return Err(SqlError::unknown(
            "a shared database takes GRANT IMPORTED PRIVILEGES ON DATABASE alone, and no other does.",
        ));
    }
    tokens.one_of(&["TO ROLE"])?;
    let is_monitor = tokens.identifier()? == ROLE;
    tokens.take_words("COPY CURRENT GRANTS");
    Ok(change(move |account| match is_monitor {
        true => account.grant(&name.to_string()),
        false => account,
    }))
}
