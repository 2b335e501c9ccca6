//! The results that clients may still ask for. The oldest make room for new ones.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::sql::{Output, SqlError};
use crate::time::Ms;

const MAX_RESULTS: usize = 512;
const MAX_BYTES: usize = 128 << 20;

#[derive(Clone)]
pub struct Execution {
    pub handle: String,
    pub request_id: Option<String>,
    pub created: Ms,
    pub outcome: Result<Arc<Output>, SqlError>,
    /// How many more answers say that it is still running.
    pub pending: u32,
}

#[derive(Default)]
pub struct Results {
    kept: VecDeque<(usize, Execution)>,
    bytes: usize,
    issued: u64,
}

impl Results {
    pub fn new_handle(&mut self) -> String {
        self.issued += 1;
        format!("01c00000-0000-4000-8000-{:012x}", self.issued)
    }

    pub fn keep(&mut self, execution: Execution) {
        let bytes = execution
            .outcome
            .as_ref()
            .map_or(0, |output| output.bytes());
        self.bytes += bytes;
        while self.kept.len() >= MAX_RESULTS || self.bytes > MAX_BYTES {
            let Some((freed, _)) = self.kept.pop_front() else {
                break;
            };
            self.bytes -= freed;
        }
        self.kept.push_back((bytes, execution));
    }

    pub fn find(&mut self, wanted: impl Fn(&Execution) -> bool) -> Option<&mut Execution> {
        self.kept
            .iter_mut()
            .rev()
            .map(|(_, execution)| execution)
            .find(|execution| wanted(execution))
    }
}

impl Execution {
    /// What to tell the client this time.
    pub fn poll(&mut self) -> Self {
        let current = self.clone();
        self.pending = self.pending.saturating_sub(1);
        current
    }
}
