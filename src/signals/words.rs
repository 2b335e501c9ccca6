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

/// `Failed`, `Was cancelled` or both, for a streak with these counts.
pub fn how_it_ended(failures: usize, cancellations: usize) -> &'static str {
    match (failures, cancellations) {
        (_, 0) => "Failed",
        (0, _) => "Was cancelled",
        _ => "Failed or was cancelled",
    }
}
