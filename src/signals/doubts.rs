//! Which parameters are worth a statement.

use super::streams;
use crate::model::{Lineage, ObjectName, Policy, Snapshot};

/// The objects whose parameters a signal depends on just now.
#[derive(Debug, Default)]
pub struct Doubts {
    pub tables: Vec<ObjectName>,
    pub tasks: Vec<ObjectName>,
}

pub fn doubts(snapshot: &Snapshot, lineage: &Lineage, policy: &Policy) -> Doubts {
    let sorted = |mut names: Vec<ObjectName>| {
        names.sort_unstable();
        names.dedup();
        names
    };
    let streams = snapshot
        .streams
        .iter()
        .filter(|stream| streams::depends_on_window(stream, policy));
    let failing = snapshot
        .history
        .runs
        .summaries
        .iter()
        .filter(|(_, runs)| runs.streak.length_after(None) > 0);
    let roots = failing.map(|(name, _)| lineage.root(name));
    Doubts {
        tables: sorted(
            streams
                .flat_map(|stream| stream.tables())
                .cloned()
                .collect(),
        ),
        tasks: sorted(
            roots
                .filter(|root| snapshot.tasks.get(root).is_some_and(|t| t.is_started()))
                .cloned()
                .collect(),
        ),
    }
}
