//! One file for each check, named as the check is.

mod merge_deduplicates;
mod merge_filters_before_image;
mod merge_guards_order;
mod merge_on_stable_key;
mod stream_read_in_transaction;
mod stream_type_fits;

use sqlparser::ast::Statement;

use super::path::Effect;
use super::plan::Plan;
use super::write::Write;
use super::{Lookups, Review, StreamUse, Verdict, unknown};
use crate::base::ObjectName;
use crate::sql::step::Action;
use crate::sql::stream_mode::StreamMode;

pub struct Consumer<'a> {
    pub task: &'a ObjectName,
    pub plan: &'a Plan,
    pub writes: Vec<Write<'a>>,
    pub streams: Vec<ObjectName>,
    pub lookups: &'a Lookups<'a>,
}

impl Consumer<'_> {
    pub fn review(&self) -> Review {
        let streams = self.streams.iter().map(|stream| {
            let consumes = self
                .plan
                .steps
                .iter()
                .any(|step| step.consumes() && step.reads.contains(stream));
            StreamUse {
                stream: stream.clone(),
                consumed: (consumes || self.plan.gap.is_none()).then_some(consumes),
                type_fits: stream_type_fits::check(self, stream),
            }
        });
        Review {
            merge_on_stable_key: self.each_write(|write| merge_on_stable_key::check(self, write)),
            merge_deduplicates: self.each_write(merge_deduplicates::check),
            merge_guards_order: self.each_write(merge_guards_order::check),
            merge_filters_before_image: self
                .each_write(|write| merge_filters_before_image::check(self, write)),
            stream_read_in_transaction: stream_read_in_transaction::check(self),
            streams: streams.collect(),
        }
    }

    /// A fault in what can be read stands, whatever the rest hides.
    fn each_write(&self, check: impl Fn(&Write<'_>) -> Verdict) -> Verdict {
        let followed = self.writes.iter().filter(|write| write.paths.is_some());
        worst(
            followed
                .map(|write| check(write).at(write.step))
                .chain([self.blind_spot()]),
        )
    }

    /// Unknown if some of what the task does with its streams cannot be seen.
    fn blind_spot(&self) -> Verdict {
        let merges = self
            .plan
            .steps
            .iter()
            .any(|step| matches!(step.statement(), Some(Statement::Merge(_))));
        if let Some(gap) = &self.plan.gap {
            unknown(gap)
        } else if let Some(stream) = self
            .streams
            .iter()
            .find(|stream| (self.lookups.stream_mode)(stream).is_none())
        {
            unknown(format!(
                "It waits for {stream}, which is missing or hidden from this role"
            ))
        } else if self
            .streams
            .iter()
            .any(|stream| (self.lookups.stream_mode)(stream) == Some(StreamMode::Unknown))
        {
            unknown("Its stream has a mode that Frostwatch does not know")
        } else if self.writes.iter().any(|write| write.paths.is_none()) {
            unknown("A query on its stream is too intricate to follow")
        } else if merges && self.writes.is_empty() {
            unknown(
                "Its MERGE names no stream, though it may read one through a hidden view or a cursor",
            )
        } else {
            Verdict::Pass
        }
    }

    /// Whether another statement removes or reverses the old versions of the rows that `insert` adds.
    fn replaces_rows(&self, insert: &Write<'_>) -> bool {
        let removes = |write: &Write<'_>| {
            write
                .paths()
                .iter()
                .flat_map(|path| &path.clauses)
                .any(|clause| clause.effect != Effect::Insert)
        };
        self.writes.iter().any(|other| {
            other.step.writes == insert.step.writes && (removes(other) || other.reverses_deletes())
        })
    }

    /// Whether SQL that cannot be read runs later, and so might treat the table of `insert` as a staging table.
    fn is_followed_by_gap(&self, insert: &Write<'_>) -> bool {
        let mut later = self
            .plan
            .steps
            .iter()
            .skip_while(|step| !std::ptr::eq(*step, insert.step));
        later.any(|step| matches!(step.action, Action::Call(_) | Action::Unreadable))
    }
}

/// The first failure, or else the first unknown.
fn worst(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Fail { .. } => 0,
        Verdict::Unknown { .. } => 1,
        Verdict::Pass => 2,
    };
    verdicts
        .into_iter()
        .min_by_key(rank)
        .unwrap_or(Verdict::Pass)
}

fn target<'a>(write: &'a Write<'_>) -> &'a ObjectName {
    write.step.writes.first().unwrap_or(&write.step.home)
}
