//! Snowflake's errors: what one means, and how much of it can be shown.
//!
//! An error can quote a row, so whoever writes a row can choose part of its text. An error is therefore recognised by
//! its code and by how it starts, and never by words that stand anywhere else in it.

mod known;
mod meaning;
mod pattern;
mod reading;
#[cfg(test)]
mod tests;

pub use meaning::{Named, NeededGrant, RunError};

/// How much of an error's text a reader may see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Disclosure {
    /// Only the parts that cannot hold data.
    #[default]
    Masked,
    Whole,
}

impl Disclosure {
    pub fn whole_if(condition: bool) -> Self {
        if condition { Self::Whole } else { Self::Masked }
    }

    /// The text of an error, as this reader may see it.
    pub fn show(self, code: Option<&str>, text: &str) -> String {
        match self {
            Self::Masked => reading::read(code, text).masked,
            Self::Whole => text.to_owned(),
        }
    }
}

/// An error as Snowflake gave it. Its text can hold data, so show it only through [`Self::shown`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct SnowflakeError {
    pub code: Option<String>,
    pub text: String,
}

impl SnowflakeError {
    pub fn new(code: Option<&str>, text: &str) -> Self {
        Self {
            code: code.map(str::to_owned),
            text: text.to_owned(),
        }
    }

    pub fn meaning(&self) -> RunError {
        RunError::of(self.code.as_deref(), &self.text)
    }

    /// Its code is then the same whatever the procedure raised.
    pub fn is_of_a_procedure(&self) -> bool {
        let code = self.code.as_deref().unwrap_or_default();
        known::PROCEDURE_CODES.contains(&code)
    }

    pub fn shown(&self, disclosure: Disclosure) -> String {
        disclosure.show(self.code.as_deref(), &self.text)
    }

    /// What to do about it, in a sentence, where that is the same for every object.
    pub fn remedy(&self) -> Option<&'static str> {
        reading::read(self.code.as_deref(), &self.text).remedy
    }
}
