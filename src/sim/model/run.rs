//! Task runs: from the start of a graph, through the queue and the graph, to a retry or a suspension.

use super::{Account, Event, FailureId, Id};
use crate::time::{Ms, SECOND};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunState {
    Scheduled,
    Executing,
    Succeeded,
    Failed,
    FailedAndAutoSuspended,
    Skipped,
    Cancelled,
}

impl RunState {
    pub fn text(self) -> &'static str {
        [
            "SCHEDULED",
            "EXECUTING",
            "SUCCEEDED",
            "FAILED",
            "FAILED_AND_AUTO_SUSPENDED",
            "SKIPPED",
            "CANCELLED",
        ][self as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub enum Origin {
    #[default]
    Schedule,
    Trigger,
    AutomaticRetry,
    ByHand,
}

impl Origin {
    pub fn text(self) -> &'static str {
        ["SCHEDULE", "TRIGGER", "AUTOMATIC RETRY", "EXECUTE_TASK"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Run {
    pub task: Id,
    /// The number of its graph run.
    pub group: u32,
    pub graph_scheduled: Ms,
    pub scheduled: Ms,
    pub started: Option<Ms>,
    /// Of no meaning until it has ended.
    pub completed: Ms,
    pub failure: Option<FailureId>,
    pub state: RunState,
    pub origin: Origin,
    pub attempt: u8,
}

impl Run {
    pub fn has_ended(&self) -> bool {
        self.state > RunState::Executing
    }

    /// A failure is decided when the run starts, and shows when it ends.
    pub fn error(&self) -> Option<FailureId> {
        self.failure.filter(|_| self.has_ended())
    }
}

/// The current or last run of a root's graph.
#[derive(Clone, Copy, Default)]
pub struct Graph {
    group: u32,
    scheduled: Ms,
    origin: Origin,
    attempt: u8,
    unfinished: u32,
    owes_finalizer: bool,
}

impl Account {
    /// The row of a root's next slot. It has the identity that the run will have.
    pub(crate) fn next_run(&self, task: Id) -> Option<Run> {
        let root = &self.tasks[task];
        let waits = root.schedule.is_some() && !root.stalled;
        let scheduled = root.next_slot.filter(|_| waits)?;
        Some(
            Graph {
                scheduled,
                attempt: 1,
                ..Graph::default()
            }
            .new_run(task, scheduled),
        )
    }

    /// A slot that passes while the graph is still running leaves no row.
    pub(super) fn start_graph(&mut self, id: Id, origin: Origin) {
        let root = &self.tasks[id];
        if root.graph.unfinished > 0 || root.stalled {
            return;
        }
        self.graph_runs += 1;
        let (group, scheduled) = (self.graph_runs, self.now);
        self.tasks[id].graph = Graph {
            group,
            scheduled,
            origin,
            attempt: 1,
            unfinished: 0,
            owes_finalizer: true,
        };
        self.queue_run(id);
    }

    fn queue_run(&mut self, id: Id) {
        let root = self.root_of(id);
        let graph = &mut self.tasks[root].graph;
        graph.unfinished += 1;
        let number = self.runs.push(graph.new_run(id, self.now));
        if self.condition_holds(id) {
            let wait = self.enqueue(self.tasks[id].warehouse);
            self.plan(wait, Event::RunStarts(number));
        } else {
            // The condition is tested without a warehouse, so a skip never waits.
            self.runs[number].failure = Some(self.failure_id(
                "0040003",
                "Conditional expression for task evaluated to false.",
            ));
            self.close_run(number, RunState::Skipped);
        }
    }

    /// A broken stream counts as true, so that the run fails on it.
    fn condition_holds(&mut self, id: Id) -> bool {
        let streams = self.tasks[id].conditions.clone();
        let mut holds = streams.is_empty();
        for stream in streams {
            if self.has_data(stream) || self.stream_error(stream).is_some() {
                holds = true;
            } else {
                // Testing an empty stream moves its offset.
                self.consume(stream);
            }
        }
        holds
    }

    pub(super) fn run_starts(&mut self, number: usize) {
        let id = self.runs[number].task;
        if let Some(warehouse) = self.tasks[id]
            .warehouse
            .map(|index| &mut self.warehouses[index])
        {
            warehouse.queued -= 1;
            warehouse.start_query(self.now);
        }
        let failure = self.next_failure(id);
        let duration = self.about(self.tasks[id].duration);
        let task = &mut self.tasks[id];
        task.executing = Some(number);
        let length = match failure {
            Some(_) => duration.min(2 * SECOND),
            None if task.hangs => task.timeout,
            None => duration.min(task.timeout),
        };
        let run = &mut self.runs[number];
        (run.state, run.started, run.failure) = (RunState::Executing, Some(self.now), failure);
        self.plan(length, Event::RunEnds(number));
    }

    fn next_failure(&mut self, id: Id) -> Option<FailureId> {
        let task = &self.tasks[id];
        if let Some((code, message)) = task
            .streams
            .iter()
            .chain(&task.conditions)
            .find_map(|id| self.stream_error(*id))
            .or_else(|| self.warehouse_error(task.warehouse?))
        {
            return Some(self.failure_id(code, &message));
        }
        let (failure, runs) = self.tasks[id].fault?;
        self.tasks[id].fault = (runs > 1).then_some((failure, runs - 1));
        Some(failure)
    }

    pub(super) fn run_ends(&mut self, number: usize) {
        // A hung run that was repaired has ended before its timeout.
        let Some(&run) = self.runs.get(number).filter(|run| !run.has_ended()) else {
            return;
        };
        let task = &mut self.tasks[run.task];
        task.executing = None;
        let timeout = task.timeout;
        if let Some(index) = task.warehouse {
            self.warehouses[index].end_query(self.now);
        }
        if self.is_cancellation(run.failure) {
            self.close_run(number, RunState::Cancelled);
        } else if let Some(failure) = run.failure {
            self.fail_run(number, failure);
        } else if run
            .started
            .is_some_and(|started| self.now - started >= timeout)
        {
            let seconds = timeout / SECOND;
            let message = format!(
                "Statement reached its statement or warehouse timeout of {seconds} second(s) and was canceled."
            );
            let failure = self.failure_id("000630", &message);
            self.fail_run(number, failure);
        } else {
            self.move_data(run.task);
            let task = &mut self.tasks[run.task];
            (task.failures, task.succeeded_in) = (0, run.group);
            for child in task.children.clone() {
                if self.is_ready(child, run.group) {
                    self.queue_run(child);
                }
            }
            self.close_run(number, RunState::Succeeded);
        }
    }

    fn move_data(&mut self, id: Id) {
        let task = &self.tasks[id];
        let changed = task
            .streams
            .iter()
            .filter(|stream| self.has_data(**stream))
            .map(|id| self.streams[*id].source);
        let sources = changed.chain(task.tables.iter().copied());
        let newest = sources
            .map(|table| self.tables[self.base_table(table)].newest_row)
            .max();
        let makes_its_own = task.streams.is_empty() && task.tables.is_empty();
        // Only DML moves a stream's offset.
        let Some(target) = task.target else { return };
        for stream in task.streams.clone() {
            self.consume(stream);
        }
        if let Some(newest) = newest.or(makes_its_own.then_some(Some(self.now))) {
            self.write(target, newest);
        }
    }

    /// A suspended predecessor is not waited for.
    fn is_ready(&self, child: Id, group: u32) -> bool {
        let is_live = |id: Id| self.tasks[id].started && !self.tasks[id].dropped;
        let is_done = |id: &Id| self.tasks[*id].succeeded_in == group || !is_live(*id);
        is_live(child) && self.tasks[child].predecessors.iter().all(is_done)
    }

    fn fail_run(&mut self, number: usize, failure: FailureId) {
        self.runs[number].failure = Some(failure);
        self.report_failure();
        let id = self.runs[number].task;
        let root_id = self.root_of(id);
        let root = &mut self.tasks[root_id];
        let limit = root.failure_limit;
        let mut state = RunState::Failed;
        if root.graph.attempt <= root.retries {
            root.graph.attempt += 1;
            root.graph.origin = Origin::AutomaticRetry;
            self.queue_run(id);
        } else {
            self.tasks[id].failures += 1;
            if limit > 0 && self.tasks[id].failures >= limit && self.tasks[root_id].started {
                // Whichever task of a graph fails, it is the root that is suspended.
                self.tasks[id].failures = 0;
                self.stop_task(root_id, "SUSPENDED_DUE_TO_ERRORS");
                if id == root_id {
                    state = RunState::FailedAndAutoSuspended;
                }
            }
        }
        self.close_run(number, state);
    }

    fn close_run(&mut self, number: usize, state: RunState) {
        let run = &mut self.runs[number];
        (run.state, run.completed) = (state, self.now);
        let id = run.task;
        self.truth.runs.push_back((self.now, id, state));
        let root_id = self.root_of(id);
        let root = &mut self.tasks[root_id];
        root.graph.unfinished -= 1;
        if root.graph.unfinished > 0 {
            return;
        }
        let root_skipped = id == root_id && state == RunState::Skipped;
        let owed = std::mem::take(&mut root.graph.owes_finalizer) && !root_skipped;
        match root
            .finalizer
            .filter(|id| owed && self.tasks[*id].started && !self.tasks[*id].dropped)
        {
            Some(finalizer) => self.queue_run(finalizer),
            None => self.plan_trigger(root_id),
        }
    }
}

impl Graph {
    fn new_run(&self, task: Id, scheduled: Ms) -> Run {
        Run {
            task,
            group: self.group,
            graph_scheduled: self.scheduled,
            scheduled,
            started: None,
            completed: 0,
            failure: None,
            state: RunState::Scheduled,
            origin: self.origin,
            attempt: self.attempt,
        }
    }
}
