//! How a caller describes a task to add.

use jiff::SignedDuration;

use crate::time::{self, Ms};

/// A task to add. Unless told otherwise it is started and serverless, and takes about 20 seconds.
/// The names given to it may be relative to its schema.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub(super) name: String,
    pub(super) schedule: Option<String>,
    pub(super) warehouse: Option<String>,
    pub(super) predecessors: Vec<String>,
    pub(super) finalizes: Option<String>,
    pub(super) conditions: Vec<String>,
    pub(super) reads: Vec<String>,
    pub(super) writes: Option<String>,
    pub(super) body: Option<String>,
    pub(super) procedure: Option<String>,
    pub(super) owner: Option<String>,
    pub(super) duration: Option<Ms>,
    pub(super) failure_limit: Option<u32>,
    pub(super) retries: u8,
    pub(super) timeout: Option<Ms>,
    pub(super) never_resumed: bool,
}

impl Task {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// `5 MINUTE`, or `USING CRON 0 9 * * MON Europe/Paris`.
    pub fn schedule(self, text: &str) -> Self {
        Self {
            schedule: Some(text.to_owned()),
            ..self
        }
    }

    pub fn warehouse(self, name: &str) -> Self {
        Self {
            warehouse: Some(name.to_owned()),
            ..self
        }
    }

    pub fn after(mut self, predecessor: &str) -> Self {
        self.predecessors.push(predecessor.to_owned());
        self
    }

    pub fn finalizes(self, root: &str) -> Self {
        Self {
            finalizes: Some(root.to_owned()),
            ..self
        }
    }

    /// A stream, which it consumes, or a table.
    pub fn reads(mut self, source: &str) -> Self {
        self.reads.push(source.to_owned());
        self
    }

    /// Reads a stream `WHEN SYSTEM$STREAM_HAS_DATA`. With no schedule or predecessor, that makes a triggered task.
    pub fn consumes(mut self, stream: &str) -> Self {
        self.conditions.push(stream.to_owned());
        self.reads(stream)
    }

    pub fn writes(self, table: &str) -> Self {
        Self {
            writes: Some(table.to_owned()),
            ..self
        }
    }

    /// Its SQL, in place of what is generated from `reads` and `writes`. It is shown, never run.
    pub fn body(self, sql: &str) -> Self {
        Self {
            body: Some(sql.to_owned()),
            ..self
        }
    }

    /// Puts its SQL into a new procedure with one VARCHAR argument, which it calls.
    pub fn calls(self, procedure: &str) -> Self {
        Self {
            procedure: Some(procedure.to_owned()),
            ..self
        }
    }

    pub(crate) fn owner(self, role: &str) -> Self {
        Self {
            owner: Some(role.to_owned()),
            ..self
        }
    }

    pub fn takes(self, duration: SignedDuration) -> Self {
        Self {
            duration: Some(time::millis(duration)),
            ..self
        }
    }

    /// `SUSPEND_TASK_AFTER_NUM_FAILURES`, in place of 10. A root's limit holds for its graph.
    pub fn failure_limit(self, failures: u32) -> Self {
        Self {
            failure_limit: Some(failures),
            ..self
        }
    }

    /// `TASK_AUTO_RETRY_ATTEMPTS`, up to 30. A root's number holds for its graph.
    pub fn retries(self, retries: u8) -> Self {
        Self {
            retries: retries.min(30),
            ..self
        }
    }

    /// `USER_TASK_TIMEOUT_MS`, in place of an hour.
    pub fn timeout(self, timeout: SignedDuration) -> Self {
        Self {
            timeout: Some(time::millis(timeout)),
            ..self
        }
    }

    pub fn never_resumed(self) -> Self {
        Self {
            never_resumed: true,
            ..self
        }
    }
}
