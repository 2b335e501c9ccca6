//! Tasks and their runs in a replay.

use super::model::Task;
use super::runs::{Run, Runs};
use super::signals::TASK_FAILING;
use crate::base::Time;
use crate::model::{Failure, part};
use crate::query::Past;
use crate::signals::Signal;
use crate::watch::Rewind;

part!(Past<Run>);

impl Rewind for Task {
    type Attempt = Run;
    type Summary = Runs;

    /// A gap in its runs is not replayed as overdue, since someone may have suspended it on purpose.
    const REPLAYED_SIGNAL: Signal = TASK_FAILING;

    fn fold(runs: &mut Runs, run: Run, failure: Option<Box<Failure>>) {
        runs.add(run, failure);
    }

    fn as_of(&self, time: Time, _: Option<&Runs>) -> Self {
        let mut task = Self {
            suspended: Some(false),
            last_suspended_on: None,
            reason_code: None,
            last_committed_on: self.last_committed_on.filter(|at| *at <= time),
            ..self.clone()
        };
        task.header.rewind(time);
        task
    }
}
