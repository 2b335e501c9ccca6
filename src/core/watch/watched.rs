//! All that the rest of Frostwatch asks of a kind.

use super::description::Description;
use super::grant::Grant;
use super::metric::{MetricDeclaration, MetricsOutput};
use super::playback::Playback;
use super::poll::{Collection, HistoryReader, Poll, Update};
use super::stored_part::StoredPart;
use super::supply::Supply;
use crate::base::ObjectName;
use crate::model::Header;
use crate::model::{AccountSettings, Collector, Dependency, Kind, Lineage, Sightings, Snapshot};
use crate::query::{LookupLimits, Splits};
use crate::signals::{Context, Observation, Review, Signal};

/// A kind that SHOW lists implements [`Listed`](super::Listed) instead, and gets all of this from it.
pub trait Watched: Sync {
    fn kind(&self) -> Kind;

    fn signals(&self) -> &'static [Signal];

    /// Adds every signal that holds, so possibly several for one object.
    fn judge(&self, context: &Context<'_>, found: &mut Vec<Observation>);

    /// What has become of an open fault whose signals no longer hold. `last` is its latest bad news.
    fn review(&self, context: &Context<'_>, last: &Observation) -> Review;

    /// What shows that data gets through an object, and when it last did.
    fn supply(&self, _context: &Context<'_>, _name: &ObjectName) -> Supply {
        Supply::default()
    }

    /// Lets its baselines learn from faults that were dismissed, or have become normal. It gets those of all kinds.
    fn accept(&self, _accepted: &[Observation], _snapshot: &mut Snapshot) {}

    /// Whether its objects have names of three parts.
    fn is_in_a_schema(&self) -> bool {
        self.kind() != Kind::ACCOUNT
    }

    fn header<'a>(&self, snapshot: &'a Snapshot, name: &ObjectName) -> Option<&'a Header> {
        snapshot.listing(self.kind())?.header(name)
    }

    /// What is kept in `state_dir` and in recordings.
    fn stored(&self) -> &'static [StoredPart] {
        &[]
    }

    /// What the role needs in each database.
    fn grants(&self) -> &'static [Grant] {
        &[]
    }

    /// The collector that lists its objects.
    fn collector(&self) -> Option<Collector> {
        None
    }

    /// Readies a snapshot for these settings, and gives the collectors that they switch off.
    fn configure(&self, _account: &AccountSettings, _snapshot: &mut Snapshot) -> Vec<Collector> {
        Vec::new()
    }

    /// Its share of a state poll, unless it is not its turn.
    fn list<'a>(&self, _poll: &'a Poll<'a>, _splits: &'a mut Splits) -> Option<Collection<'a>> {
        None
    }

    /// Draws what follows from a state poll. `now` holds the new listings of all kinds.
    fn learn(&self, _before: &Snapshot, _now: &mut Snapshot, _sightings: &mut Sightings) {}

    /// Looks up parameters that cost a statement an object.
    fn look_up<'a>(&self, _poll: &'a Poll<'a>, _limits: LookupLimits) -> Option<Update<'a>> {
        None
    }

    /// What it reads on a warehouse.
    fn history(&self) -> &'static [HistoryReader] {
        &[]
    }

    /// Takes out of `present` what a first read of history has kept for a replay.
    fn playback(&self, _present: &mut Snapshot, _lineage: &Lineage) -> Option<Playback> {
        None
    }

    /// About how many statements a day listing it takes.
    fn statements_per_day(&self, _account: &AccountSettings, _snapshot: &Snapshot) -> f64 {
        0.0
    }

    fn dependencies(&self, _snapshot: &Snapshot, _add: &mut dyn FnMut(Dependency<'_>)) {}

    fn metrics(&self) -> Vec<MetricDeclaration> {
        Vec::new()
    }

    /// Writes the metrics in the order of [`Self::metrics`].
    fn write_metrics(&self, _context: &Context<'_>, _output: &mut MetricsOutput<'_>) {}

    /// Adds what its page says of an object.
    fn describe(&self, _context: &Context<'_>, _name: &ObjectName, _description: &mut Description) {
    }
}
