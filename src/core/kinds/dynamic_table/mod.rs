//! Dynamic tables and their refreshes.

mod advice;
pub mod graph_history;
pub mod history;
mod judge;
mod judge_suspended;
mod metrics;
pub mod model;
mod page;
mod past;
mod read;
pub mod refreshes;
pub mod signals;
mod stored;
mod supply;
#[cfg(test)]
mod tests;

use self::model::{DynamicTable, TargetLag};
use crate::model::{Collector, Dependency, Lineage, Listing, Object, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{
    Cadence, Description, Grant, HistoryReader, Listed, Metric, Playback, Poll, StoredPart, Supply,
};

impl Listed for DynamicTable {
    const COLLECTOR: Collector = Collector::main_listing("dynamic_tables");
    const CADENCE: Cadence = Cadence::EveryPoll;
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("MONITOR", "DYNAMIC TABLES")];
    const STORED: &[StoredPart] = stored::PARTS;
    const HISTORY: &[HistoryReader] = &[history::READER, graph_history::READER];

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        judge::judge(context, self, settings)
    }

    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        let this = (Self::KIND, self.name());
        for input in self.inputs(snapshot).unwrap_or_default() {
            add(Dependency::queries(this, input));
        }
        match self.target_lag {
            // A suspended table asks its inputs for no refresh.
            TargetLag::Fixed(target) if !self.is_suspended() => {
                add(Dependency::RefreshesWithin(this, target))
            }
            TargetLag::Downstream => add(Dependency::RefreshesOnDemand(this)),
            _ => {}
        }
    }

    fn review(&self, context: &Context<'_>, settings: &Settings, last: &Observation) -> Review {
        judge::review(context, self, settings, last)
    }

    fn playback(present: &mut Snapshot, _: &Lineage) -> Option<Playback> {
        Some(Playback::take::<Self>(present, Clone::clone))
    }

    fn supply(&self, context: &Context<'_>) -> Supply {
        supply::supply(context, self)
    }

    fn describe(&self, context: &Context<'_>, description: &mut Description) {
        page::describe(context, self, description);
    }
}
