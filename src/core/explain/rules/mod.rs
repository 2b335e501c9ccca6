//! The list of rules. Lineage comes first, and then shared causes, the surest evidence first.
//!
//! A wrong merge hides a fault. So sharing a warehouse, an owner, a time or an error about data is no evidence.

mod broken_inputs;
mod deployments;
mod jobs;
mod left_behind;
mod lost_tables;
mod ownership;
mod privileges;
mod queues;
mod quiet_sources;
mod refresh_chains;
mod replaced_stages;
mod same_object;
mod shared_things;
mod starved_tables;
mod stopped_warehouses;
mod task_graphs;

use super::inquiry::Inquiry;
use super::links::Links;

pub struct Rule {
    /// It is stored with each member of an incident.
    pub name: &'static str,
    /// Why a fault that it explains is in its incident, for the incident's page.
    why: &'static str,
    pub apply: fn(&Inquiry<'_>, &mut Links),
}

macro_rules! rules {
    ($($file:ident,)*) => {
        pub const RULES: &[Rule] = &[$(Rule { name: stringify!($file), why: $file::WHY, apply: $file::apply },)*];
    };
}

rules! {
    broken_inputs,
    task_graphs,
    refresh_chains,
    starved_tables,
    same_object,
    left_behind,
    stopped_warehouses,
    privileges,
    lost_tables,
    shared_things,
    replaced_stages,
    ownership,
    queues,
    deployments,
    quiet_sources,
    jobs,
}

pub fn why_grouped(rule: &str) -> Option<&'static str> {
    RULES.iter().find(|it| it.name == rule).map(|it| it.why)
}
