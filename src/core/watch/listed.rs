//! All that a kind which SHOW lists must say of itself.

use super::description::Description;
use super::grant::Grant;
use super::metric::Metric;
use super::playback::Playback;
use super::poll::{HistoryReader, Poll, Update};
use super::stored_part::StoredPart;
use super::supply::Supply;
use crate::base::Span;
use crate::model::{
    AccountSettings, Collector, Dependency, Expect, Lineage, Listing, Object, Settings, Snapshot,
};
use crate::query::{LookupLimits, Polled, Splits};
use crate::signals::{Context, Observation, Review, Signal};

/// How often a kind is listed, in state polls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cadence {
    EveryPoll,
    /// Many accounts lack the feature or have none of the kind. Those are asked in one of 30 polls, and the others in
    /// one of this many. If Snowflake refuses the SHOW, and the account never had such an object, it has none.
    Optional(u64),
}

impl Cadence {
    const WHILE_ABSENT: u64 = 30;

    /// Where polls are over a minute apart, fewer are skipped, so that the wait in minutes stays the same.
    pub fn polls_apart(self, has_objects: bool, state: Span) -> u64 {
        let polls = match self {
            Self::EveryPoll => 1,
            Self::Optional(polls) if has_objects => polls,
            Self::Optional(_) => Self::WHILE_ABSENT,
        };
        ((Span::MINUTE * polls as i64).0 / state.0.max(1)).clamp(1, polls as i64) as u64
    }
}

pub trait Listed: Object {
    const COLLECTOR: Collector;
    const CADENCE: Cadence;
    const SIGNALS: &[Signal];
    const METRICS: &[Metric<Self>];
    const GRANTS: &[Grant];
    const STORED: &[StoredPart];
    const HISTORY: &[HistoryReader] = &[];
    const IS_IN_A_SCHEMA: bool = true;

    fn list(poll: &Poll<'_>, splits: &mut Splits) -> impl Future<Output = Polled<Listing<Self>>>;

    /// Every signal that holds.
    fn judge(&self, context: &Context<'_>, settings: &Settings) -> Vec<Observation>;

    /// What it reads, writes, waits for and starts.
    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>));

    /// The facts on its page.
    fn describe(&self, context: &Context<'_>, description: &mut Description);

    /// What has become of a fault whose signals no longer hold. A kind that SHOW alone tells of needs no more.
    fn review(&self, _context: &Context<'_>, settings: &Settings, _last: &Observation) -> Review {
        match self.is_stopped() && settings.expect == Some(Expect::Suspended) {
            true => Review::Silenced,
            false => Review::Sound,
        }
    }

    /// See [`Watched::supply`](super::Watched::supply). For most kinds, SHOW reporting it sound is the evidence.
    fn supply(&self, _context: &Context<'_>) -> Supply {
        Supply::works_if(!self.is_stopped(), self.header().seen_at)
    }

    /// Whether the configuration asks for the kind.
    fn is_enabled(_account: &AccountSettings) -> bool {
        true
    }

    /// Whether all that its signals depend on has been read, where that is more than its row of SHOW.
    fn is_read(&self, _context: &Context<'_>) -> bool {
        true
    }

    /// See [`Watched::learn`](super::Watched::learn).
    fn learn(_before: &Snapshot, _now: &mut Snapshot) {}

    /// See [`Watched::look_up`](super::Watched::look_up).
    fn look_up<'a>(_poll: &'a Poll<'a>, _limits: LookupLimits) -> Option<Update<'a>> {
        None
    }

    /// See [`Watched::playback`](super::Watched::playback).
    fn playback(_present: &mut Snapshot, _lineage: &Lineage) -> Option<Playback> {
        None
    }

    /// The statements that one listing of `objects` takes beside its SHOW.
    fn more_statements(_objects: &Listing<Self>) -> usize {
        0
    }
}
