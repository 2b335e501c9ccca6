//! Carries a person's dismissal from a request to the thread of the incident's account.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use frostwatch_core::incidents::DismissalError;
use tokio::sync::{mpsc, oneshot};

/// An account takes one between two steps of a poll, so more than a few never wait.
const MAX_WAITING: usize = 16;

#[derive(Clone)]
pub enum Dismissal {
    Because(String),
    Undo,
}

pub struct DismissalRequest {
    pub incident: String,
    pub dismissal: Dismissal,
    /// Answered once the change has been saved and published.
    pub reply: oneshot::Sender<Result<(), DismissalError>>,
}

#[derive(Default)]
pub struct Dismissals {
    accounts: Mutex<BTreeMap<String, mpsc::Sender<DismissalRequest>>>,
}

impl Dismissals {
    pub fn receiver_for(&self, account: &str) -> mpsc::Receiver<DismissalRequest> {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        accounts.insert(account.to_owned(), sender);
        receiver
    }

    /// An account that is no longer watched has no incidents.
    pub async fn send(
        &self,
        account: &str,
        incident: &str,
        dismissal: Dismissal,
    ) -> Result<(), DismissalError> {
        let sender = {
            let accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
            accounts
                .get(account)
                .cloned()
                .ok_or(DismissalError::Unknown)?
        };
        let (reply, answer) = oneshot::channel();
        let request = DismissalRequest {
            incident: incident.to_owned(),
            dismissal,
            reply,
        };
        sender
            .send(request)
            .await
            .map_err(|_| DismissalError::Unknown)?;
        answer.await.unwrap_or(Err(DismissalError::Unknown))
    }
}
