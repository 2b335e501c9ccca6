//! Materialized views. One that is behind only makes queries slower, and one that is invalid fails them.

mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::MaterializedView;
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{
    Cadence, Description, Grant, Listed, Metric, PassesOn, Poll, Reach, StoredPart, Supply,
};

impl Listed for MaterializedView {
    const COLLECTOR: Collector = Collector::without_warehouse("materialized_views");
    const CADENCE: Cadence = Cadence::Optional(5);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] =
        &[Grant::new("REFERENCES", "MATERIALIZED VIEWS").reaching(Reach::WhereAvailable)];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    fn dependencies(&self, _: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        if let Some(source) = &self.source {
            add(Dependency::reads((Self::KIND, self.name()), source));
        }
    }

    fn supply(&self, _: &Context<'_>) -> Supply {
        Supply::default().passes_on(PassesOn::AllNews)
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add("Source", self.source.as_ref());
        description.add(
            "State",
            self.invalid
                .map(|invalid| if invalid { "invalid" } else { "valid" }),
        );
        description.error = self.invalid_reason.as_deref().map(str::to_owned);
        description.add("Last refresh", self.refreshed_on);
        description.add("Behind by", self.behind_by);
    }
}
