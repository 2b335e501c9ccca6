//! Snowflake's own alerts: a condition that is tested on a schedule, and an action.

mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::Alert;
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart};

impl Listed for Alert {
    const COLLECTOR: Collector = Collector::without_warehouse("alerts");
    const CADENCE: Cadence = Cadence::Optional(5);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("MONITOR", "ALERTS")];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    fn dependencies(&self, _: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        let this = (Self::KIND, self.name());
        self.references
            .reads
            .iter()
            .for_each(|table| add(Dependency::reads(this, table)));
        self.references
            .writes
            .iter()
            .for_each(|table| add(Dependency::writes(this, table)));
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add(
            "State",
            self.suspended
                .map(|suspended| if suspended { "suspended" } else { "started" }),
        );
        description.add(
            "Suspended by",
            (self.is_stopped() && self.was_auto_suspended).then_some("Snowflake, for its failures"),
        );
        description.add("Schedule", self.schedule.as_ref());
        description.add("Warehouse", self.warehouse.as_ref());
    }
}
