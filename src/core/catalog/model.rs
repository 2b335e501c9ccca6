//! What costs a statement an object, and is therefore kept and only read again when it may have changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::base::{ObjectName, Span, Time};
use crate::kinds::task::model::Task;
use crate::model::{Definitions, Object};
use crate::sql::{self, Input, Language, References, Routine};

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// When the latest full pass began. Whatever was read before then is due, so the pass can stop and go on.
    pub full_pass_from: Option<Time>,
    /// By the schema of their tasks.
    pub schemas: BTreeMap<ObjectName, Arc<TaskParameters>>,
    /// The schema that is half read. It replaces its entry only when it is whole.
    pub draft: Option<(ObjectName, TaskParameters)>,
    /// Those that tasks call, directly or not.
    pub procedures: BTreeMap<ObjectName, Arc<Procedure>>,
    /// Those that a task, a dynamic table or a freshness check reads, directly or not.
    pub views: BTreeMap<ObjectName, Vec<Input>>,
    /// The CREATE statements of the views that lead to a stream, whose rows the audit follows through them.
    pub view_texts: BTreeMap<ObjectName, String>,
    /// Views that are read, but whose text is hidden or cannot be parsed.
    pub unreadable_views: BTreeSet<ObjectName>,
}

/// When something was read, and what SHOW told of it then.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub fingerprint: u32,
    pub read_at: Time,
}

#[derive(Clone, Debug, Default)]
pub struct TaskParameters {
    pub stamp: Stamp,
    /// `SUSPEND_TASK_AFTER_NUM_FAILURES`, or `None` where the role may not read it.
    pub failure_limits: BTreeMap<ObjectName, Option<u32>>,
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub stamp: Stamp,
    /// `None` if it is hidden, overloaded or in a language that is not read.
    pub body: Option<String>,
    pub language: Language,
    pub references: References,
}

impl Procedure {
    pub fn new(name: &ObjectName, routine: Option<Routine>, stamp: Stamp) -> Self {
        let references = routine
            .as_ref()
            .map(|routine| sql::routine_references(routine, name));
        Self {
            stamp,
            references: references.unwrap_or_default(),
            language: routine
                .as_ref()
                .map(|routine| routine.language)
                .unwrap_or_default(),
            body: routine.map(|routine| routine.body),
        }
    }
}

impl Catalog {
    pub fn start_full_pass_if_due(&mut self, now: Time) {
        if self
            .full_pass_from
            .is_none_or(|from| now - from >= Span::DAY || now < from - Span::HOUR)
        {
            self.full_pass_from = Some(now);
        }
    }

    /// Whether what was read of `name` can be kept, now that SHOW gives this fingerprint.
    pub fn still_holds(
        &self,
        name: &ObjectName,
        stamp: Stamp,
        fingerprint: u32,
        changes: &ChangedSchemas,
    ) -> bool {
        stamp.fingerprint == fingerprint
            && Some(stamp.read_at) >= self.full_pass_from
            && changes.latest(name) < Some(stamp.read_at)
    }

    pub fn failure_limit(&self, task: &ObjectName) -> Option<u32> {
        *self
            .schemas
            .get(&task.schema_only())?
            .failure_limits
            .get(task)?
    }

    /// Nothing for a procedure whose code cannot be read.
    pub fn routine(&self, name: &ObjectName) -> Option<Routine> {
        let procedure = self.procedures.get(name)?;
        Some(Routine {
            language: procedure.language,
            body: procedure.body.clone()?,
            runs_as_caller: procedure.references.depends_on_caller,
        })
    }

    /// What a task's body and the procedures read so far refer to.
    pub fn references<'a>(&'a self, task: &'a Task) -> Vec<Cow<'a, References>> {
        let procedure = |name: &ObjectName| Some(&self.procedures.get(name)?.references);
        task.code.references.with_calls(task.name(), procedure)
    }

    pub fn keep_only_texts_that_lead_to(&mut self, is_stream: impl Fn(&ObjectName) -> bool) {
        let mut readers = BTreeMap::<_, Vec<_>>::new();
        for (view, inputs) in &self.views {
            inputs
                .iter()
                .for_each(|input| readers.entry(&input.name).or_default().push(view));
        }
        let mut pending: Vec<_> = readers
            .keys()
            .copied()
            .filter(|name| is_stream(name))
            .collect();
        let mut leading = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let views = readers.get(name).into_iter().flatten().copied();
            pending.extend(views.filter(|view| leading.insert(*view)));
        }
        self.view_texts.retain(|view, _| leading.contains(view));
    }

    pub fn definitions(&self) -> Definitions {
        let readable = self
            .procedures
            .iter()
            .filter(|(_, procedure)| procedure.body.is_some());
        Definitions {
            procedures: readable
                .map(|(name, procedure)| (name.clone(), procedure.references.clone()))
                .collect(),
            views: self.views.clone(),
        }
    }
}

/// What ACCOUNT_USAGE has told of changes that SHOW does not reveal.
#[derive(Clone, Debug, Default)]
pub struct ChangedSchemas {
    pub(super) asked_at: Option<Time>,
    pub(super) answered_at: Option<Time>,
    pub(super) refused_at: Option<Time>,
    /// By schema. A database has an empty schema.
    pub(super) altered: BTreeMap<ObjectName, Time>,
}

impl ChangedSchemas {
    /// How late a change can appear.
    const MARGIN: Span = Span::hours(3);

    pub fn may_ask(&self, now: Time, every: Span) -> bool {
        self.refused_at.is_none_or(|at| now - at >= Span::DAY)
            && self
                .asked_at
                .is_none_or(|at| now.floor(every) != at.floor(every))
    }

    /// The earliest change that may be news. The daily full pass covers whatever is older than a day.
    pub fn news_from(&self, now: Time) -> Time {
        self.answered_at
            .unwrap_or_default()
            .clamp(now - Span::DAY, now)
            - Self::MARGIN
    }

    pub fn note_answer(&mut self, asked_at: Time, altered: Vec<(ObjectName, Time)>) {
        (self.asked_at, self.answered_at, self.refused_at) = (Some(asked_at), Some(asked_at), None);
        self.altered.retain(|_, at| asked_at - *at < Span::days(2));
        for (schema, at) in altered {
            let latest = self.altered.entry(schema).or_insert(at);
            *latest = at.max(*latest);
        }
    }

    pub fn note_failure(&mut self, asked_at: Time, was_refused: bool) {
        (self.asked_at, self.refused_at) = (Some(asked_at), was_refused.then_some(asked_at));
    }

    fn latest(&self, name: &ObjectName) -> Option<Time> {
        let scopes = [name.schema_only(), ObjectName::new(name.database(), "", "")];
        scopes
            .iter()
            .filter_map(|scope| self.altered.get(scope))
            .max()
            .copied()
    }
}
