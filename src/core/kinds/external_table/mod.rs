//! External tables: files on a stage that are read as a table.

mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::ExternalTable;
use crate::model::{Collector, Dependency, Listing, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart, Supply};

impl Listed for ExternalTable {
    const COLLECTOR: Collector = Collector::without_warehouse("external_tables");
    const CADENCE: Cadence = Cadence::Optional(5);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[Grant::new("REFERENCES", "EXTERNAL TABLES")];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    /// Its rows come from outside Snowflake. What reads it names it as a table.
    fn dependencies(&self, _: &Snapshot, _: &mut dyn FnMut(Dependency<'_>)) {}

    fn supply(&self, _: &Context<'_>) -> Supply {
        // That it is valid does not show that files still arrive.
        Supply::default()
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add("Stage", self.stage.as_ref());
        description.add(
            "State",
            self.invalid
                .map(|invalid| if invalid { "invalid" } else { "valid" }),
        );
        description.add("Invalid because", self.invalid_reason.as_ref());
        description.add("Last refresh", self.last_refreshed_on);
    }
}
