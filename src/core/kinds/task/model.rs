//! A task as SHOW describes it, and what is known of it beside its runs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::runs::Runs;
use crate::base::{ObjectName, Schedule, Span, Time};
use crate::model::Differences;
use crate::model::{
    Definitions, Header, InSql, Kind, KindDeclaration, Lineage, Log, Object, Parameters, Snapshot,
    Text, part,
};
use crate::sql::{self, References};

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub header: Header,
    pub warehouse: Option<Text>,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    pub schedule: Option<Arc<Schedule>>,
    pub predecessors: Vec<ObjectName>,
    /// The root whose finalizer this is.
    pub finalizes: Option<ObjectName>,
    /// Set on the root and the finalizer of a task graph object.
    pub graph: Option<Box<GraphPlace>>,
    pub code: Arc<TaskCode>,
    pub last_committed_on: Option<Time>,
    pub last_suspended_on: Option<Time>,
    /// It stays after a resume.
    pub reason_code: Option<Text>,
}

/// A graph object, and not its root, has the schedule, the condition and the state.
#[derive(Clone, Debug)]
pub struct GraphPlace {
    pub graph: ObjectName,
    pub is_finalizer: bool,
    /// The task shows the graph's state in place of its own.
    pub has_graphs_state: bool,
}

#[derive(Clone, Debug, Default)]
pub struct TaskCode {
    pub body: String,
    pub condition: Option<String>,
    /// The streams that the condition tests.
    pub waits_for: Vec<ObjectName>,
    pub references: References,
}

impl TaskCode {
    pub fn read(task: &ObjectName, body: &str, condition: Option<&str>) -> Self {
        Self {
            body: body.to_owned(),
            condition: condition.map(str::to_owned),
            waits_for: condition
                .map(|condition| sql::condition_streams(condition, task))
                .unwrap_or_default(),
            references: sql::references(body, task),
        }
    }
}

impl Task {
    pub fn is_suspended(&self) -> bool {
        self.suspended == Some(true)
    }

    pub fn is_started(&self) -> bool {
        self.suspended == Some(false)
    }

    /// For a root: the graph object that runs it.
    pub fn graph_object(&self) -> Option<&ObjectName> {
        self.graph
            .as_ref()
            .filter(|place| !place.is_finalizer)
            .map(|place| &place.graph)
    }

    /// It is suspended, and not merely because its graph object is.
    pub fn is_itself_suspended(&self) -> bool {
        self.is_suspended()
            && !self
                .graph
                .as_ref()
                .is_some_and(|place| place.has_graphs_state)
    }

    /// The tasks that must run before it.
    pub fn parents(&self) -> impl Iterator<Item = &ObjectName> {
        self.predecessors.iter().chain(&self.finalizes)
    }

    /// Nothing but `EXECUTE TASK` could start it.
    pub fn runs_by_hand(&self) -> bool {
        self.schedule.is_none() && self.code.condition.is_none() && self.parents().next().is_none()
    }

    /// When it was last suspended, if that was for its errors.
    pub fn gave_up_on(&self) -> Option<Time> {
        self.last_suspended_on
            .filter(|_| self.reason_code.as_deref() == Some("SUSPENDED_DUE_TO_ERRORS"))
    }

    /// It has not been resumed since it was created, replaced or cloned.
    pub fn was_never_started(&self) -> bool {
        self.is_suspended() && self.last_suspended_on.is_none() && self.last_committed_on.is_none()
    }

    /// When it was last created, changed or resumed.
    pub fn deployed_at(&self, snapshot: &Snapshot) -> Option<Time> {
        let resumed = snapshot.part::<Resumes>().tasks.get(self.name()).copied();
        self.header
            .created_on
            .max(self.last_committed_on)
            .max(resumed)
    }

    /// The time from its graph's last run to the next slot.
    pub fn period(&self, snapshot: &Snapshot, lineage: &Lineage) -> Option<Span> {
        let root = self.root(snapshot, lineage);
        let runs = snapshot.part::<Log<Runs>>().get(root.name());
        let last = runs.and_then(|runs| runs.last_scheduled);
        let last = last.unwrap_or(self.header.seen_at);
        Some(root.schedule.as_ref()?.next(last, last)? - last)
    }

    /// Itself if it stands alone, or its root is hidden.
    pub fn root<'a>(&'a self, snapshot: &'a Snapshot, lineage: &Lineage) -> &'a Self {
        snapshot
            .get::<Self>(lineage.root(self.name()))
            .unwrap_or(self)
    }

    /// Whether all that it writes is committed together.
    pub fn is_one_statement(&self) -> bool {
        let references = &self.code.references;
        references.complete
            && references.calls.is_empty()
            && sql::count_statements(&self.code.body) == 1
    }

    /// Whether it may run SQL that cannot be read.
    pub fn is_opaque(&self, snapshot: &Snapshot) -> bool {
        let procedures = &snapshot.part::<Definitions>().procedures;
        let is_hidden = |name| !procedures.contains_key(name);
        let references = self.references(snapshot);
        references
            .iter()
            .any(|references| !references.complete || references.calls.iter().any(is_hidden))
    }

    /// What its body and the procedures that it calls refer to.
    pub fn references<'a>(&'a self, snapshot: &'a Snapshot) -> Vec<Cow<'a, References>> {
        let procedures = &snapshot.part::<Definitions>().procedures;
        self.code
            .references
            .with_calls(self.name(), |name| procedures.get(name))
    }
}

impl Object for Task {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 50,
        name: "task",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn gave_up_at(&self) -> Option<Time> {
        self.gave_up_on().filter(|_| self.is_suspended())
    }

    fn runs_on(&self) -> Option<&str> {
        self.warehouse.as_deref()
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        if !Arc::ptr_eq(&before.code, &self.code) {
            differences.code("definition", &before.code.body, &self.code.body);
            differences.code("condition", &before.code.condition, &self.code.condition);
        }
        let [was, is] = [before, self].map(|task| task.schedule.as_deref().map(Schedule::text));
        differences.value("schedule", was, is);
        differences.code("predecessors", &before.predecessors, &self.predecessors);
    }

    fn is_stopped(&self) -> bool {
        self.is_suspended()
    }
}

/// `SUSPEND_TASK_AFTER_NUM_FAILURES` of the graphs that are failing.
#[derive(Clone, Debug, Default)]
pub struct FailureLimits {
    pub roots: Parameters<u32>,
}

part!(FailureLimits);

/// The tasks that were seen to resume in the last week.
#[derive(Clone, Debug, Default)]
pub struct Resumes {
    pub tasks: BTreeMap<ObjectName, Time>,
}

part!(Resumes);

impl Resumes {
    pub fn learned(before: &Snapshot, now: &Snapshot) -> Self {
        let mut tasks = now.part::<Self>().tasks.clone();
        tasks.retain(|_, at| now.as_of - *at < Span::days(7));
        for old in before
            .objects::<Task>()
            .iter()
            .filter(|task| task.is_suspended())
        {
            if let Some(task) = now.get::<Task>(old.name()).filter(|task| task.is_started()) {
                tasks.insert(task.name().clone(), task.header.seen_at);
            }
        }
        Self { tasks }
    }
}

/// What the runs of opaque tasks were seen to read and write.
#[derive(Clone, Debug, Default)]
pub struct Accesses {
    pub asked_at: Option<Time>,
    pub by_task: BTreeMap<ObjectName, Access>,
}

part!(Accesses);

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub asked_at: Time,
    pub reads: Vec<ObjectName>,
    pub writes: Vec<ObjectName>,
}
