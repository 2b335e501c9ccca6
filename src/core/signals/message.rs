//! Text for people, with its times and Snowflake's errors kept apart until it is shown.
//!
//! A message is stored, and can be read weeks later. So it gives times and never ages, and who may see an error's
//! data is decided for each reader.

use serde::{Deserialize, Serialize};

use crate::base::Time;
use crate::model::{Disclosure, SnowflakeError};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Piece {
    Words(String),
    Time(Time),
    Error(SnowflakeError),
}

/// Joins words, times, errors and other messages: `message!["It failed at ", time]`.
macro_rules! message {
    ($($piece:expr),* $(,)?) => {
        $crate::signals::Message::default()$(.and($piece))*
    };
}

pub(crate) use message;

impl Message {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(mut self, more: impl Into<Self>) -> Self {
        for piece in more.into().0 {
            match (self.0.last_mut(), piece) {
                (Some(Piece::Words(words)), Piece::Words(more)) => words.push_str(&more),
                (_, piece) => self.0.push(piece),
            }
        }
        self
    }

    /// Adds a sentence, after a full stop if the text so far lacks one.
    pub fn add_sentence(&mut self, sentence: impl Into<Self>) {
        let sentence = sentence.into();
        if sentence.is_empty() {
            return;
        }
        *self = match self.0.is_empty() {
            true => sentence,
            false => std::mem::take(self).ended().and(" ").and(sentence),
        };
    }

    /// With a full stop at its end.
    pub fn ended(self) -> Self {
        match self.0.last() {
            Some(Piece::Words(words)) if words.ends_with(['.', '!', '?']) => self,
            _ => self.and("."),
        }
    }

    pub fn quotes(&self, error: &SnowflakeError) -> bool {
        self.0
            .iter()
            .any(|piece| matches!(piece, Piece::Error(quoted) if quoted == error))
    }

    pub fn shown(&self, disclosure: Disclosure) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            match piece {
                // An error can end in a full stop of its own.
                Piece::Words(words) if text.ends_with('.') => {
                    text.push_str(words.strip_prefix('.').unwrap_or(words));
                }
                Piece::Words(words) => text.push_str(words),
                Piece::Time(time) => text.push_str(&time.to_string()),
                Piece::Error(error) => text.push_str(&error.shown(disclosure)),
            }
        }
        text
    }
}

impl From<String> for Message {
    fn from(words: String) -> Self {
        Self(Vec::from_iter(
            (!words.is_empty()).then_some(Piece::Words(words)),
        ))
    }
}

impl From<&str> for Message {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl From<Time> for Message {
    fn from(time: Time) -> Self {
        Self(vec![Piece::Time(time)])
    }
}

impl From<SnowflakeError> for Message {
    fn from(error: SnowflakeError) -> Self {
        Self(vec![Piece::Error(error)])
    }
}

impl<T: Into<Self>> From<Option<T>> for Message {
    fn from(part: Option<T>) -> Self {
        part.map(Into::into).unwrap_or_default()
    }
}
