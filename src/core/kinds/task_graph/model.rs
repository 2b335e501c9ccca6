//! A task graph as SHOW describes it.

use std::sync::Arc;

use crate::base::{ObjectName, Schedule, Time};
use crate::model::Differences;
use crate::model::{Header, InSql, Kind, KindDeclaration, Object, Text};

#[derive(Clone, Debug)]
pub struct TaskGraph {
    pub header: Header,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    pub schedule: Option<Arc<Schedule>>,
    pub condition: Option<String>,
    /// Its members run on this unless they name their own.
    pub default_warehouse: Option<Text>,
    pub last_suspended_on: Option<Time>,
    pub reason_code: Option<Text>,
    pub has_pending_changes: bool,
    /// From SHOW TASKS.
    pub root: Option<ObjectName>,
}

impl TaskGraph {
    /// It cannot be resumed, and only `EXECUTE TASK GRAPH` starts it.
    pub fn runs_by_hand(&self) -> bool {
        self.schedule.is_none() && self.condition.is_none()
    }
}

impl Object for TaskGraph {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 45,
        name: "task_graph",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn runs_on(&self) -> Option<&str> {
        self.default_warehouse.as_deref()
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        let [was, is] = [before, self].map(|graph| graph.schedule.as_deref().map(Schedule::text));
        differences.value("schedule", was, is);
        differences.code("condition", &before.condition, &self.condition);
    }

    fn is_stopped(&self) -> bool {
        self.suspended == Some(true)
    }
}
