//! What a kind tells the lineage of one of its objects.

use super::kind::Kind;
use crate::base::{ObjectName, Span};
use crate::sql::Input;

/// An object by kind and name. `Kind::TABLE` stands for whatever SQL means by the name.
pub type End<'a> = (Kind, &'a ObjectName);

#[derive(Clone, Copy, Hash)]
pub enum Dependency<'a> {
    /// Data flows from the first to the second.
    Feeds(End<'a>, End<'a>),
    /// The same behind `DYNAMIC_TABLE_REFRESH_BOUNDARY()`, which does not tie refreshes together.
    FeedsAcrossBoundary(End<'a>, End<'a>),
    /// The second runs after the first, in one graph of tasks.
    Precedes(End<'a>, End<'a>),
    /// It is refreshed often enough to be at most this far behind.
    RefreshesWithin(End<'a>, Span),
    /// It is refreshed only when a reader is.
    RefreshesOnDemand(End<'a>),
}

impl<'a> Dependency<'a> {
    pub fn reads(reader: End<'a>, table: &'a ObjectName) -> Self {
        Self::Feeds((Kind::TABLE, table), reader)
    }

    pub fn writes(writer: End<'a>, table: &'a ObjectName) -> Self {
        Self::Feeds(writer, (Kind::TABLE, table))
    }

    pub fn queries(reader: End<'a>, input: &'a Input) -> Self {
        match input.inside_boundary {
            true => Self::FeedsAcrossBoundary((Kind::TABLE, &input.name), reader),
            false => Self::reads(reader, &input.name),
        }
    }
}
