//! The files that an account's watcher saves, and how often. To store something more, add an entry to [`FILES`].

use std::sync::Arc;

use frostwatch_core::faults::Faults;
use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::Incidents;
use frostwatch_core::model::{Roster, Snapshot};
use frostwatch_core::signs::Summary;
use frostwatch_core::stored::{
    FindingsFile, HistoryFile, ObjectsFile, Parts, RecentChangesFile, StateFile, StateSubject,
    TablesFile,
};
use frostwatch_core::watch::Kept;

use super::roster_saves::RosterSaves;
use super::sequence::{Progress, Sequence};
use super::table_saves::TableSaves;
use crate::store::Store;

/// All that a watcher knows after one step of a poll.
pub struct State<'a> {
    pub store: &'a Store,
    pub sequence: &'a Sequence,
    pub progress: Progress,
    pub starts_history: bool,
    pub faults: &'a Arc<Faults>,
    pub findings: &'a [Finding],
    pub incidents: &'a Incidents,
    pub incidents_before: &'a Incidents,
    pub unlisted: &'a Arc<Roster>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// So that no counter is seen to go back, and no alert is sent that a restart would forget.
    BeforePublishing,
    /// For a file that is so large that it would delay alerts.
    AfterPublishing,
}

struct SavedFile {
    moment: Moment,
    is_due: fn(&mut Saves, &State<'_>) -> bool,
    save: fn(&State<'_>),
}

const FILES: &[SavedFile] = &[
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |_, state| state.progress == Progress::HistoryRead,
        save: |state| state.save(&HistoryFile(Parts::of(state.snapshot(), Kept::WithHistory))),
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |_, state| state.starts_history || state.progress == Progress::HistoryRead,
        save: |state| state.save_for_good(&state.sequence.planner),
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        // It changes with each read of history, and when the event table gains or loses trust.
        is_due: |saves, state| {
            let summary = state.sequence.signs.summary(state.snapshot().as_of);
            std::mem::replace(&mut saves.signs, summary) != summary
        },
        save: |state| state.save(&state.sequence.signs),
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |saves, state| {
            state.progress == Progress::Listed(true)
                && saves
                    .roster
                    .take_turn(state.snapshot(), state.sequence.now())
        },
        save: |state| {
            state.save(&ObjectsFile {
                listed: state.snapshot().clone(),
                unlisted: state.unlisted.clone(),
            })
        },
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |_, state| !Arc::ptr_eq(&state.incidents_before.record, &state.incidents.record),
        save: |state| state.save_for_good(&*state.incidents.record),
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |_, state| {
            let (before, now) = (state.incidents_before, state.incidents);
            (&before.open, &before.just_closed) != (&now.open, &now.just_closed)
        },
        save: |state| state.save_for_good(state.incidents),
    },
    SavedFile {
        moment: Moment::BeforePublishing,
        is_due: |_, _| true,
        save: |state| {
            state.save(&FindingsFile {
                faults: state.faults.clone(),
                health: state.sequence.health.clone(),
                learned: Parts::of(state.snapshot(), Kept::WithFindings),
            });
        },
    },
    SavedFile {
        moment: Moment::AfterPublishing,
        is_due: |saves, state| {
            saves
                .tables
                .take_turn(state.snapshot().part(), state.findings)
        },
        save: |state| state.save(&TablesFile::of(state.snapshot())),
    },
    SavedFile {
        moment: Moment::AfterPublishing,
        is_due: |saves, state| {
            let saved = std::mem::replace(
                &mut saves.changes,
                RecentChangesFile::parts_of(state.snapshot()),
            );
            !RecentChangesFile::is_the_same_in(state.snapshot(), &saved)
        },
        save: |state| state.save(&RecentChangesFile::of(state.snapshot())),
    },
];

/// What it takes to tell when a file is next due.
pub struct Saves {
    tables: TableSaves,
    roster: RosterSaves,
    signs: Summary,
    /// What the file of recent changes holds.
    changes: Snapshot,
}

impl Saves {
    pub fn after_restoring(snapshot: &Snapshot) -> Self {
        Self {
            tables: TableSaves::default(),
            roster: RosterSaves::default(),
            signs: Summary::default(),
            changes: RecentChangesFile::parts_of(snapshot),
        }
    }

    pub fn save_due(&mut self, moment: Moment, state: &State<'_>) {
        for file in FILES.iter().filter(|file| file.moment == moment) {
            if (file.is_due)(self, state) {
                (file.save)(state);
            }
        }
    }
}

impl State<'_> {
    fn snapshot(&self) -> &Snapshot {
        &self.sequence.snapshot
    }

    fn save(&self, file: &impl StateFile) {
        let account = &self.sequence.poller.account;
        self.store
            .save(&account.label, &account.state_subject(), file);
    }

    /// For what holds even if the label is given to another account: what was spent, and what has happened.
    fn save_for_good(&self, file: &impl StateFile) {
        self.store.save(
            &self.sequence.poller.account.label,
            &StateSubject::default(),
            file,
        );
    }
}
