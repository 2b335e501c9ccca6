//! Whether Alertmanager takes the alerts that are pushed to it.

use std::sync::{Mutex, PoisonError};

#[derive(Clone)]
pub struct PushFailure {
    pub reason: String,
    /// The member answered, and will go on refusing until someone changes a setting.
    pub is_refusal: bool,
}

/// The lasting failure of each member of the cluster, if it has one.
#[derive(Default)]
pub struct PushHealth(Mutex<Vec<Option<PushFailure>>>);

impl PushHealth {
    pub fn start_over(&self, members: usize) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = vec![None; members];
    }

    pub fn report(&self, member: usize, failure: Option<PushFailure>) {
        let mut members = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = members.get_mut(member) {
            *place = failure;
        }
    }

    /// A member that is down is no problem while another works, since that is what a cluster is for.
    pub fn problem(&self) -> Option<String> {
        let members = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let all_fail = members.iter().all(Option::is_some);
        let mut failures = members.iter().flatten();
        let failure = failures.find(|failure| all_fail || failure.is_refusal)?;
        Some(failure.reason.clone())
    }
}
