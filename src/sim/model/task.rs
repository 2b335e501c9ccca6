//! Tasks: their state, and what people do to them. `task_start` and `run` have their runs.

use jiff::SignedDuration;

use super::run::{Graph, Origin};
use super::schedule::Schedule;
use super::{Account, DEFAULT_OWNER, Event, FailureId, Id, Task};
use crate::time::{self, HOUR, Ms, SECOND};

/// The default of `USER_TASK_TIMEOUT_MS`.
pub const TASK_TIMEOUT: Ms = HOUR;

pub struct Procedure {
    pub body: String,
    pub runs_as_caller: bool,
}

#[derive(Default)]
pub struct TaskState {
    pub owner: String,
    pub warehouse: Option<usize>,
    pub schedule_text: Option<String>,
    pub definition: String,
    pub condition: Option<String>,
    pub predecessors: Vec<Id>,
    pub finalizer: Option<Id>,
    /// For a root: the graph object that it belongs to.
    pub graph_object: Option<String>,
    /// None when it is its own root.
    pub root: Option<Id>,
    pub failure_limit: u32,
    pub retries: u8,
    pub timeout: Ms,
    pub started: bool,
    pub resumed: Option<Ms>,
    pub last_suspension: Option<(Ms, &'static str)>,
    pub next_slot: Option<Ms>,
    pub(super) schedule: Option<Schedule>,
    pub(super) children: Vec<Id>,
    pub(super) conditions: Vec<Id>,
    pub streams: Vec<Id>,
    pub tables: Vec<Id>,
    pub target: Option<Id>,
    pub(super) duration: Ms,
    /// The error, and how many more runs get it.
    pub(super) fault: Option<(FailureId, u32)>,
    pub(super) hangs: bool,
    pub(super) stalled: bool,
    pub(super) failures: u32,
    pub(super) resumes: u32,
    pub(super) trigger_planned: bool,
    pub(super) last_triggered: Ms,
    pub executing: Option<usize>,
    /// The last graph run that it succeeded in.
    pub(super) succeeded_in: u32,
    pub(super) graph: Graph,
}

impl TaskState {
    pub fn slot_after(&self, time: Ms) -> Option<Ms> {
        self.schedule.as_ref()?.after(time)
    }

    pub(super) fn is_triggered(&self) -> bool {
        self.schedule.is_none() && self.root.is_none() && !self.conditions.is_empty()
    }
}

impl Account {
    /// Everything that the task names must exist. Replacing a task cuts it off from its children.
    pub fn add_task(&mut self, task: Task) -> &mut Self {
        let name = self.place(&task.name);
        let parse = |text: &str| {
            Schedule::parse(text).unwrap_or_else(|| panic!("{text} is not a schedule"))
        };
        let mut state = TaskState {
            owner: task.owner.unwrap_or_else(|| DEFAULT_OWNER.to_owned()),
            warehouse: task
                .warehouse
                .map(|warehouse| self.warehouse_index(&warehouse)),
            schedule: task.schedule.as_deref().map(parse),
            schedule_text: task.schedule,
            predecessors: task
                .predecessors
                .iter()
                .map(|text| self.tasks.id(&name.resolve(text)))
                .collect(),
            conditions: task
                .conditions
                .iter()
                .map(|text| self.streams.id(&name.resolve(text)))
                .collect(),
            target: task.writes.map(|text| self.tables.id(&name.resolve(&text))),
            duration: task.duration.unwrap_or(20 * SECOND),
            failure_limit: task.failure_limit.unwrap_or(10),
            retries: task.retries,
            timeout: task.timeout.unwrap_or(TASK_TIMEOUT),
            ..TaskState::default()
        };
        for source in task.reads.iter().map(|text| name.resolve(text)) {
            match self.streams.find(&source) {
                Some(stream) => state.streams.push(stream.id),
                None => state.tables.push(self.tables.id(&source)),
            }
        }
        let finalizes = task
            .finalizes
            .map(|text| self.tasks.id(&name.resolve(&text)));
        state.root = finalizes.or(state.predecessors.first().map(|first| self.root_of(*first)));
        state.condition = self.condition_sql(&name, &state);
        let home = task
            .procedure
            .as_ref()
            .map_or(name.clone(), |procedure| name.resolve(procedure));
        state.definition = task.body.unwrap_or_else(|| self.body_sql(&home, &state));
        if task.procedure.is_some() {
            let call = format!("CALL {}('scheduled')", home.seen_from(&name));
            let body = format!(
                "BEGIN\n{};\nRETURN 'done';\nEND",
                std::mem::replace(&mut state.definition, call)
            );
            let home = self.place(&home.to_string());
            self.procedures.insert(
                home,
                self.now,
                Procedure {
                    body,
                    runs_as_caller: false,
                },
            );
        }

        let id = self.tasks.insert(name, self.now, state);
        for predecessor in self.tasks[id].predecessors.clone() {
            self.tasks[predecessor].children.push(id);
        }
        if let Some(root) = finalizes {
            self.tasks[root].finalizer = Some(id);
        }
        if self.tasks[id].is_triggered() {
            for stream in self.tasks[id].conditions.clone() {
                let table = self.base_table(self.streams[stream].source);
                self.tables[table].triggers.push(id);
            }
        }
        if !task.never_resumed {
            self.start_task(id);
        }
        self
    }

