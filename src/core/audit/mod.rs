//! Pure functions from definitions to checklist results: what will break later.

mod account;
mod check;
mod consumers;
pub mod credits;
mod dynamic_tables;
mod tasks;
#[cfg(test)]
mod tests;
pub mod usage;

use std::collections::BTreeMap;

pub use check::Check;

use crate::base::keywords;
use crate::catalog::Catalog;
use crate::model::{AccountSettings, FreshnessCheck, Kind, Lineage, ObjectId, Policy, Snapshot};
use crate::sql::consumer::Verdict;

/// What is audited.
pub struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
    pub catalog: &'a Catalog,
    pub policy: &'a Policy,
    /// The monitor's own.
    pub warehouse: Option<&'a str>,
    pub reads_history: bool,
    pub freshness: &'a [FreshnessCheck],
}

impl<'a> Subject<'a> {
    pub fn of(
        account: &'a AccountSettings,
        snapshot: &'a Snapshot,
        lineage: &'a Lineage,
        catalog: &'a Catalog,
    ) -> Self {
        Self {
            snapshot,
            lineage,
            catalog,
            policy: &account.policy,
            warehouse: account.warehouse.as_deref(),
            reads_history: account.can_read_history(),
            freshness: account.checks_in(snapshot),
        }
    }
}

keywords! {
    pub enum Grade {
        Fail = "fail",
        Unknown = "unknown",
        Pass = "pass",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub check: Check,
    pub id: ObjectId,
    pub grade: Grade,
    pub message: String,
    pub fix: Option<String>,
    /// The reason, if it passes only because it is waived.
    pub waived: Option<String>,
}

pub type Counts = BTreeMap<(Check, Grade), u64>;

/// Takes a check's verdict on an object.
type Sink<'a> = dyn FnMut(Check, ObjectId, Verdict) + 'a;

/// In the order of the checks, and then of the objects.
pub fn outcomes(subject: &Subject<'_>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    each_outcome(subject, |outcome| outcomes.push(outcome));
    outcomes.sort_by(|a, b| (a.check, &a.id).cmp(&(b.check, &b.id)));
    outcomes
}

/// Every check has a count for every grade, so that a first failure is a rise from 0.
pub fn counts(subject: &Subject<'_>) -> Counts {
    let keys = Check::ALL
        .iter()
        .flat_map(|check| Grade::ALL.iter().map(|grade| (*check, *grade)));
    let mut counts: Counts = keys.map(|key| (key, 0)).collect();
    each_outcome(subject, |outcome| {
        *counts.entry((outcome.check, outcome.grade)).or_default() += 1
    });
    counts
}

fn each_outcome(subject: &Subject<'_>, mut each: impl FnMut(Outcome)) {
    let sink = &mut |check: Check, id: ObjectId, verdict: Verdict| {
        let mut settings = subject.policy.settings(id.kind, &id.name);
        if settings.ignore && check != Check::StreamWatched && id.kind != Kind::ACCOUNT {
            return;
        }
        let waived = settings
            .waived
            .remove(check.as_str())
            .filter(|_| verdict != Verdict::Pass);
        let (grade, message, fix) = match (verdict, &waived) {
            (_, Some(reason)) => (Grade::Pass, format!("Waived: {reason}"), None),
            (Verdict::Pass, _) => (Grade::Pass, check.goal().to_owned(), None),
            (Verdict::Unknown { message }, _) => (Grade::Unknown, message, None),
            (Verdict::Fail { message, fix }, _) => (Grade::Fail, message, Some(fix)),
        };
        each(Outcome {
            check,
            id,
            grade,
            message,
            fix,
            waived,
        });
    };
    dynamic_tables::audit(subject, sink);
    consumers::audit(subject, sink);
    tasks::audit(subject, sink);
    account::audit(subject, sink);
}
