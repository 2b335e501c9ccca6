//! Two faults of one object that tell of the same thing.

use crate::explain::inquiry::Inquiry;
use crate::explain::links::Links;
use crate::faults::FaultId;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::kinds::table::signals::{DATA_STALE, TABLE_SHRANK};
use crate::kinds::task::signals::TASK_STUCK;
use crate::signals::Aspect;

pub const WHY: &str = "It is another sign of the same trouble with this object.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    for other in faults.indexes() {
        let Some(flow) = faults.find(&FaultId::flow_of(faults[other].object())) else {
            continue;
        };
        let is_only_slow = [DYNAMIC_TABLE_LAG, TASK_STUCK].contains(&faults[flow].signal());
        let has_no_row =
            faults[flow].signal() == DATA_STALE && faults[flow].facts().last_data.is_none();
        if is_only_slow && faults[other].signal().aspect == Aspect::Timing {
            links.follows(other, flow);
        } else if has_no_row && faults[other].signal() == TABLE_SHRANK {
            links.follows(flow, other);
        }
    }
}
