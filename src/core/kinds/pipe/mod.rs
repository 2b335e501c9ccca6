//! Pipes, and the files that they fail to load.

pub mod copy_history;
mod judge;
mod metrics;
pub mod model;
mod page;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::Pipe;
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot, Status};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{
    Cadence, Description, Grant, HistoryReader, Listed, Metric, Poll, Reach, StoredPart, Supply,
};

impl Listed for Pipe {
    const COLLECTOR: Collector = Collector::without_warehouse("pipes");
    const CADENCE: Cadence = Cadence::EveryPoll;
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("MONITOR", "PIPES").reaching(Reach::FutureOnly)];
    const STORED: &[StoredPart] = stored::PARTS;
    const HISTORY: &[HistoryReader] = &[copy_history::READER];

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        let is_ignored = |object: &Self| poll.account.policy.of(object).ignore;
        read::list(poll.source, splits, poll.snapshot.objects(), is_ignored).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        judge::judge(context, self, settings)
    }

    fn dependencies(&self, _: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        if let Some(table) = &self.target {
            add(Dependency::writes((Self::KIND, self.name()), table));
        }
    }

    fn review(&self, _: &Context<'_>, settings: &Settings, last: &Observation) -> Review {
        judge::review(self, settings, last)
    }

    fn supply(&self, _: &Context<'_>) -> Supply {
        // A pipe that runs may get no files, so only one that has loaded some is evidence.
        let status = self.status.as_ref().filter(|status| status.is_running());
        let loaded_at = self.status.as_ref().and_then(|status| status.last_ingested);
        Supply::works_if(status.is_some() && loaded_at.is_some(), self.header.seen_at)
            .changed_at(loaded_at)
    }

    fn describe(&self, context: &Context<'_>, description: &mut Description) {
        page::describe(context, self, description);
    }

    fn is_read(&self, context: &Context<'_>) -> bool {
        !self.status_denied
            && (self.status.is_some() || !context.health.is(Self::COLLECTOR, Status::Failed))
    }

    fn more_statements(pipes: &Listing<Self>) -> usize {
        read::status_statements(pipes.len())
    }
}
