//! Resource monitors, which stop warehouses when their credits are spent. Few roles can see one.

mod metrics;
pub mod model;
mod read;
pub mod signals;
mod spending;
mod stored;
#[cfg(test)]
mod tests;

use self::model::ResourceMonitor;
use self::spending::Spending;
use crate::model::{Collector, Dependency, Listing, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart};

impl Listed for ResourceMonitor {
    const COLLECTOR: Collector = Collector::without_warehouse("resource_monitors");
    const CADENCE: Cadence = Cadence::Optional(1);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[];
    const STORED: &[StoredPart] = stored::PARTS;
    const IS_IN_A_SCHEMA: bool = false;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    fn dependencies(&self, _: &Snapshot, _: &mut dyn FnMut(Dependency<'_>)) {}

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add("Level", self.level);
        description.add("Credits used", self.used);
        description.add("Quota", self.quota);
        description.add(
            "Suspends at",
            self.suspends_at.map(|percent| format!("{percent}%")),
        );
        description.add("Frequency", self.frequency);
        description.add("Next reset", self.interval().map(|(_, reset)| reset));
        description.add("Ends", self.end_time);
    }

    fn learn(_: &Snapshot, now: &mut Snapshot) {
        Spending::learn(now);
    }
}
