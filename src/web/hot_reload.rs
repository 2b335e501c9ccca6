//! A value that is read from files, and read again when they change.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

/// Inode, size and time of change. Between them they notice a rewrite, a rename and a swapped link.
type Stamp = Option<(u64, u64, i64, i64)>;

pub struct HotReload<T> {
    files: Vec<PathBuf>,
    read: Box<dyn Fn() -> Result<T> + Send + Sync>,
    last: Mutex<(Vec<Stamp>, T)>,
}

impl<T: Clone> HotReload<T> {
    pub fn open(
        files: &[&Path],
        read: impl Fn() -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let files: Vec<PathBuf> = files.iter().map(PathBuf::from).collect();
        let last = Mutex::new((stamps(&files), read()?));
        Ok(Self {
            files,
            read: Box::new(read),
            last,
        })
    }

    /// A change that is half written or wrong leaves the old value in force.
    pub fn current(&self) -> T {
        let now = stamps(&self.files);
        let (seen, value) = &mut *self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if *seen != now {
            match (self.read)() {
                Ok(new) => {
                    tracing::info!(files = ?self.files, "reloaded");
                    *value = new;
                }
                Err(error) => tracing::warn!("the old value stays in force: {error:#}"),
            }
            *seen = now;
        }
        value.clone()
    }
}

fn stamps(files: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |file| std::fs::metadata(file).ok();
    files
        .iter()
        .map(|file| stamp(file).map(|at| (at.ino(), at.size(), at.ctime(), at.ctime_nsec())))
        .collect()
}
