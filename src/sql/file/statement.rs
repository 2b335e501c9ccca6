//! What a statement of a file does.

use std::ops::Range;

use crate::{Input, Routine};
use frostwatch_base::ObjectName;

#[derive(Debug, Default)]
pub struct Statement {
    /// Counted from 0.
    pub lines: Range<usize>,
    pub ddl: Vec<Ddl>,
    /// Why it cannot be read, or not all of it.
    pub problem: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub struct Ddl {
    pub verb: Verb,
    pub noun: Noun,
    /// A schema's or a database's has empty parts.
    pub name: ObjectName,
    pub properties: Vec<Property>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Create(Mode),
    Alter,
    Drop,
}

/// What a CREATE does to an object that exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plain,
    IfNotExists,
    OrReplace,
    OrAlter,
    /// As `OrAlter`, in any order among its like.
    Define,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Noun {
    Task,
    TaskGraph,
    Stream,
    DynamicTable,
    Pipe,
    Procedure,
    View,
    Table,
    Schema,
    Database,
}

#[derive(Debug, PartialEq)]
pub enum Property {
    /// `KEY = value`, with the key in upper case. UNSET has no value.
    Setting(String, Option<String>),
    Suspended(bool),
    /// The task and all that run after it.
    GraphResumed,
    /// Of a task graph object, which gives them its schedule and its state.
    Roots(Vec<ObjectName>),
    AddAfter(Vec<ObjectName>),
    RemoveAfter(Vec<ObjectName>),
    Finalizes(Option<ObjectName>),
    Condition(Option<String>),
    /// A task's, and the line of the file that it starts on.
    Body {
        sql: String,
        line: usize,
    },
    /// Nothing for code in a language that is not read.
    Code {
        routine: Option<Routine>,
        line: usize,
    },
    /// The whole CREATE statement of a view or a dynamic table, and what it reads if that is known.
    Query {
        text: String,
        inputs: Option<Vec<Input>>,
    },
    /// What a stream is on, and the type of that as SHOW STREAMS gives it.
    Source {
        name: ObjectName,
        source_type: &'static str,
    },
    /// A dbt hook refreshes the dynamic table at each run.
    RefreshedByHook,
    /// The table that a pipe loads.
    Target(ObjectName),
    CloneOf(ObjectName),
    /// All that it has.
    Columns(Vec<String>),
    AddColumns(Vec<String>),
    DropColumns(Vec<String>),
    RenameColumn {
        from: String,
        to: String,
    },
    RenameTo(ObjectName),
    SwapWith(ObjectName),
}
