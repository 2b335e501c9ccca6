//! The places whose objects are suspended because nobody means them to run.

use std::collections::{BTreeMap, BTreeSet};

use super::object::Header;
use super::part::part;
use crate::base::{ObjectName, Span, Time};

/// A large database takes a while to clone, so its objects are not all made at one instant.
const ONE_CLONING: Span = Span::minutes(15);

/// Schemas are known by [`ObjectName::schema_only`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct IdleSchemas {
    /// They have something that could run, and nothing in them has ever been started. A pull request's is one.
    pub never_started: BTreeSet<ObjectName>,
    /// When an object that Snowflake marks as a clone was made in each.
    pub cloned_at: BTreeMap<ObjectName, Time>,
}

part!(IdleSchemas);

impl IdleSchemas {
    /// Whether the object is in a schema where nothing runs, or came with a clone.
    pub fn covers(&self, object: &Header) -> bool {
        if self.never_started.is_empty() && self.cloned_at.is_empty() {
            return false;
        }
        let schema = object.name.schema_only();
        let times = self.cloned_at.get(&schema).zip(object.created_on);
        self.never_started.contains(&schema)
            || times.is_some_and(|(&cloned, created)| {
                (cloned - ONE_CLONING..=cloned + ONE_CLONING).contains(&created)
            })
    }
}
