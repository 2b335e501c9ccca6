//! The gate is never open below a fault, and is open for healthy data.

use super::account::{Account, Job, STEP, table_of};
use crate::data::{DataState, DataStatuses};
use crate::incidents::tests::support::Memory;
use crate::model::{Kind, ObjectId};
use crate::testing::name;

/// A lag must stay away for a while, and a task that failed now and then must show that it has stopped doing so.
const STEPS_TO_BE_HEALTHY: i64 = 3;

pub fn tells_the_truth(account: &Account, memory: &Memory) -> Result<(), String> {
    let now = account.now();
    let is_broken = |job: &Job| {
        let is_excused = job.is_ignored || job.is_dismissed || job.hidden.is_some();
        (job.was_seen_failing || job.suspension.is_some()) && !is_excused
    };
    let is_healthy = |job: &Job| {
        let is_in_sight = !job.is_ignored && job.hidden.as_ref().is_none_or(|it| it.end < now);
        is_in_sight && now - job.troubled_at > STEP * STEPS_TO_BE_HEALTHY
    };
    account.world.with_context(|context| {
        let mut statuses = DataStatuses::default();
        for job in &account.jobs {
            let chain = || std::iter::successors(Some(job), |job| Some(&account.jobs[job.reads?]));
            // What is dropped, or is meant to stand still, passes nothing on.
            let is_connected = |job: &&Job| {
                job.hidden.is_none()
                    && !(job.suspension.is_some() && (job.is_ignored || job.is_dismissed))
            };
            let table = ObjectId::new(Kind::TABLE, &name(&table_of(job)));
            let is_open = statuses.of(&table, context, &memory.faults).state() == DataState::Open;
            if is_open && (job.is_hidden(now) || chain().take_while(is_connected).any(is_broken)) {
                return Err(format!("the gate of {} is open below a fault", job.name));
            } else if !is_open && chain().all(is_healthy) {
                return Err(format!(
                    "the gate of {} is not open for healthy data",
                    job.name
                ));
            }
        }
        Ok(())
    })
}
