//! What reads of history were made for, and what they found.

use crate::base::{Span, keywords};

keywords! {
    pub enum Sign {
        /// The effect of a failing task or dynamic table has come again.
        Recovery = "recovery",
        MissingEffect = "missing_effect",
        EventTable = "event_table",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub reads: u64,
    /// Reads that did not find what the sign had suggested.
    pub empty_reads: u64,
    /// Tasks and dynamic tables that were found to have begun failing.
    pub failures: u64,
    /// The sum of the times from the end of each one's first failed run to the read.
    pub delay: Span,
}
