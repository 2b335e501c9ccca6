//! Task graph objects (`CREATE TASK GRAPH`, a preview), which hold what a root task otherwise does.

mod members;
mod metrics;
pub mod model;
mod read;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use self::model::TaskGraph;
use crate::base::Schedule;
use crate::kinds::task::model::Task;
use crate::model::{Collector, Dependency, Listing, Object, Settings, Snapshot};
use crate::query::{Polled, Splits};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{Cadence, Description, Grant, Listed, Metric, Poll, Reach, StoredPart};

impl Listed for TaskGraph {
    const COLLECTOR: Collector = Collector::without_warehouse("task_graphs");
    const CADENCE: Cadence = Cadence::Optional(2);
    const SIGNALS: &[Signal] = signals::SIGNALS;
    const METRICS: &[Metric<Self>] = metrics::METRICS;
    const GRANTS: &[Grant] =
        &[Grant::new("MONITOR", "TASK GRAPHS").reaching(Reach::WhereAvailable)];
    const STORED: &[StoredPart] = stored::PARTS;

    async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Listing<Self>> {
        read::list(poll.source, splits, poll.snapshot.objects()).await
    }

    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation> {
        Vec::from_iter(signals::judge(context, self, settings))
    }

    fn dependencies(&self, _: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        if let Some(root) = &self.root {
            add(Dependency::Feeds(
                (Self::KIND, self.name()),
                (Task::KIND, root),
            ));
        }
    }

    fn review(&self, context: &Context<'_>, settings: &Settings, last: &Observation) -> Review {
        signals::review(context, self, settings, last)
    }

    fn describe(&self, _: &Context<'_>, description: &mut Description) {
        description.add(
            "State",
            self.suspended
                .map(|suspended| if suspended { "suspended" } else { "started" }),
        );
        description.add(
            "Suspended",
            self.last_suspended_on.filter(|_| self.is_stopped()),
        );
        description.add(
            "Reason",
            self.reason_code.as_ref().filter(|_| self.is_stopped()),
        );
        description.add("Schedule", self.schedule.as_deref().map(Schedule::text));
        description.add("Condition", self.condition.as_ref());
        description.add("Root task", self.root.as_ref());
        description.add(
            "Changes",
            self.has_pending_changes
                .then_some("some are not yet committed"),
        );
    }

    fn learn(before: &Snapshot, now: &mut Snapshot) {
        members::join(before, now);
    }
}
