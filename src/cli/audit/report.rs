//! All that one `audit` found, and which of it counts against the exit code.

use frostwatch_core::audit::files::Unreadable;
use frostwatch_core::audit::{Grade, Location, Outcome};
use frostwatch_core::model::{Kind, ObjectId};
use frostwatch_core::sql::file::restore;

use super::baseline::Baseline;
use crate::daemon::Audited;

pub struct Report {
    /// One for each account. That of files by themselves has an empty label.
    pub audits: Vec<Audited>,
    pub unreadable: Vec<Unreadable>,
    pub baseline: Baseline,
    pub is_strict: bool,
}

/// An outcome or an unreadable statement that someone should look at.
pub struct Problem<'a> {
    pub rule: &'static str,
    /// Tells it from every other, wherever its lines are.
    pub identity: String,
    pub text: String,
    pub location: Option<&'a Location>,
    pub fails: bool,
}

pub const UNREADABLE_RULE: &str = "unreadable_statement";

impl Report {
    /// Without what the baseline has.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        let mut problems = Vec::new();
        for Audited {
            account, outcomes, ..
        } in &self.audits
        {
            let is_new = |outcome: &&Outcome| {
                outcome.grade != Grade::Pass && !self.baseline.has(account, outcome)
            };
            problems.extend(outcomes.iter().filter(is_new).map(|outcome| {
                let fix = outcome
                    .fix
                    .as_ref()
                    .map(|fix| format!("\n\n{fix}"))
                    .unwrap_or_default();
                let name = named(&outcome.id);
                Problem {
                    rule: outcome.check.as_str(),
                    identity: format!("{account}/{}/{name}", outcome.id.kind.as_str()),
                    text: restore(&format!("{name}: {}{fix}", outcome.message)).into_owned(),
                    location: outcome.location.as_ref(),
                    fails: outcome.grade == Grade::Fail || self.is_strict,
                }
            }));
        }
        problems.extend(self.new_unreadable().map(|statement| Problem {
            rule: UNREADABLE_RULE,
            identity: statement.location.excerpt.join(" "),
            text: statement.problem.to_owned(),
            location: Some(&statement.location),
            fails: self.is_strict,
        }));
        problems
    }

    pub fn new_unreadable(&self) -> impl Iterator<Item = &Unreadable> {
        self.unreadable
            .iter()
            .filter(|statement| !self.baseline.has_statement(statement))
    }
}

pub fn named(id: &ObjectId) -> String {
    if id.kind == Kind::ACCOUNT {
        "the account".to_owned()
    } else {
        restore(&id.name.to_string()).into_owned()
    }
}
