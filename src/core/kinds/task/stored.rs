//! How tasks and their runs are written to disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::days::Days;
use super::model::GraphPlace;
use super::model::{Access, Accesses, FailureLimits, Resumes, Task, TaskCode};
use super::runs::EarlierWait;
use super::runs::{Run, RunState, Runs};
use super::triggers::WaitingRows;
use crate::base::{ObjectName, Schedule, Span, Time, stored_as};
use crate::kinds::table::listing::Gain;
use crate::model::{Failure, Header, Log, Parameters, Streak, Text};
use crate::sql::References;
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[
    StoredPart::listing::<Task>("tasks"),
    StoredPart::of::<Log<Runs>>("runs", Kept::WithHistory),
    StoredPart::of::<Accesses>("accesses", Kept::WithHistory),
    StoredPart::of::<Resumes>("resumes", Kept::WithFindings),
    StoredPart::of::<WaitingRows>("waiting_rows", Kept::WithFindings),
    StoredPart::of::<FailureLimits>("failure_limits", Kept::OnlyInRecordings),
];

stored_as! {
    struct StoredAccesses for Accesses {
        "asked_at" => asked_at: Option<Time>,
        "by_task" => by_task: BTreeMap<ObjectName, Access>,
    }
}

stored_as! {
    struct StoredAccess for Access {
        "asked_at" => asked_at: Time,
        "reads" => reads: Vec<ObjectName>,
        "writes" => writes: Vec<ObjectName>,
    }
}

stored_as! {
    struct StoredTask for Task {
        "header" => header: Header,
        "warehouse" => warehouse: Option<Text>,
        "suspended" => suspended: Option<bool>,
        "schedule" => schedule: Option<Arc<Schedule>>,
        "predecessors" => predecessors: Vec<ObjectName>,
        "finalizes" => finalizes: Option<ObjectName>,
        #[serde(default)] "graph" => graph: Option<Box<GraphPlace>>,
        "code" => code: Arc<TaskCode>,
        "last_committed_on" => last_committed_on: Option<Time>,
        "last_suspended_on" => last_suspended_on: Option<Time>,
        "reason_code" => reason_code: Option<Text>,
    }
}

stored_as! {
    struct StoredGraphPlace for GraphPlace {
        "graph" => graph: ObjectName,
        "is_finalizer" => is_finalizer: bool,
        "has_graphs_state" => has_graphs_state: bool,
    }
}

stored_as! {
    struct StoredTaskCode for TaskCode {
        "body" => body: String,
        "condition" => condition: Option<String>,
        "waits_for" => waits_for: Vec<ObjectName>,
        "references" => references: References,
    }
}

stored_as! {
    struct StoredRuns for Runs {
        "known_from" => known_from: Time,
        "recent" => recent: Vec<Run>,
        "unfinished" => unfinished: Vec<Run>,
        "running_query" => running_query: Option<(Time, String)>,
        "earlier_waits" => earlier_waits: Vec<EarlierWait>,
        #[serde(default)] "days" => days: Days,
        "last_scheduled" => last_scheduled: Option<Time>,
        "last_success" => last_success: Option<Time>,
        #[serde(default)] "last_skipped" => last_skipped: Option<Time>,
        #[serde(default)] "failures" => failures: Vec<Time>,
        #[serde(default)] "success_before_failure" => success_before_failure: Option<Time>,
        "last_failure" => last_failure: Option<Box<Failure>>,
        "streak" => streak: Streak,
        "counts" => counts: Vec<(RunState, u64)>,
        "missed" => missed: u64,
    }
}

stored_as! {
    struct StoredWaitingRows for WaitingRows {
        "tasks" => tasks: BTreeMap<ObjectName, BTreeMap<ObjectName, Gain>>,
    }
}

stored_as! {
    struct StoredResumes for Resumes {
        "tasks" => tasks: BTreeMap<ObjectName, Time>,
    }
}

stored_as! {
    struct StoredFailureLimits for FailureLimits {
        "roots" => roots: Parameters<u32>,
    }
}

/// Its scheduled time, its state, whether it is a retry, and how long after that time it started and ended.
#[derive(Serialize, Deserialize)]
struct StoredRun(Time, RunState, bool, Option<Span>, Option<Span>);

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let ended = self.ended().map(|ended| ended - self.scheduled);
        StoredRun(
            self.scheduled,
            self.state,
            self.is_retry,
            self.wait(),
            ended,
        )
        .serialize(output)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let StoredRun(scheduled, state, is_retry, started, ended) = StoredRun::deserialize(input)?;
        let [started, ended] = [started, ended].map(|after| Some(scheduled + after?));
        let mut run = Self::new(scheduled, state, started, ended);
        run.is_retry = is_retry;
        Ok(run)
    }
}

/// The hour in which a run was scheduled, and its wait.
#[derive(Serialize, Deserialize)]
struct StoredEarlierWait(Time, Span);

impl Serialize for EarlierWait {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let (hour, wait) = (*self).into();
        StoredEarlierWait(hour, wait).serialize(output)
    }
}

impl<'de> Deserialize<'de> for EarlierWait {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        StoredEarlierWait::deserialize(input)
            .map(|StoredEarlierWait(hour, wait)| (hour, wait).into())
    }
}
