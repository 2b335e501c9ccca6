//! A place for one piece of work that runs beside others on the account's thread.

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

pub struct Job<T>(Option<LocalBoxFuture<'static, T>>);

impl<T> Default for Job<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Job<T> {
    pub fn start(&mut self, work: impl Future<Output = T> + 'static) {
        self.0 = Some(work.boxed_local());
    }

    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// The work only goes on while this is awaited. Waits for ever if there is none.
    pub async fn finished(&mut self) -> T {
        let Some(work) = &mut self.0 else {
            return std::future::pending().await;
        };
        let outcome = work.await;
        self.0 = None;
        outcome
    }
}
