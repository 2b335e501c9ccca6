//! Warehouses: whether they can run anything, and what their time costs.

pub mod advice;
mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;
pub mod users;

use self::model::Warehouse;
use crate::model::{Collector, Dependency, Listing, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart};

impl Listed for Warehouse {
    const COLLECTOR: Collector = Collector::WAREHOUSES;
    const CADENCE: Cadence = Cadence::EveryPoll;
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
        let state = match (self.is_disabled, self.is_suspended) {
            (true, _) => "disabled",
            (_, true) => "suspended",
            _ => "available",
        };
        description.add("State", Some(state));
        description.add("Size", Some(&self.size));
        description.add("Resumes by itself", self.auto_resume);
        description.add("Suspends after", self.auto_suspend);
        description.add("Queued statements", self.queued);
        description.add("Resource monitor", self.resource_monitor.as_ref());
    }
}
