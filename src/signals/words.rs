//! Figures as messages give them.

use crate::model::Time;

/// `1 run`, `3 runs`
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `2 hours ago`
pub fn ago(then: Option<Time>, now: Time) -> String {
    then.map_or_else(
        || "some time ago".to_owned(),
        |then| format!("{} ago", now - then),
    )
}
