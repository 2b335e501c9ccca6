//! Snowpipe Streaming channels. Their status takes write privileges, so they are only watched on request.

mod judge;
mod metrics;
pub mod model;
mod page;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::Channel;
use crate::kinds::pipe::model::Pipe;
use crate::model::{
    AccountSettings, Collector, Dependency, Listing, Object, Settings, Snapshot, Status,
};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, StoredPart, Supply};

impl Listed for Channel {
    const COLLECTOR: Collector = Collector::without_warehouse("channels");
    const CADENCE: Cadence = Cadence::EveryPoll;
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] = &[];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        let is_ignored = |object: &Self| poll.account.policy.of(object).ignore;
        read::list(poll.source, splits, poll.snapshot.objects(), is_ignored).await
    }

    fn judge(&self, _: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        judge::judge(self, settings)
    }

    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        let pipe = self
            .name()
            .pipe()
            .and_then(|pipe| snapshot.get::<Pipe>(&self.name().sibling(pipe)));
        if let Some(table) = pipe
            .and_then(|pipe| pipe.target.as_ref())
            .or(self.table.as_ref())
        {
            add(Dependency::writes((Self::KIND, self.name()), table));
        }
    }

    fn supply(&self, _: &Context<'_>) -> Supply {
        let is_healthy = self.status.as_ref().and_then(|status| status.is_healthy());
        Supply::works_if(is_healthy == Some(true), self.header.seen_at)
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        page::describe(self, description);
    }

    fn is_enabled(account: &AccountSettings) -> bool {
        account.channels
    }

    fn is_read(&self, context: &Context<'_>) -> bool {
        self.status.is_some() || !context.health.is(Self::COLLECTOR, Status::Failed)
    }
}
