//! Iceberg tables, and the automatic refresh that follows an outside catalog.

mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::IcebergTable;
use crate::base::grouped;
use crate::model::{Collector, Dependency, Listing, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart, Supply};

impl Listed for IcebergTable {
    const COLLECTOR: Collector = Collector::without_warehouse("iceberg_tables");
    const CADENCE: Cadence = Cadence::Optional(5);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("REFERENCES", "ICEBERG TABLES")];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    /// What reads or writes it names it as a table.
    fn dependencies(&self, _: &Snapshot, _: &mut dyn FnMut(Dependency<'_>)) {}

    fn supply(&self, _: &Context<'_>) -> Supply {
        let is_followed = self.refresh_state == Some(model::AutoRefresh::Running);
        Supply::works_if(is_followed, self.header.seen_at).changed_at(self.last_updated)
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add(
            "Automatic refresh",
            self.refresh_state
                .map(|state| state.as_str().replace('_', " ")),
        );
        description.error = self.refresh_error.as_deref().map(str::to_owned);
        description.add("Waiting snapshots", self.pending_snapshots.map(grouped));
        description.add("Last update", self.last_updated);
    }
}
