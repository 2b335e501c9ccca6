//! Where the credits go: an estimate from how long each object ran, and its warehouse's rate.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::usage::WorkDone;
use crate::base::Span;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::model::Task;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Object, ObjectId, Policy, Snapshot, Text};

pub const CAVEAT: &str = "This is an estimate: run time at the warehouse's present rate, as if each run had the \
                          warehouse to itself. Idle time and serverless credits are left out.";

#[derive(Clone, Debug, PartialEq)]
pub struct Spender {
    pub id: ObjectId,
    pub warehouse: Option<Text>,
    pub work: WorkDone,
    /// `None` if it is serverless, or its warehouse is hidden.
    pub credits: Option<f64>,
}

impl Spender {
    /// `None` for a task.
    pub fn full_refresh_share(&self) -> Option<f64> {
        (self.id.kind == DynamicTable::KIND)
            .then(|| self.work.full_time.0 as f64 / self.work.time.0 as f64)
    }
}

/// The longest first.
pub fn ranked(
    work: BTreeMap<ObjectId, WorkDone>,
    snapshot: &Snapshot,
    policy: &Policy,
) -> Vec<Spender> {
    let spender = |(id, work): (ObjectId, WorkDone)| {
        let warehouse = match id.kind {
            Task::KIND => snapshot.get::<Task>(&id.name)?.warehouse.clone(),
            _ => snapshot.get::<DynamicTable>(&id.name)?.warehouse.clone(),
        };
        let credits = warehouse
            .as_deref()
            .and_then(|name| Warehouse::named(snapshot, name))
            .map(|rate| rate.credits(work.time));
        (work.time > Span::ZERO && !policy.of_listed(snapshot, &id).ignore).then_some(Spender {
            id,
            warehouse,
            work,
            credits,
        })
    };
    let mut spenders: Vec<_> = work.into_iter().filter_map(spender).collect();
    spenders.sort_by_key(|spender| Reverse(spender.work.time));
    spenders
}
