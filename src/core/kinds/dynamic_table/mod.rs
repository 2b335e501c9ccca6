//! Dynamic tables and their refreshes.

pub mod graph_history;
pub mod history;
mod judge;
mod metrics;
pub mod model;
mod page;
mod read;
pub mod refreshes;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::{DynamicTable, TargetLag};
use crate::findings::{Context, Finding, Signal};
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::watch::Suspension;
use crate::watch::{Cadence, Description, Grant, HistoryReader, Listed, Metric, Poll, StoredPart};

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

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Finding> {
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

    fn suspension(&self, context: &Context<'_>) -> Option<Suspension> {
        judge::suspension(context, self)
    }

    fn describe(&self, context: &Context<'_>, description: &mut Description) {
        page::describe(context, self, description);
    }
}
