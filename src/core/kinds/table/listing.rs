//! The tables that SHOW lists, with what is learned of each.
//!
//! They are a part of the snapshot, and not one of its listings: most are no step of any pipeline, so they count
//! neither as its objects nor towards whether all of it was read.

use std::collections::BTreeMap;

use super::learning::{Learner, State};
use crate::base::{ObjectName, Span, Time};
use crate::model::{Header, Kind, Listing, Object, Past, Policy, Settings, Snapshot, part};

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub header: Header,
    /// A dynamic table has signals of its own, so only its changes are of use.
    pub is_dynamic: bool,
    /// Boxed, since the rows of a listing are copied while it is put together.
    pub learner: Box<Learner>,
    pub last_gain: Option<Gain>,
}

/// A table got more rows between these two times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    pub after: Time,
    pub seen_at: Time,
}

impl Table {
    /// `None` for a dynamic table, whose own kind tells of it.
    pub fn past(&self) -> Option<Past> {
        const LATELY: Span = Span::days(7);
        let (learner, now) = (&self.learner, self.header.seen_at);
        let age = self.header.created_on.map(|created| now - created);
        let was_running = learner.last_load().is_some_and(|at| now - at < LATELY)
            && learner.is_loaded_regularly();
        (!self.is_dynamic).then(|| Past {
            was_running,
            was_established: age.max(Some(learner.observed_for())) > Some(Past::ESTABLISHED),
            was_watched: was_running && learner.state() == State::Watched,
            writes: Vec::new(),
        })
    }
}

impl Object for Table {
    const KIND: Kind = Kind::TABLE;

    fn header(&self) -> &Header {
        &self.header
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub listed: Listing<Table>,
    /// When SHOW TABLES was last sent.
    pub read_at: Option<Time>,
    /// Those that vanished lately. A table that is dropped and created again keeps its past.
    pub vanished: BTreeMap<ObjectName, Table>,
    /// Whether they have been taught from `TABLE_DML_HISTORY`.
    pub is_backfilled: bool,
}

part!(Tables);

impl Tables {
    /// Those whose loads are judged.
    pub fn plain(&self) -> impl Iterator<Item = &Table> {
        self.listed.iter().filter(|table| !table.is_dynamic)
    }

    pub fn get_plain(&self, name: &ObjectName) -> Option<&Table> {
        self.listed.get(name).filter(|table| !table.is_dynamic)
    }

    pub fn owner(&self, name: &ObjectName) -> Option<&str> {
        self.listed.get(name)?.header.owner.as_deref()
    }

    /// Also for a view, or another table that is not listed.
    pub fn settings(snapshot: &Snapshot, policy: &Policy, name: &ObjectName) -> Settings {
        policy.settings(Kind::TABLE, name, snapshot.part::<Self>().owner(name))
    }

    /// How many are in each state, but for those that are ignored.
    pub fn counts(&self, policy: &Policy) -> [(State, usize); 3] {
        State::ALL.map(|state| {
            let in_state = self.plain().filter(|table| table.learner.state() == state);
            (
                state,
                in_state.filter(|table| !policy.of(*table).ignore).count(),
            )
        })
    }
}
