//! A program, without all that cannot build or run a text.

use std::ops::Range;

pub enum Code {
    Text(String),
    Variable(String),
    Concat(Vec<Code>),
    List(Vec<Code>),
    Record(Vec<(String, Code)>),
    /// `of.key` or `of[key]`.
    Item {
        of: Box<Code>,
        key: Box<Code>,
    },
    Assign {
        name: String,
        value: Box<Code>,
    },
    Call(Box<Call>),
    Function(Box<Function>),
    Return(Box<Code>),
    /// One of the arms runs, and gives the value.
    Choice(Vec<Code>),
    /// With no `variable`, nothing is known of the rounds.
    Loop {
        variable: Option<String>,
        over: Box<Code>,
        body: Box<Code>,
    },
    Handler(Box<Code>),
    /// Runs in order, and has the value of the last.
    Sequence(Vec<Code>),
    /// Runs in order, and its value is not known.
    Other(Vec<Code>),
    /// A syntax error, or nesting too deep to follow.
    Unreadable,
}

pub struct Call {
    pub receiver: Option<Code>,
    pub name: String,
    /// Each with its keyword, if it has one.
    pub arguments: Vec<(Option<String>, Code)>,
    pub lines: Range<usize>,
}

pub struct Function {
    pub name: Option<String>,
    pub parameters: Vec<String>,
    pub body: Code,
}

impl Code {
    pub const UNKNOWN: Self = Self::Other(Vec::new());

    pub fn assign(name: &str, value: Self) -> Self {
        Self::Assign {
            name: name.to_owned(),
            value: Box::new(value),
        }
    }

    pub fn append(name: &str, value: Self) -> Self {
        Self::assign(
            name,
            Self::Concat(vec![Self::Variable(name.to_owned()), value]),
        )
    }

    pub fn item(of: Self, key: Self) -> Self {
        Self::Item {
            of: Box::new(of),
            key: Box::new(key),
        }
    }

    pub fn repeat(variable: Option<&str>, over: Self, body: Self) -> Self {
        Self::Loop {
            variable: variable.map(str::to_owned),
            over: Box::new(over),
            body: Box::new(body),
        }
    }
}
