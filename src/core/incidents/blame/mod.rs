//! Finds the causes that several trees of findings share. Surer evidence is tried first.
//!
//! A wrong merge hides a fault. So sharing a warehouse, an owner, a time or an error about data is no evidence.

mod deployments;
mod errors;
mod loaders;
mod roles;
mod tables;
mod verdicts;
mod warehouses;

pub use verdicts::{Blame, Verdicts};

use super::scene::Scene;

pub fn find(scene: &Scene<'_>) -> Verdicts {
    let mut verdicts = Verdicts::new(scene);
    warehouses::blame_blocks(scene, &mut verdicts);
    roles::blame(scene, &mut verdicts);
    tables::blame(scene, &mut verdicts);
    errors::blame(scene, &mut verdicts);
    warehouses::blame_queues(scene, &mut verdicts);
    deployments::blame(scene, &mut verdicts);
    loaders::blame(scene, &mut verdicts);
    verdicts
}
