//! How far the learning of tables has come.

use frostwatch_core::base::grouped;
use frostwatch_core::kinds::table::learning::State;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Object, Snapshot};
use frostwatch_core::stored::TablesFile;

use super::exam::{Exam, Verdict};
use crate::export::View;
use crate::store::Store;

/// One poll teaches nothing, so each table's state is taken from what the daemon has stored.
pub fn learning(exam: &mut Exam<'_>, view: &View, store: &Store) {
    let account = exam.account;
    let mut stored = Snapshot::default();
    if let Some(file) = store.load::<TablesFile<'_>>(&account.label, &account.state_subject()) {
        file.restore(&mut stored);
    }
    patterns(exam, view);
    let listed = view.snapshot.part::<Tables>().plain();
    let states: Vec<State> = listed
        .filter(|table| !account.policy.of(*table).ignore)
        .map(|table| {
            stored
                .part::<Tables>()
                .listed
                .get(table.name())
                .unwrap_or(table)
                .learner
                .state()
        })
        .collect();
    if states.is_empty() {
        let message = "The role sees no table, so a loader that stops goes unseen".to_owned();
        let fix = "Apply what `frostwatch grants` prints. REFERENCES lists a table, and opens none of its rows.";
        return exam.note("tables", Verdict::Warn, message, Some(fix.to_owned()));
    }
    let counts = State::ALL.map(|state| {
        let count = states.iter().filter(|other| **other == state).count();
        format!("{} {}", grouped(count), state.in_words())
    });
    let mut message = format!("Tables: {}", counts.join(", "));
    if account.can_read_history()
        && !stored.part::<Tables>().is_backfilled
        && states.contains(&State::Learning)
    {
        message += ". Learning takes two to four weeks, or one read if the role has the database role SNOWFLAKE.USAGE_VIEWER";
    }
    exam.ok("tables", message);
}

fn patterns(exam: &mut Exam<'_>, view: &View) {
    let (account, tables) = (exam.account, &view.snapshot.part::<Tables>().listed);
    for pattern in &account.check_patterns {
        if !tables
            .iter()
            .any(|table| pattern.check_for(table.name()).is_some())
        {
            let message = format!(
                "The freshness check on {} matches no table that the role sees",
                pattern.glob.glob()
            );
            let fix = "Correct its `match`, or grant REFERENCES on the tables.".to_owned();
            exam.note("tables", Verdict::Warn, message, Some(fix));
        }
    }
}
