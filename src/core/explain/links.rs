//! What the rules have found so far. The first rule to explain a fault has the last word on it.

use std::cell::Cell;
use std::rc::Rc;

use super::cause::SharedCause;
use super::inquiry::{FaultIndex, Inquiry};
use crate::base::{Span, Time};

/// Fewer that fail alike may be chance.
pub const MIN_ALIKE: usize = 3;

struct Entry {
    /// Itself for a root. Otherwise a fault above it, which each search moves up to the root.
    above: Cell<FaultIndex>,
    shared: Option<Rc<SharedCause>>,
    rule: Option<&'static str>,
    /// For a root: whether it or a symptom of it is above `info`.
    has_alerts: bool,
}

pub struct Links {
    entries: Vec<Entry>,
    rule: &'static str,
}

impl Links {
    pub(super) fn new(faults: &Inquiry<'_>) -> Self {
        let entry = |index| Entry {
            above: Cell::new(index),
            shared: None,
            rule: None,
            has_alerts: faults[index].alerts(),
        };
        Self {
            entries: faults.indexes().map(entry).collect(),
            rule: "",
        }
    }

    pub(super) fn begin(&mut self, rule: &'static str) {
        self.rule = rule;
    }

    fn entry(&self, fault: FaultIndex) -> &Entry {
        &self.entries[fault.position()]
    }

    pub fn root_of(&self, fault: FaultIndex) -> FaultIndex {
        let mut root = fault;
        while self.entry(root).above.get() != root {
            root = self.entry(root).above.get();
        }
        let mut step = fault;
        while step != root {
            step = self.entry(step).above.replace(root);
        }
        root
    }

    pub(super) fn has_alerts(&self, root: FaultIndex) -> bool {
        self.entry(root).has_alerts
    }

    pub(super) fn shared_cause(&self, root: FaultIndex) -> Option<&SharedCause> {
        self.entry(root).shared.as_deref()
    }

    pub(super) fn rule_of(&self, fault: FaultIndex) -> Option<&'static str> {
        self.entry(fault).rule
    }

    /// The roots that matter to someone, and that no rule has explained.
    pub fn unexplained(&self, faults: &Inquiry<'_>) -> Vec<FaultIndex> {
        let is_open = |it: &FaultIndex| self.has_alerts(*it) && self.rule_of(*it).is_none();
        faults.indexes().filter(is_open).collect()
    }

    /// Makes one fault a symptom of another. A link that would close a circle is left out, so one of them alerts.
    pub fn follows(&mut self, symptom: FaultIndex, cause: FaultIndex) {
        let root = self.root_of(cause);
        if self.rule_of(symptom).is_some() || root == symptom {
            return;
        }
        let entry = &mut self.entries[symptom.position()];
        entry.above.set(root);
        entry.rule = Some(self.rule);
        let has_alerts = std::mem::take(&mut entry.has_alerts);
        self.entries[root.position()].has_alerts |= has_alerts;
    }

    pub fn share(&mut self, roots: impl IntoIterator<Item = FaultIndex>, cause: SharedCause) {
        let cause = Rc::new(cause);
        for root in roots {
            let entry = &mut self.entries[root.position()];
            if entry.rule.is_none() {
                (entry.shared, entry.rule) = (Some(cause.clone()), Some(self.rule));
            }
        }
    }
}

/// Sorts `timed`, and gives its runs in which any [`MIN_ALIKE`] in a row lie within `window`.
pub fn clusters<T>(timed: &mut [(Time, T)], window: Span) -> Vec<&[(Time, T)]> {
    timed.sort_by_key(|(at, _)| *at);
    let is_close =
        |last: usize| last < timed.len() && timed[last].0 - timed[last + 1 - MIN_ALIKE].0 <= window;
    let (mut clusters, mut start) = (Vec::new(), 0);
    while start < timed.len() {
        let end = (start + MIN_ALIKE - 1..)
            .find(|last| !is_close(*last))
            .unwrap_or(start);
        if end - start >= MIN_ALIKE {
            clusters.push(&timed[start..end]);
            start = end;
        } else {
            start += 1;
        }
    }
    clusters
}
