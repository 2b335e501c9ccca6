//! Pipes: files arrive, wait, and load or fail.

use std::collections::VecDeque;

use jiff::SignedDuration;

use super::{Account, DEFAULT_OWNER, Event, FailureId, Id};
use crate::name::Name;
use crate::time::{self, MINUTE, Ms, SECOND};

const RUNNING: &str = "RUNNING";
const LOAD_DELAY: Ms = 20 * SECOND;

/// A pipe to add. Unless told otherwise a file arrives every 5 minutes.
#[derive(Clone, Debug)]
pub struct Pipe {
    name: String,
    table: String,
    interval: Ms,
}

impl Pipe {
    pub fn new(name: &str, table: &str) -> Self {
        Self {
            name: name.to_owned(),
            table: table.to_owned(),
            interval: 5 * MINUTE,
        }
    }

    pub fn file_every(self, interval: SignedDuration) -> Self {
        Self {
            interval: time::millis(interval).max(SECOND),
            ..self
        }
    }
}

#[derive(Clone, Copy)]
pub struct Load {
    pub pipe: Id,
    pub received: Ms,
    pub loaded: Ms,
    pub failure: Option<FailureId>,
}

pub struct PipeState {
    pub table: Id,
    pub definition: String,
    /// A table's default streaming pipe has none.
    pub owner: Option<&'static str>,
    pub execution_state: String,
    /// When each waiting file arrived.
    pub pending: VecDeque<Ms>,
    pub last_load: Option<Load>,
    /// None for a streaming pipe.
    pub interval: Option<Ms>,
    /// Why it cannot read its queue of notifications.
    pub queue_error: Option<String>,
    clogged: bool,
    fault: Option<FailureId>,
}

impl PipeState {
    pub fn is_running(&self) -> bool {
        self.execution_state == RUNNING
    }
}

impl Account {
    pub fn add_pipe(&mut self, pipe: Pipe) -> &mut Self {
        let name = self.place(&pipe.name);
        let table = self.tables.id(&name.resolve(&pipe.table));
        let id = self.create_pipe(name, table, Some(pipe.interval), Some(DEFAULT_OWNER));
        let first = self.rng.i64(1..=pipe.interval);
        self.plan(first, Event::FileArrives(id));
        self
    }

    /// An `executionState` such as `PAUSED` or `STOPPED_STAGE_DROPPED`. Files wait meanwhile.
    pub fn stop_pipe(&mut self, pipe: &str, execution_state: &str) -> &mut Self {
        self.pipes.named_mut(pipe).execution_state = execution_state.to_owned();
        self
    }

    /// It stays `RUNNING`, and its files wait.
    pub fn clog_pipe(&mut self, pipe: &str) -> &mut Self {
        self.pipes.named_mut(pipe).clogged = true;
        self
    }

    /// It stays `RUNNING`, and every file fails to load.
    pub fn fail_loads(&mut self, pipe: &str, message: &str) -> &mut Self {
        self.pipes.named_mut(pipe).fault = Some(self.failure_id("100080", message));
        self
    }

    /// It stays `RUNNING`, and hears of no new file.
    pub fn break_pipe_queue(&mut self, pipe: &str, message: &str) -> &mut Self {
        self.pipes.named_mut(pipe).queue_error = Some(message.to_owned());
        self
    }

    /// Undoes `stop_pipe`, `clog_pipe`, `break_pipe_queue` and `fail_loads`.
    pub fn repair_pipe(&mut self, pipe: &str) -> &mut Self {
        let pipe = self.pipes.named_mut(pipe);
        (pipe.execution_state, pipe.clogged, pipe.fault) = (RUNNING.to_owned(), false, None);
        pipe.queue_error = None;
        let id = pipe.id;
        self.plan(LOAD_DELAY, Event::PipeLoads(id));
        self
    }

    pub(super) fn create_pipe(
        &mut self,
        name: Name,
        table: Id,
        interval: Option<Ms>,
        owner: Option<&'static str>,
    ) -> Id {
        let target = self.tables[table].name.seen_from(&name);
        let source = match interval {
            Some(_) => "@LANDING/ FILE_FORMAT = (TYPE = 'JSON')",
            None => "TABLE(DATA_SOURCE(TYPE => 'STREAMING'))",
        };
        let state = PipeState {
            table,
            definition: format!(
                "COPY INTO {target} FROM {source} MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
            ),
            owner,
            execution_state: RUNNING.to_owned(),
            pending: VecDeque::new(),
            last_load: None,
            interval,
            queue_error: None,
            clogged: false,
            fault: None,
        };
        self.pipes.insert(name, self.now, state)
    }

    pub(super) fn file_arrives(&mut self, id: Id) {
        let pipe = &mut self.pipes[id];
        let Some(interval) = pipe.interval.filter(|_| !pipe.dropped) else {
            return;
        };
        if pipe.queue_error.is_none() {
            pipe.pending.push_back(self.now);
        }
        let delay = self.about(LOAD_DELAY);
        self.plan(delay, Event::PipeLoads(id));
        self.plan(interval, Event::FileArrives(id));
    }

    pub(super) fn pipe_loads(&mut self, id: Id) {
        let pipe = &mut self.pipes[id];
        if pipe.dropped || pipe.clogged || !pipe.is_running() {
            return;
        }
        let (table, failure) = (pipe.table, pipe.fault);
        for received in std::mem::take(&mut pipe.pending) {
            let load = Load {
                pipe: id,
                received,
                loaded: self.now,
                failure,
            };
            self.tables[table].loads.push_back(load);
            if failure.is_none() {
                self.pipes[id].last_load = Some(load);
                self.write(table, Some(received));
            }
        }
        let horizon = self.history_horizon();
        let loads = &mut self.tables[table].loads;
        loads.drain(..loads.partition_point(|load| load.loaded < horizon));
    }
}
