//! The cells of one row, as places in the text that holds them.

use std::ops::Range;

use serde::de;

/// The longest that Frostwatch reads is a definition, and Snowflake keeps a statement to about 1 MB.
pub(super) const LONGEST_CELL: usize = 16 << 20;

pub(super) enum CellText {
    Null,
    Body(Range<usize>),
    Unescaped(Range<usize>),
}

/// The cells of the current row.
pub(super) struct Cells<'a> {
    pub(super) body: &'a str,
    pub(super) places: Vec<CellText>,
    /// The cells that had escapes, one after another.
    pub(super) unescaped: String,
    pub(super) oversized: bool,
}

impl Cells<'_> {
    pub fn get(&self, index: usize) -> Option<&str> {
        match self.places.get(index)? {
            CellText::Null => None,
            CellText::Body(range) => self.body.get(range.clone()),
            CellText::Unescaped(range) => self.unescaped.get(range.clone()),
        }
    }

    pub(super) fn admit<E: de::Error>(&mut self, cell: &[u8]) -> Result<(), E> {
        if cell.len() > LONGEST_CELL {
            self.oversized = true;
            return Err(E::custom("oversized cell"));
        }
        Ok(())
    }
}
