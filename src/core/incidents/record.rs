//! The incidents that have closed for good, and how many there have been.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::incident::Incident;
use crate::base::{Span, Time};

const KEPT_FOR: Span = Span::days(90);
/// Past either of these, the oldest go early.
const MAX_INCIDENTS: usize = 10_000;
const MAX_FAULTS: usize = 200_000;

/// In the order in which they closed.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub incidents: Vec<Arc<Incident>>,
}

impl Record {
    pub fn has_expired_ones(&self, now: Time) -> bool {
        self.incidents
            .first()
            .is_some_and(|oldest| has_expired(oldest, now))
    }

    pub fn add(&mut self, closed: impl IntoIterator<Item = Incident>, now: Time) {
        self.incidents.extend(closed.into_iter().map(Arc::new));
        let mut faults = 0;
        let newest = self
            .incidents
            .iter()
            .rev()
            .take(MAX_INCIDENTS)
            .take_while(|incident| {
                faults += incident.members.len();
                faults <= MAX_FAULTS && !has_expired(incident, now)
            });
        let dropped = self.incidents.len() - newest.count();
        self.incidents.drain(..dropped);
    }
}

fn has_expired(incident: &Incident, now: Time) -> bool {
    incident
        .closed_at
        .is_some_and(|closed| now - closed > KEPT_FOR)
}

/// Each by the kind of the cause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    pub opened: BTreeMap<String, u64>,
    pub closed: BTreeMap<String, u64>,
    /// From the start of each to its end.
    pub lasted: BTreeMap<String, Span>,
}
