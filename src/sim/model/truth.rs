//! What really happened, for tests to hold a client's figures against.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Bound, RangeBounds};

use jiff::Timestamp;

use super::refresh::Action;
use super::{Account, Id, RefreshState, RunState};
use crate::name::Name;
use crate::time::{self, Ms};

const RECENT_STATEMENTS: usize = 256;

/// Something that a read-only monitor must never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Offence {
    /// A statement that is neither SHOW nor SELECT.
    NotReadOnly,
    /// No `query_tag` that starts with `frostwatch`.
    Untagged,
    /// It moves the offset of an empty stream.
    StreamHasData,
    /// It throws the real writer off the channel.
    OpenedChannel,
    /// SQL that the simulator does not know, or that names an unknown column or argument.
    UnknownSql,
}

/// What clients have sent.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// HTTP requests to the SQL and streaming APIs.
    pub requests: u64,
    /// Statements that ran, by kind: `SHOW TASKS`, `TASK_HISTORY`, `SYSTEM$PIPE_STATUS`, `MAX` and so on.
    pub statements: BTreeMap<String, u64>,
    /// Statements that needed a warehouse, by warehouse.
    pub on_warehouse: BTreeMap<String, u64>,
    /// How often each happened, and its first example.
    pub offences: BTreeMap<Offence, (u64, String)>,
    /// The texts of the last 256 statements, oldest first.
    pub recent: VecDeque<String>,
}

impl Traffic {
    pub fn count(&self, kind: &str) -> u64 {
        self.statements.get(kind).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.statements.values().sum()
    }

    pub(crate) fn note_statement(&mut self, kind: String, text: &str) {
        *self.statements.entry(kind).or_default() += 1;
        if self.recent.len() == RECENT_STATEMENTS {
            self.recent.pop_front();
        }
        self.recent.push_back(text.to_owned());
    }

    pub(crate) fn note_offence(&mut self, offence: Offence, example: &str) {
        self.offences
            .entry(offence)
            .or_insert_with(|| (0, example.to_owned()))
            .0 += 1;
    }
}

/// One run of a task, as far as it has got.
#[derive(Clone, Debug)]
pub struct TaskRun {
    pub task: String,
    pub scheduled: Timestamp,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub has_succeeded: bool,
}

/// What ended when, in that order.
type Endings<Outcome> = VecDeque<(Ms, Id, Outcome)>;

#[derive(Default)]
pub struct Truth {
    pub traffic: Traffic,
    pub(super) runs: Endings<RunState>,
    pub(super) refreshes: Endings<(RefreshState, Option<Action>)>,
}

impl Truth {
    pub(super) fn forget_before(&mut self, horizon: Ms) {
        self.runs
            .drain(..self.runs.partition_point(|run| run.0 < horizon));
        self.refreshes.drain(
            ..self
                .refreshes
                .partition_point(|refresh| refresh.0 < horizon),
        );
    }
}

impl Account {
    pub fn traffic(&self) -> &Traffic {
        &self.truth.traffic
    }

    /// Returns the traffic so far, and counts from zero again.
    pub fn take_traffic(&mut self) -> Traffic {
        std::mem::take(&mut self.truth.traffic)
    }

    /// The runs that ended in a range of time, by qualified name and `STATE`.
    pub fn run_counts(
        &self,
        ended: impl RangeBounds<Timestamp>,
    ) -> BTreeMap<(String, &'static str), u64> {
        count(&self.truth.runs, ended, |task, state| {
            (self.tasks[task].name.to_string(), state.text())
        })
    }

    /// The runs that were scheduled from `since` on, oldest first.
    pub fn task_runs(&self, since: Timestamp) -> Vec<TaskRun> {
        let runs = self
            .runs
            .between(since.as_millisecond(), self.now, |run| run.scheduled);
        runs.map(|(_, run)| TaskRun {
            task: self.tasks[run.task].name.to_string(),
            scheduled: time::timestamp(run.scheduled),
            started: run.started.map(time::timestamp),
            ended: run.has_ended().then(|| time::timestamp(run.completed)),
            has_succeeded: run.state == RunState::Succeeded,
        })
        .collect()
    }

    /// When a task's run, or a dynamic table's refresh, first failed from `since` on.
    pub fn first_failure(&self, name: &str, since: Timestamp) -> Option<Timestamp> {
        let (name, since) = (Name::object(name), since.as_millisecond());
        let ended = match self.tasks.find(&name) {
            Some(task) => first(&self.truth.runs, since, task.id, |state| {
                matches!(state, RunState::Failed | RunState::FailedAndAutoSuspended)
            }),
            None => first(
                &self.truth.refreshes,
                since,
                self.dynamic_tables.id(&name),
                |(state, _)| state == RefreshState::Failed,
            ),
        };
        ended.map(time::timestamp)
    }

    /// The refreshes that ended in a range of time, by qualified name, `STATE` and `REFRESH_ACTION` (or `""`).
    pub fn refresh_counts(
        &self,
        ended: impl RangeBounds<Timestamp>,
    ) -> BTreeMap<(String, &'static str, &'static str), u64> {
        count(&self.truth.refreshes, ended, |table, (state, action)| {
            (
                self.dynamic_tables[table].name.to_string(),
                state.text(),
                action.map_or("", Action::text),
            )
        })
    }
}

fn first<Outcome: Copy>(
    endings: &Endings<Outcome>,
    since: Ms,
    object: Id,
    is_wanted: impl Fn(Outcome) -> bool,
) -> Option<Ms> {
    let mut later = endings.range(endings.partition_point(|ending| ending.0 < since)..);
    let found = later.find(|(_, id, outcome)| *id == object && is_wanted(*outcome));
    found.map(|ending| ending.0)
}

fn count<Outcome: Copy + Ord, Key: Ord>(
    endings: &Endings<Outcome>,
    range: impl RangeBounds<Timestamp>,
    key: impl Fn(Id, Outcome) -> Key,
) -> BTreeMap<Key, u64> {
    let before = |time: Ms| endings.partition_point(|ending| ending.0 < time);
    let first = match range.start_bound() {
        Bound::Included(time) => before(time.as_millisecond()),
        Bound::Excluded(time) => before(time.as_millisecond() + 1),
        Bound::Unbounded => 0,
    };
    let last = match range.end_bound() {
        Bound::Included(time) => before(time.as_millisecond() + 1),
        Bound::Excluded(time) => before(time.as_millisecond()),
        Bound::Unbounded => endings.len(),
    };
    let mut by_id = BTreeMap::new();
    for (_, id, outcome) in endings.range(first..last.max(first)) {
        *by_id.entry((*id, *outcome)).or_insert(0) += 1;
    }
    // An object that was replaced has several numbers and one name.
    let mut by_name = BTreeMap::new();
    for ((id, outcome), count) in by_id {
        *by_name.entry(key(id, outcome)).or_insert(0) += count;
    }
    by_name
}
