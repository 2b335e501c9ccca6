//! Streams: the changes of a table that wait for a consumer.

mod judge;
mod metrics;
pub mod model;
mod page;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;
mod windows;

use self::model::Stream;
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot};
use crate::query::{LookupLimits, Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{
    Cadence, Description, Grant, Listed, Metric, PassesOn, Poll, StoredPart, Supply, Update,
};

impl Listed for Stream {
    const COLLECTOR: Collector = Collector::main_listing("streams");
    const CADENCE: Cadence = Cadence::EveryPoll;
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("SELECT", "STREAMS")];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        judge::judge(context, self, settings)
    }

    fn dependencies(&self, _: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        for table in self.source.iter().chain(&self.base_tables) {
            add(Dependency::reads((Self::KIND, self.name()), table));
        }
    }

    fn supply(&self, _: &Context<'_>) -> Supply {
        Supply::default().passes_on(PassesOn::AllNews)
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        page::describe(self, description);
    }

    fn learn(before: &Snapshot, now: &mut Snapshot) {
        windows::learn(before, now);
    }

    fn look_up<'a>(poll: &'a Poll<'a>, limits: LookupLimits) -> Option<Update<'a>> {
        Some(Box::pin(windows::look_up(poll, limits)))
    }
}
