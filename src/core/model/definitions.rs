//! What procedures and views refer to.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::part::part;
use crate::base::ObjectName;
use crate::sql::{Input, References};

/// What lineage needs from the catalog.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    pub procedures: BTreeMap<ObjectName, References>,
    pub views: BTreeMap<ObjectName, Vec<Input>>,
}

impl Definitions {
    /// What `name` reads, through any number of views. Nothing if it is no view.
    pub fn behind_view(&self, name: &ObjectName) -> Vec<&ObjectName> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        let mut pending = Vec::from_iter(self.views.get(name));
        while let Some(inputs) = pending.pop() {
            for input in inputs.iter().filter(|input| seen.insert(&input.name)) {
                found.push(&input.name);
                pending.extend(self.views.get(&input.name));
            }
        }
        found
    }
}

part!(Definitions);