    pub fn resume_task(&mut self, task: &str) -> &mut Self {
        self.start_task(self.tasks.named(task).id);
        self
    }

    /// As `ALTER TASK … RESUME`: a task that was suspended gets a new schedule, which ends a stall.
    pub(crate) fn restart_task(&mut self, task: &str) -> &mut Self {
        let state = self.tasks.named_mut(task);
        state.stalled &= state.started || state.graph_object.is_some();
        self.resume_task(task)
    }

    /// Runs a root task's graph once, now.
    pub fn execute_task(&mut self, task: &str) -> &mut Self {
        self.start_graph(self.tasks.named(task).id, Origin::ByHand);
        self
    }

    /// Ends the run that is executing as `CANCELLED`. Later runs do not hang.
    pub fn cancel_run(&mut self, task: &str) -> &mut Self {
        let cancellation = self.cancellation();
        let task = self.tasks.named_mut(task);
        task.hangs = false;
        if let Some(run) = task.executing {
            self.runs[run].failure = Some(cancellation);
            self.plan(0, Event::RunEnds(run));
        }
        self
    }

    /// As a person does.
    pub fn suspend_task(&mut self, task: &str) -> &mut Self {
        self.suspend_task_because(task, "USER_SUSPENDED")
    }

    /// With a `last_suspended_reason` such as `GRANT_OWNERSHIP`.
    pub fn suspend_task_because(&mut self, task: &str, reason: &'static str) -> &mut Self {
        self.stop_task(self.tasks.named(task).id, reason);
        self
    }

    /// Every run fails until the task is repaired.
    pub fn fail_task(&mut self, task: &str, message: &str) -> &mut Self {
        self.fail_next_runs(task, u32::MAX, message)
    }

    pub fn fail_next_runs(&mut self, task: &str, runs: u32, message: &str) -> &mut Self {
        let failure = self.failure_id(super::code_of(message), message);
        self.tasks.named_mut(task).fault = (runs > 0).then_some((failure, runs));
        self
    }

    /// Its next runs end as `CANCELLED`, which never suspends it.
    pub fn cancel_next_runs(&mut self, task: &str, runs: u32) -> &mut Self {
        let failure = self.cancellation();
        self.tasks.named_mut(task).fault = (runs > 0).then_some((failure, runs));
        self
    }

    /// Its next runs last until they time out or the task is repaired.
    pub fn hang_task(&mut self, task: &str) -> &mut Self {
        self.tasks.named_mut(task).hangs = true;
        self
    }

    /// The scheduler passes over it: it stays started, and has no runs.
    pub fn stall_task(&mut self, task: &str) -> &mut Self {
        self.tasks.named_mut(task).stalled = true;
        self
    }

    pub fn set_task_duration(&mut self, task: &str, duration: SignedDuration) -> &mut Self {
        self.tasks.named_mut(task).duration = time::millis(duration);
        self
    }

    /// Ends a failure, a hang or a stall. It does not resume the task.
    pub fn repair_task(&mut self, task: &str) -> &mut Self {
        let task = self.tasks.named_mut(task);
        (task.fault, task.stalled) = (None, false);
        if let (true, Some(run)) = (std::mem::take(&mut task.hangs), task.executing) {
            self.plan(0, Event::RunEnds(run));
        }
        self
    }

    pub fn task_is_suspended(&self, task: &str) -> bool {
        !self.tasks.named(task).started
    }

    pub(crate) fn root_of(&self, task: Id) -> Id {
        self.tasks[task].root.unwrap_or(task)
    }
}
