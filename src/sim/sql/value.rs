//! Cells, their types, and the columns that make them from the model.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::Account;
use crate::time::Ms;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Text,
    Fixed,
    Boolean,
    Ltz,
    Ntz,
    Tz,
    Date,
    Object,
    Array,
}

impl Type {
    pub fn name(self) -> &'static str {
        [
            "text",
            "fixed",
            "boolean",
            "timestamp_ltz",
            "timestamp_ntz",
            "timestamp_tz",
            "date",
            "object",
            "array",
        ][self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(Cow<'a, str>),
    Int(i64),
    Bool(bool),
    Time(Ms),
    /// With its offset in minutes.
    ZonedTime(Ms, i32),
    /// Days since the epoch.
    Date(i64),
}

/// Its name, its type, and how to read it from a row.
pub type Column<Row> = (
    &'static str,
    Type,
    for<'a> fn(&'a Account, &'a Row) -> Value<'a>,
);

impl Value<'_> {
    pub fn time(time: Option<Ms>) -> Self {
        time.map_or(Self::Null, Self::Time)
    }

    /// Snowflake pretty-prints semi-structured cells.
    pub fn json(value: &serde_json::Value) -> Self {
        format!("{value:#}").into()
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Text(text) => text.into_owned().into(),
            Self::Int(number) => Value::Int(number),
            Self::Bool(truth) => Value::Bool(truth),
            Self::Time(time) => Value::Time(time),
            Self::ZonedTime(time, offset) => Value::ZonedTime(time, offset),
            Self::Date(days) => Value::Date(days),
        }
    }

    /// None when either is null, or the two are of different types.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Self::Text(left), Value::Text(right)) => Some(left.cmp(right)),
            (Self::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
            (Self::Int(left), Value::Int(right))
            | (Self::Date(left), Value::Date(right))
            | (
                Self::Time(left) | Self::ZonedTime(left, _),
                Value::Time(right) | Value::ZonedTime(right, _),
            ) => Some(left.cmp(right)),
            _ => None,
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
