//! The data statuses of one view. Each is worked out once, when it is first asked for.

use std::sync::{Arc, Mutex, PoisonError};

use frostwatch_core::data::{DataStatus, DataStatuses};
use frostwatch_core::faults::Faults;
use frostwatch_core::model::ObjectId;
use frostwatch_core::signals::Context;

#[derive(Clone, Default)]
pub struct StatusCache(Arc<Mutex<DataStatuses>>);

impl StatusCache {
    pub fn of(&self, id: &ObjectId, context: &Context<'_>, faults: &Faults) -> Arc<DataStatus> {
        let mut statuses = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        statuses.of(id, context, faults)
    }
}
