//! A statement's failure, with Snowflake's codes.

use std::fmt::Display;

use crate::Offence;

#[derive(Clone, Debug)]
pub struct SqlError {
    pub code: String,
    pub sql_state: &'static str,
    pub message: String,
    pub(super) offence: Option<Offence>,
}

impl SqlError {
    pub fn new(code: &str, sql_state: &'static str, message: impl Display) -> Self {
        Self {
            code: code.to_owned(),
            sql_state,
            message: message.to_string(),
            offence: None,
        }
    }

    pub(super) fn compilation(code: &str, sql_state: &'static str, detail: impl Display) -> Self {
        Self::new(
            code,
            sql_state,
            format_args!("SQL compilation error:\n{detail}"),
        )
    }

    pub(super) fn unknown(detail: impl Display) -> Self {
        Self::compilation("001003", "42000", detail).offending(Offence::UnknownSql)
    }

    pub(super) fn invalid_identifier(name: &str) -> Self {
        Self::compilation(
            "000904",
            "42000",
            format_args!("invalid identifier '{name}'"),
        )
        .offending(Offence::UnknownSql)
    }

    pub(super) fn missing(noun: &str, name: impl Display) -> Self {
        Self::compilation(
            "002003",
            "02000",
            format_args!("{noun} '{name}' does not exist or not authorized."),
        )
    }

    pub(super) fn missing_scope() -> Self {
        Self::compilation(
            "002043",
            "02000",
            "Object does not exist, or operation cannot be performed.",
        )
    }

    pub(super) fn insufficient_privileges() -> Self {
        Self::new(
            "003001",
            "42501",
            "SQL access control error:\nInsufficient privileges to operate on account",
        )
    }

    pub fn cancelled() -> Self {
        Self::new("000604", "57014", "SQL execution canceled")
    }

    pub(super) fn no_warehouse() -> Self {
        // Drivers get 000606 for this, and the SQL API its own code.
        Self::new(
            "391920",
            "57P03",
            "Unable to run the command. You must specify the warehouse to use.",
        )
    }

    pub(super) fn offending(self, offence: Offence) -> Self {
        Self {
            offence: Some(offence),
            ..self
        }
    }
}
