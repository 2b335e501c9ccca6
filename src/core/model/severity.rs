//! How much something matters.

use crate::base::keywords;

keywords! {
    pub enum Severity {
        Info = "info",
        Warning = "warning",
        Critical = "critical",
    }
}

impl Severity {
    pub fn critical_if(condition: bool) -> Self {
        if condition {
            Self::Critical
        } else {
            Self::Warning
        }
    }
}
