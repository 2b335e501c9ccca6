//! Tasks, alone and in graphs, and their runs.

pub mod access_history;
pub mod advice;
pub mod days;
mod dependencies;
pub mod dependents;
pub mod history;
pub mod judge;
mod judge_failing;
mod judge_slower;
pub mod judge_suspended;
mod judge_timing;
mod metrics;
pub mod model;
mod page;
pub mod parameters;
mod past;
mod read;
pub mod runs;
pub mod signals;
mod stored;
mod supply;
#[cfg(test)]
mod tests;
pub mod triggers;

use self::model::{Resumes, Task};
use self::triggers::WaitingRows;
use crate::model::{Collector, Dependency, Lineage, Listing, Settings, Snapshot};
use crate::query::{LookupLimits, Polled, Splits};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{
    Cadence, Description, Grant, HistoryReader, Listed, Metric, Playback, Poll, StoredPart, Supply,
    Update,
};

impl Listed for Task {
    const COLLECTOR: Collector = Collector::main_listing("tasks");
    const CADENCE: Cadence = Cadence::EveryPoll;
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("MONITOR", "TASKS")];
    const STORED: &[StoredPart] = stored::PARTS;
    const HISTORY: &[HistoryReader] = &[history::READER, access_history::READER];

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        judge::judge(context, self, settings)
    }

    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        dependencies::add_all(self, snapshot, add);
    }

    fn supply(&self, context: &Context<'_>) -> Supply {
        supply::supply(context, self)
    }

    fn describe(&self, context: &Context<'_>, description: &mut Description) {
        page::describe(context, self, description);
    }

    fn review(&self, context: &Context<'_>, settings: &Settings, last: &Observation) -> Review {
        judge::review(context, self, settings, last)
    }

    fn learn(before: &Snapshot, now: &mut Snapshot) {
        now.set_part(Resumes::learned(before, now));
        now.set_part(WaitingRows::learned(now));
    }

    fn playback(present: &mut Snapshot, lineage: &Lineage) -> Option<Playback> {
        // A task runs on its root's schedule.
        Some(Playback::take::<Self>(present, |task| {
            lineage.root(task).clone()
        }))
    }

    fn look_up<'a>(poll: &'a Poll<'a>, limits: LookupLimits) -> Option<Update<'a>> {
        Some(Box::pin(parameters::look_up(poll, limits)))
    }
}
