//! Cancels the statements that nobody waits for any more: they bill until they end.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::join_all;

use super::transport::{Request, RequestKind, Transport, within};

const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Canceller {
    transport: Arc<Transport>,
    running: Mutex<HashSet<String>>,
}

/// A statement that Snowflake is working on. Dropping this cancels it.
pub struct Running {
    canceller: Arc<Canceller>,
    pub handle: String,
}

impl Canceller {
    pub fn new(transport: Arc<Transport>) -> Arc<Self> {
        Arc::new(Self {
            transport,
            running: Mutex::default(),
        })
    }

    pub fn watch(self: &Arc<Self>, handle: String) -> Running {
        self.running().insert(handle.clone());
        Running {
            canceller: Arc::clone(self),
            handle,
        }
    }

    pub async fn cancel_all(&self) {
        let handles = self.running().clone();
        join_all(handles.iter().map(|handle| self.cancel(handle))).await;
    }

    async fn cancel(&self, handle: &str) {
        let url = self
            .transport
            .url(&["api", "v2", "statements", handle, "cancel"]);
        if let Err(error) = within(
            CANCEL_TIMEOUT,
            self.transport.send(Request {
                url,
                purpose: RequestKind::Cancel,
            }),
        )
        .await
        {
            tracing::debug!(%error, "cannot cancel a statement, so it runs until its timeout");
        }
        // Only now, so that a shutdown also waits for a cancellation that a drop began.
        self.running().remove(handle);
    }

    fn running(&self) -> MutexGuard<'_, HashSet<String>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Running {
    pub fn ended(self) {
        self.canceller.running().remove(&self.handle);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.canceller.running().contains(&self.handle)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (canceller, handle) = (
                Arc::clone(&self.canceller),
                std::mem::take(&mut self.handle),
            );
            runtime.spawn(async move { canceller.cancel(&handle).await });
        }
    }
}
