//! What costs a statement an object, and is therefore kept and only read again when it may have changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Definitions, ObjectName, Span, Time};
use crate::sql::{Input, References};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalog {
    /// When the latest full pass began. Whatever was read before then is due, so the pass can stop and go on.
    pub full_pass_from: Option<Time>,
    /// By [`schema_of`] their tasks.
    pub schemas: BTreeMap<ObjectName, Arc<TaskParameters>>,
    /// The schema that is half read. It replaces its entry only when it is whole.
    pub draft: Option<(ObjectName, TaskParameters)>,
    /// Those that tasks call, directly or not.
    pub procedures: BTreeMap<ObjectName, Arc<Procedure>>,
    /// Those that a dynamic table or a freshness check reads, directly or not.
    pub views: BTreeMap<ObjectName, Vec<Input>>,
}

/// When something was read, and what SHOW told of it then.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub fingerprint: u32,
    pub read_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskParameters {
    pub stamp: Stamp,
    /// `SUSPEND_TASK_AFTER_NUM_FAILURES`, or `None` where the role may not read it.
    pub failure_limits: BTreeMap<ObjectName, Option<u32>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Procedure {
    pub stamp: Stamp,
    /// `None` if it is hidden, overloaded or not SQL.
    pub body: Option<String>,
    pub references: References,
}

/// The name with its last part left empty.
pub fn schema_of(name: &ObjectName) -> ObjectName {
    name.sibling("")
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
        changes: &Changes,
    ) -> bool {
        stamp.fingerprint == fingerprint
            && Some(stamp.read_at) >= self.full_pass_from
            && changes.latest(name) < Some(stamp.read_at)
    }

    pub fn failure_limit(&self, task: &ObjectName) -> Option<u32> {
        *self
            .schemas
            .get(&schema_of(task))?
            .failure_limits
            .get(task)?
    }

    pub fn procedure_body(&self, procedure: &ObjectName) -> Option<&str> {
        self.procedures.get(procedure)?.body.as_deref()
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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    asked_at: Option<Time>,
    answered_at: Option<Time>,
    refused_at: Option<Time>,
    /// By schema. A database has an empty schema.
    altered: BTreeMap<ObjectName, Time>,
}

impl Changes {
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
        let scopes = [schema_of(name), ObjectName::new(name.database(), "", "")];
        scopes
            .iter()
            .filter_map(|scope| self.altered.get(scope))
            .max()
            .copied()
    }
}
