//! A task as the checks see it.

use sqlparser::ast::Statement;

use crate::consumer::lookups::Lookups;
use crate::consumer::path::Effect;
use crate::consumer::plan::Plan;
use crate::consumer::verdict::{Verdict, unknown, worst};
use crate::consumer::write::Write;
use crate::step::{Action, Step};
use crate::stream_mode::StreamMode;
use frostwatch_base::ObjectName;

pub struct Consumer<'a> {
    pub task: &'a ObjectName,
    pub plan: &'a Plan,
    pub writes: Vec<Write<'a>>,
    pub streams: Vec<ObjectName>,
    pub lookups: &'a Lookups<'a>,
}

impl Consumer<'_> {
    /// A fault in what can be read stands, whatever the rest hides.
    pub fn each_write(&self, check: impl Fn(&Write<'_>) -> Verdict) -> Verdict {
        let followed = self.writes.iter().filter(|write| write.paths.is_ok());
        worst(
            followed
                .map(|write| check(write).at(write.step))
                .chain([self.blind_spot()]),
        )
    }

    /// Unknown if some of what the task does with its streams cannot be seen.
    pub fn blind_spot(&self) -> Verdict {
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
        } else if let Some(why) = self
            .writes
            .iter()
            .find_map(|write| write.paths.as_ref().err())
        {
            unknown(why)
        } else if merges && self.writes.is_empty() {
            unknown(
                "Its MERGE names no stream, though it may read one through a hidden view or a cursor",
            )
        } else {
            Verdict::Pass
        }
    }

    /// Whether another statement removes or reverses the old versions of the rows that `insert` adds.
    pub fn replaces_rows(&self, insert: &Write<'_>) -> bool {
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

    /// Whether a statement whose rows are not followed also changes the table of `write`.
    pub fn shares_target(&self, write: &Write<'_>) -> bool {
        let is_followed = |step: &Step| {
            self.writes
                .iter()
                .any(|write| std::ptr::eq(write.step, step) && write.paths.is_ok())
        };
        self.plan.steps.iter().any(|step| {
            step.statement().is_some() && step.writes == write.step.writes && !is_followed(step)
        })
    }

    /// Whether SQL that cannot be read runs later, and so might treat the table of `insert` as a staging table.
    pub fn is_followed_by_gap(&self, insert: &Write<'_>) -> bool {
        let mut later = self
            .plan
            .steps
            .iter()
            .skip_while(|step| !std::ptr::eq(*step, insert.step));
        later.any(|step| matches!(step.action, Action::Call(_) | Action::Unreadable))
    }
}

pub fn target<'a>(write: &'a Write<'_>) -> &'a ObjectName {
    write.step.writes.first().unwrap_or(&write.step.home)
}
