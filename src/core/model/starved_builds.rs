//! Tables that were loaded while an input was stopped. Their data stays that old after the input is repaired.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::part::part;
use super::snapshot::Snapshot;
use crate::base::{ObjectName, Span, Time};

/// Longer than between the loads of a monthly table.
const KEPT_FOR: Span = Span::days(35);

pub type StarvedBuilds = BTreeMap<ObjectName, StarvedBuild>;

part!(StarvedBuilds);

/// It is stored as it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StarvedBuild {
    pub loaded_at: Time,
    /// The time of the stopped input's data then.
    pub as_of: Time,
}

impl StarvedBuild {
    pub fn remember(mut builds: Vec<(ObjectName, Self)>, snapshot: &mut Snapshot) {
        let (known, now) = (snapshot.part::<StarvedBuilds>(), snapshot.as_of);
        builds.retain(|(table, build)| known.get(table) != Some(build));
        if !builds.is_empty() {
            snapshot.change_part::<StarvedBuilds>(|known| {
                known.retain(|_, build| now - build.loaded_at < KEPT_FOR);
                known.extend(builds);
            });
        }
    }
}
