//! Judges how a task consumes its streams.
//!
//! `plan` lists the statements that run, `flow` follows a stream's rows through each query, and `path` says what
//! a statement does with them. A check then asks `logic` whether a row of some kind can reach some clause.

mod checks;
mod fix;
mod flow;
mod logic;
mod path;
mod plan;
mod scope;
mod term;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

use crate::base::ObjectName;
use crate::sql::definition::Routine;
use crate::sql::step::{Place, Step};
use crate::sql::stream_mode::StreamMode;

/// What the review needs to know about the rest of the account.
pub struct Lookups<'a> {
    /// Nothing for a name that is no stream.
    pub stream_mode: &'a dyn Fn(&ObjectName) -> Option<StreamMode>,
    /// Nothing for a procedure that is hidden, or in a language that is not read.
    pub routine: &'a dyn Fn(&ObjectName) -> Option<Routine>,
    /// The CREATE statements of the views that lead to a stream.
    pub view_texts: &'a BTreeMap<ObjectName, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Pass,
    /// `fix` is corrected SQL or the next step. What only its author knows is a quoted `"<placeholder>"`.
    Fail {
        message: String,
        fix: String,
        /// Of the statement at fault, if one is.
        place: Option<Place>,
    },
    Unknown {
        message: String,
    },
}

impl Verdict {
    fn at(mut self, step: &Step) -> Self {
        if let Self::Fail { place, .. } = &mut self {
            *place = Some(step.place.clone());
        }
        self
    }
}

pub fn fail(message: impl Into<String>, fix: impl Into<String>) -> Verdict {
    Verdict::Fail {
        message: message.into(),
        fix: fix.into(),
        place: None,
    }
}

pub fn unknown(message: impl Into<String>) -> Verdict {
    Verdict::Unknown {
        message: message.into(),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub merge_on_stable_key: Verdict,
    pub merge_deduplicates: Verdict,
    pub merge_guards_order: Verdict,
    pub merge_filters_before_image: Verdict,
    pub stream_read_in_transaction: Verdict,
    /// The streams that the task reads or waits for.
    pub streams: Vec<StreamUse>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StreamUse {
    pub stream: ObjectName,
    /// Whether the task advances it. Nothing when only SQL that cannot be read might.
    pub consumed: Option<bool>,
    /// `stream_type_fits`, for this consumer.
    pub type_fits: Verdict,
}

/// Nothing for a task that neither reads a stream nor waits for one.
pub fn review(
    task: &ObjectName,
    body: &str,
    waits_for: &[ObjectName],
    lookups: &Lookups<'_>,
) -> Option<Review> {
    let plan = plan::Plan::new(task, body, lookups);
    let read = plan
        .steps
        .iter()
        .flat_map(|step| &step.reads)
        .filter(|name| (lookups.stream_mode)(name).is_some());
    let mut streams: Vec<_> = read.chain(waits_for).cloned().collect();
    streams.sort();
    streams.dedup();
    if streams.is_empty() {
        return None;
    }
    let writes = write::trace(&plan.steps, lookups);
    Some(
        checks::Consumer {
            task,
            plan: &plan,
            writes,
            streams,
            lookups,
        }
        .review(),
    )
}
