//! Scripts that a person pastes, such as Frostwatch's fixes. The SQL API never runs these.

mod action;
mod compute;
mod grant;
mod tables;
mod tasks;

use sqlparser::tokenizer::Token;

use self::action::Action;
use super::error::SqlError;
use super::syntax::Select;
use super::tokens::Tokens;
use super::{Work, parse, select};
use crate::Account;

/// Reads the rest of a statement, after its first words.
type Reader = fn(&Account, &mut Tokens) -> Result<Action, SqlError>;

/// Where the first words of one start those of another, the longer comes first.
const STATEMENTS: &[(&str, Reader)] = &[
    ("ALTER TASK GRAPH", tasks::alter_graph),
    ("ALTER TASK", tasks::alter_task),
    ("EXECUTE TASK", tasks::execute),
    ("ALTER ALERT", tasks::alter_alert),
    ("ALTER DYNAMIC TABLE", tables::alter_dynamic_table),
    ("ALTER ICEBERG TABLE", tables::alter_iceberg_table),
    ("ALTER MATERIALIZED VIEW", tables::alter_materialized_view),
    ("ALTER TABLE", tables::alter_table),
    ("ALTER PIPE", tables::alter_pipe),
    ("CREATE OR REPLACE STREAM", tables::replace_stream),
    ("ALTER WAREHOUSE", compute::alter_warehouse),
    ("ALTER RESOURCE MONITOR", compute::alter_resource_monitor),
    ("GRANT", grant::grant),
    ("SELECT SYSTEM$CANCEL_QUERY", tasks::cancel_query),
    ("SELECT", |_, tokens| {
        Ok(query(vec![parse::select(tokens, 0)?]))
    }),
];

/// For a person who has sent something else.
pub fn known_by_hand() -> Vec<&'static str> {
    STATEMENTS.iter().map(|(words, _)| *words).collect()
}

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
    match STATEMENTS
        .iter()
        .find(|(words, _)| tokens.take_words(words))
    {
        Some((_, read)) => read(account, tokens),
        None => Err(tokens.unexpected()),
    }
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
