//! Pure functions from a snapshot and the user's thresholds to findings.

mod account;
mod blindness;
mod catalogue;
mod causes;
mod channels;
mod doubts;
mod dynamic_tables;
mod finding;
mod flood;
mod freshness;
mod pipes;
mod sole_feeder;
mod streams;
mod task_timing;
mod tasks;
#[cfg(test)]
mod tests;
mod tracker;
mod words;

pub use account::{HeldBack, Vitals};
pub use catalogue::Signal;
pub use doubts::{Doubts, doubts};
pub use finding::{Finding, Severity};
pub use freshness::would_be_stale;
pub use tracker::{Pace, Tracker};
pub use words::counted;

use crate::model::{
    Expect, FreshnessCheck, Lineage, Listing, Object, Policy, Settings, Snapshot, Time,
};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
    pub policy: &'a Policy,
    pub checks: &'a [FreshnessCheck],
    pub vitals: Vitals<'a>,
}

/// The findings of a single poll, with no hold times.
pub fn findings(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = finding::merge(rows(context));
    causes::attribute(&mut findings, context);
    causes::escalate(&mut findings);
    findings
}

/// Every signal that holds, so possibly several for one object.
pub fn rows(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let mut rows = account::judge(context);
    judge_each(&mut rows, context, &snapshot.streams, streams::judge);
    judge_each(&mut rows, context, &snapshot.tasks, tasks::judge);
    judge_each(
        &mut rows,
        context,
        &snapshot.dynamic_tables,
        dynamic_tables::judge,
    );
    judge_each(&mut rows, context, &snapshot.pipes, pipes::judge);
    judge_each(&mut rows, context, &snapshot.channels, channels::judge);
    rows.extend(freshness::judge(context));
    rows
}

fn judge_each<T: Object>(
    rows: &mut Vec<Finding>,
    context: &Context<'_>,
    listing: &Listing<T>,
    judge: impl Fn(&Context<'_>, &T, &Settings) -> Vec<Finding>,
) {
    for object in listing.iter() {
        let settings = context.policy.settings(T::KIND, object.name());
        if !settings.ignore {
            let found = judge(context, object, &settings).into_iter();
            rows.extend(found.map(|row| Finding {
                owner: object.header().owner.clone(),
                labels: settings.labels.clone(),
                ..row
            }));
        }
    }
}

/// Collects the rows that hold, without allocating for a healthy object.
fn holding<const N: usize>(rows: [Option<Finding>; N]) -> Vec<Finding> {
    rows.into_iter().flatten().collect()
}

impl Context<'_> {
    /// Absence can only be judged from whole listings.
    fn sees_everything(&self) -> bool {
        self.snapshot.counts().iter().all(|(.., whole)| *whole)
    }

    /// Whether the object had long been stopped when Frostwatch first saw it.
    fn looks_abandoned<T: Object>(
        &self,
        object: &T,
        settings: &Settings,
        since: Option<Time>,
    ) -> bool {
        let first_seen = self
            .snapshot
            .memory
            .first_seen(T::KIND, object.name())
            .unwrap_or(object.header().seen_at);
        settings.expect != Some(Expect::Running)
            && since.is_some_and(|since| first_seen - since >= settings.limits.abandoned_after)
    }

    /// Turns a finding to `info` if its object looks abandoned.
    fn unless_abandoned<T: Object>(
        &self,
        object: &T,
        settings: &Settings,
        since: Option<Time>,
        mut row: Finding,
    ) -> Finding {
        if self.looks_abandoned(object, settings, since) {
            (row.severity, row.wants_look) = (Severity::Info, false);
            row.add_sentence("It looks abandoned.");
        }
        row
    }
}
