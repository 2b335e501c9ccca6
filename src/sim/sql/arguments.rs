//! The named arguments of a table function.

use super::value::Value;
use super::{SqlError, lookup};
use crate::ROW_LIMIT;
use crate::name::Name;
use crate::time::{DAY, Ms};

const DEFAULT_RESULT_LIMIT: usize = 100;

/// Those that the function does not take out are unknown to it.
pub struct Arguments(pub Vec<(String, Value<'static>)>);

impl Arguments {
    pub fn text(&mut self, name: &str) -> Result<Option<String>, SqlError> {
        self.take(name, |value| {
            if let Value::Text(text) = value {
                Some(text.into_owned())
            } else {
                None
            }
        })
    }

    /// A string that holds a name in SQL's spelling.
    pub fn name(&mut self, name: &str) -> Result<Option<Name>, SqlError> {
        self.text(name)?
            .as_deref()
            .map(lookup::parse_name)
            .transpose()
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, SqlError> {
        Ok(self
            .take(name, |value| {
                if let Value::Bool(flag) = value {
                    Some(flag)
                } else {
                    None
                }
            })?
            .unwrap_or(false))
    }

    pub fn time(&mut self, name: &str) -> Result<Option<Ms>, SqlError> {
        self.take(name, |value| {
            if let Value::Time(time) = value {
                Some(time)
            } else {
                None
            }
        })
    }

    /// The start of a range, which may lie at most `window` before `now`.
    pub fn start(&mut self, name: &str, now: Ms, window: Ms) -> Result<Option<Ms>, SqlError> {
        let start = self.time(name)?;
        if start.is_some_and(|start| start < now - window) {
            let days = window / DAY;
            return Err(SqlError::new(
                "090404",
                "22023",
                format_args!("Cannot retrieve data from more than {days} days ago."),
            ));
        }
        Ok(start)
    }

    pub fn result_limit(&mut self) -> Result<usize, SqlError> {
        let limit = self.take("RESULT_LIMIT", |value| match value {
            Value::Int(limit) => usize::try_from(limit)
                .ok()
                .filter(|limit| (1..=ROW_LIMIT).contains(limit)),
            _ => None,
        });
        Ok(limit?.unwrap_or(DEFAULT_RESULT_LIMIT))
    }

    fn take<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(Value<'static>) -> Option<T>,
    ) -> Result<Option<T>, SqlError> {
        let Some(index) = self.0.iter().position(|(argument, _)| argument == name) else {
            return Ok(None);
        };
        let invalid = || SqlError::unknown(format_args!("invalid value for argument {name}"));
        read(self.0.remove(index).1).map(Some).ok_or_else(invalid)
    }
}
