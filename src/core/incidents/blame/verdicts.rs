//! Which shared cause each tree of findings has been put down to.

use std::rc::Rc;

use crate::base::{Span, Time};
use crate::incidents::cause::Cause;
use crate::incidents::scene::Scene;
use crate::model::ObjectId;

/// Fewer that fail alike may be chance.
pub const FEWEST_ALIKE: usize = 3;

#[derive(Debug)]
pub struct Blame {
    pub cause: Cause,
    pub summary: String,
    pub advice: String,
    /// The objects that it has stopped, and that have no finding yet.
    pub also_stopped: Vec<ObjectId>,
}

impl Blame {
    pub fn new(cause: Cause, summary: String, advice: String) -> Self {
        Self {
            cause,
            summary,
            advice,
            also_stopped: Vec::new(),
        }
    }
}

pub struct Verdicts(Vec<Option<Rc<Blame>>>);

impl Verdicts {
    pub(super) fn new(scene: &Scene<'_>) -> Self {
        Self(vec![None; scene.findings.len()])
    }

    pub fn of(&self, root: usize) -> Option<&Blame> {
        self.0[root].as_deref()
    }

    /// The roots that nothing has been blamed for yet.
    pub(super) fn unexplained(&self, scene: &Scene<'_>) -> Vec<usize> {
        scene
            .roots()
            .filter(|root| self.0[*root].is_none())
            .collect()
    }

    pub(super) fn give(&mut self, roots: impl IntoIterator<Item = usize>, blame: Blame) {
        let blame = Rc::new(blame);
        for root in roots {
            self.0[root].get_or_insert_with(|| blame.clone());
        }
    }
}

/// Sorts `timed`, and gives its runs in which any [`FEWEST_ALIKE`] in a row lie within `window`.
pub(super) fn clusters<T>(timed: &mut [(Time, T)], window: Span) -> Vec<&[(Time, T)]> {
    timed.sort_by_key(|(at, _)| *at);
    let is_close = |last: usize| {
        last < timed.len() && timed[last].0 - timed[last + 1 - FEWEST_ALIKE].0 <= window
    };
    let (mut clusters, mut start) = (Vec::new(), 0);
    while start < timed.len() {
        let end = (start + FEWEST_ALIKE - 1..)
            .find(|last| !is_close(*last))
            .unwrap_or(start);
        if end - start >= FEWEST_ALIKE {
            clusters.push(&timed[start..end]);
            start = end;
        } else {
            start += 1;
        }
    }
    clusters
}
