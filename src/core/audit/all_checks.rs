//! Runs every check on an account.

use std::collections::BTreeMap;

use super::check::Check;
use super::outcome::{Grade, Outcome};
use super::subject::Subject;
use super::{account, consumers, dynamic_tables, tasks};
use crate::model::{Kind, ObjectId, Policy, Snapshot};
use crate::sql::consumer::Verdict;

pub type Counts = BTreeMap<(Check, Grade), u64>;

/// In the order of the checks, and then of the objects.
pub fn outcomes(subject: &Subject<'_>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    each_outcome(subject, |outcome| outcomes.push(outcome));
    outcomes.sort_by(|a, b| (a.check, &a.id).cmp(&(b.check, &b.id)));
    outcomes
}

/// Every check on an account has a count for every grade, so that a first failure is a rise from 0.
pub fn counts(subject: &Subject<'_>) -> Counts {
    let keys = Check::ALL
        .iter()
        .filter(|check| **check != Check::ChangeKeepsReaders)
        .flat_map(|check| Grade::ALL.iter().map(|grade| (*check, *grade)));
    let mut counts: Counts = keys.map(|key| (key, 0)).collect();
    each_outcome(subject, |outcome| {
        *counts.entry((outcome.check, outcome.grade)).or_default() += 1
    });
    counts
}

fn each_outcome(subject: &Subject<'_>, mut each: impl FnMut(Outcome)) {
    let sink = &mut |check, id, verdict| {
        under(subject.policy, subject.snapshot, check, id, verdict)
            .into_iter()
            .for_each(&mut each)
    };
    dynamic_tables::audit(subject, sink);
    consumers::audit(subject, sink);
    tasks::audit(subject, sink);
    account::audit(subject, sink);
}

/// Nothing for an object that the policy ignores.
pub(super) fn under(
    policy: &Policy,
    snapshot: &Snapshot,
    check: Check,
    id: ObjectId,
    verdict: Verdict,
) -> Option<Outcome> {
    let settings = policy.of_listed(snapshot, &id);
    if settings.ignore && check != Check::StreamWatched && id.kind != Kind::ACCOUNT {
        return None;
    }
    let mut outcome = Outcome::new(check, id, verdict);
    if let Some(reason) = settings.waived.get(check.as_str()) {
        outcome.waive(reason);
    }
    Some(outcome)
}
