//! What a finding was judged by, for the incidents that are made of findings.

use crate::base::{ObjectName, Time};
use crate::model::RunError;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// The first failure or the suspension, or when it fell due, by Snowflake's clock.
    pub began: Option<Time>,
    /// The time of the last data that it got.
    pub last_data: Option<Time>,
    /// Snowflake's words.
    pub error: Option<String>,
    pub code: Option<String>,
    /// The task of its graph whose error that is.
    pub failed_task: Option<ObjectName>,
    /// The first table upstream that gets no rows, whether or not that has a finding.
    pub quiet_source: Option<ObjectName>,
    /// Its data stopped while the mark of an earlier, unrelated fault still alerted.
    pub is_second_fault: bool,
}

impl Evidence {
    pub fn run_error(&self) -> Option<RunError> {
        let (code, text) = (self.code.as_deref(), self.error.as_deref());
        (code.is_some() || text.is_some()).then(|| RunError::of(code, text.unwrap_or_default()))
    }
}
