//! What the readers of pasted statements share.

use std::ops::RangeInclusive;

use sqlparser::tokenizer::Token;

use crate::Account;
use crate::model::Catalog;
use crate::model::described::Subject;
use crate::sql::SqlError;
use crate::sql::tokens::Tokens;

/// A statement that has been read and checked. It gives what to print.
pub type Action = Box<dyn FnOnce(&mut Account) -> Result<String, SqlError>>;

pub fn change(apply: impl FnOnce(&mut Account) -> &mut Account + 'static) -> Action {
    Box::new(|account| {
        apply(account);
        Ok("Statement executed successfully.\n".to_owned())
    })
}

/// Reads a name, and gives it in SQL's spelling.
pub fn existing<T>(
    catalog: &Catalog<T>,
    noun: &str,
    tokens: &mut Tokens,
) -> Result<String, SqlError> {
    let name = tokens.name(3)?;
    match catalog.find(&name) {
        Some(_) => Ok(name.to_string()),
        None => Err(SqlError::missing(noun, name)),
    }
}

pub fn setting(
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

/// As `existing`, for a kind that is only its row in SHOW.
pub fn described(
    account: &Account,
    subject: &Subject,
    noun: &str,
    tokens: &mut Tokens,
) -> Result<String, SqlError> {
    match account.described.get(subject.name) {
        Some(catalog) => existing(catalog, noun, tokens),
        None => Err(SqlError::missing(noun, tokens.name(3)?)),
    }
}

/// Reads `= TRUE` or `= FALSE`.
pub fn switch(tokens: &mut Tokens) -> Result<bool, SqlError> {
    tokens.expect(&Token::Eq)?;
    Ok(tokens.one_of(&["TRUE", "FALSE"])? == "TRUE")
}
