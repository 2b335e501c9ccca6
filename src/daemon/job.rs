//! Work that runs beside other work: a job on the account's thread, or a thread of its own.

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

/// Starts a thread with a stack for parsing SQL, which recurses.
pub fn spawn_thread(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new()
        .name(name.to_owned())
        .stack_size(16 << 20)
        .spawn(work)
}
