//! What a program does that matters to its SQL.

use std::ops::Range;

use crate::texts::Texts;

pub enum Event {
    Run {
        sql: Texts,
        lines: Range<usize>,
    },
    /// By Snowpark, whose SQL is not known.
    Read(Texts),
    Write {
        table: Texts,
        is_temporary: bool,
    },
    /// Something that may run any SQL.
    Opaque,
    /// Opens the first arm of a choice.
    Choice,
    NextArm,
    /// Opens what only runs after an error.
    Handler,
    End,
}
