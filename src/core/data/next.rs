//! When more data is expected.

use super::status::DataStatus;
use crate::base::Time;
use crate::faults::{Fault, Faults};
use crate::kinds::table::forecast::{Forecast, Speed};
use crate::model::{Kind, ObjectId};
use crate::signals::Context;

/// `None` if that is unknown, or if a person must act first.
pub fn next_at(
    id: &ObjectId,
    status: &DataStatus,
    context: &Context<'_>,
    faults: &Faults,
) -> Option<Time> {
    let mut holders = status.holders.iter().filter_map(|it| faults.get(&it.fault));
    let is_blind = status.doubt.as_ref().is_some_and(|it| it.is_blindness);
    if is_blind || holders.any(needs_a_person) {
        return None;
    }
    Forecast::new(context, Speed::Usual).next(id)?.at
}

/// What is only late or slow, or has been repaired, gets its data by itself.
fn needs_a_person(fault: &Fault) -> bool {
    fault.object().kind != Kind::TABLE
        && !fault.signal().can_become_normal
        && !fault.latest.is_unproven
}
