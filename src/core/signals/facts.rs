//! What an observation was judged by, as values that later steps can compare.

use serde::{Deserialize, Serialize};

use super::fix::Fix;
use crate::base::{ObjectName, Span, Time};
use crate::model::{ObjectId, SnowflakeError};

/// Its times are by Snowflake's clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    /// The first failure or the suspension, or when it fell due.
    pub began: Option<Time>,
    /// The latest failure. Only work that succeeds after this ends the fault.
    pub failed_at: Option<Time>,
    /// For the mark of one event, such as a loss of rows: when that was. A later event is news.
    pub event_at: Option<Time>,
    /// When the object was last created, changed or resumed.
    pub deployed_at: Option<Time>,
    /// The time of the last data that it got.
    pub last_data: Option<Time>,
    /// The usual time from one of its runs or loads to the next.
    pub period: Option<Span>,
    /// What was usual before the fault. It is kept, since a baseline would otherwise learn the fault.
    pub baseline: Option<Baseline>,
    pub error: Option<SnowflakeError>,
    pub query_id: Option<String>,
    /// The task of its graph whose error that is.
    pub failed_task: Option<ObjectName>,
    /// The first table upstream that gets no rows, whether or not that has a fault.
    pub quiet_source: Option<ObjectName>,
    /// The step that was first seen to put a deadline at risk.
    pub delayed_by: Option<ObjectId>,
    pub suspension: Option<Suspension>,
    /// Trouble upstream could account for it.
    pub may_be_symptom: bool,
    /// History could say more about it.
    pub needs_history: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    Duration(Span),
    Rows(u64),
}

/// The object must be resumed before it runs again.
#[derive(Clone, Debug, PartialEq)]
pub struct Suspension {
    pub is_by_a_person: bool,
    pub at: Option<Time>,
    pub resume: Fix,
    /// In a script, it comes after the others. A root does, as no task of a started graph can be resumed.
    pub goes_last: bool,
}
