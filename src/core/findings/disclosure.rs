//! A finding's message, as a reader may see it.

use super::finding::Finding;
use crate::model::Disclosure;

/// The kinds whose errors come from processing rows or files.
const CAN_QUOTE_DATA: [&str; 8] = [
    "task",
    "task_graph",
    "dynamic_table",
    "pipe",
    "channel",
    "table",
    "iceberg_table",
    "materialized_view",
];

impl Finding {
    pub fn message(&self, disclosure: Disclosure) -> String {
        let error = self.evidence.error.as_deref().unwrap_or_default();
        disclose(
            &self.message,
            (self.evidence.code.as_deref(), error),
            self.id.kind.as_str(),
            disclosure,
        )
    }
}

/// Masks the error within a message. What follows "Also" can quote a second error, and is left out.
pub fn disclose(
    message: &str,
    (code, error): (Option<&str>, &str),
    kind: &str,
    disclosure: Disclosure,
) -> String {
    if disclosure == Disclosure::Whole || !CAN_QUOTE_DATA.contains(&kind) {
        return message.to_owned();
    }
    let masked = match message.split_once(error).filter(|_| !error.is_empty()) {
        Some((before, after)) => format!(
            "{before}{}{}",
            disclosure.show(code, error),
            after.trim_start_matches('.')
        ),
        // The error is not on record, as in an old state file, but it can only follow a colon.
        None => message.split(": ").next().unwrap_or_default().to_owned(),
    };
    masked.split(" Also ").next().unwrap_or_default().to_owned()
}
