//! When what is learned of tables is written to disk. The file is too large to write after each poll.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::faults::Finding;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, ObjectId};
use frostwatch_core::signals::Signal;

/// A crash loses at most this much learning.
const REGULARLY: Span = Span::HOUR;
/// Writes for new findings are this far apart for each table, which makes an hour for 100,000.
const PAUSE_A_TABLE: Span = Span(36);

#[derive(Default)]
pub struct TableSaves {
    /// When the tables that were last written had been read.
    read_at: Option<Time>,
    was_backfilled: bool,
    findings: Vec<(ObjectId, Signal)>,
}

impl TableSaves {
    /// Gives whether to write them now. A finding is only sure to outlive a crash once its grounds are on disk.
    pub fn take_turn(&mut self, tables: &Tables, findings: &[Finding]) -> bool {
        let Some(read_at) = tables.read_at.filter(|at| Some(*at) != self.read_at) else {
            return false;
        };
        let of_tables = findings
            .iter()
            .filter(|finding| finding.id.kind == Kind::TABLE);
        let findings: Vec<_> = of_tables
            .map(|finding| (finding.id.clone(), finding.signal))
            .collect();
        let pause = match findings == self.findings {
            true => REGULARLY,
            false => REGULARLY.min(PAUSE_A_TABLE * tables.listed.len() as i64),
        };
        let is_due = tables.is_backfilled != self.was_backfilled
            || self
                .read_at
                .is_none_or(|saved| !(Span::ZERO..pause).contains(&(read_at - saved)));
        if is_due {
            *self = Self {
                read_at: Some(read_at),
                was_backfilled: tables.is_backfilled,
                findings,
            };
        }
        is_due
    }
}
