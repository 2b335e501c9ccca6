//! Tables whose newest row is too old.

use super::{Context, Finding, Severity, Signal};
use crate::model::{FreshnessCheck, Kind, Newest, Reading, Span, Time};

pub fn judge(context: &Context<'_>, check: &FreshnessCheck) -> Option<Finding> {
    let settings = context.policy.settings(Kind::Table, &check.table);
    let reading = context
        .snapshot
        .history
        .freshness
        .get(&check.key)
        .filter(|_| !settings.ignore)?;
    let now = reading.read_at;
    let unknown = |message: String| {
        Finding::new(
            Signal::FreshnessUnknown,
            Severity::Warning,
            &check.table,
            now,
        )
        .message(message)
    };
    let mut finding = match &reading.newest {
        Newest::Unreadable(error) => unknown("It cannot be read".to_owned()).because(Some(error)),
        Newest::Empty => unknown(format!("It has no row with a value in {}", check.column))
            .fix("Load the table, or correct the check's column or filter."),
        Newest::At(newest) if *newest - now > Span::DAY => {
            unknown(format!("Its newest row is in the future, at {newest}"))
                .fix("Correct those rows, or leave them out with the check's `filter`.")
        }
        Newest::At(newest) => {
            let (severity, limit) = exceeded(check, now - *newest)?;
            let finding =
                Finding::new(Signal::DataStale, severity, &check.table, now).message(format!(
                    "Its newest row is {} old, over the limit of {limit}",
                    now - *newest
                ));
            Finding {
                may_be_symptom: true,
                ..finding
            }
        }
    };
    if let Some(filter) = &check.filter {
        finding.add_sentence(&format!("The check reads rows where {filter}."));
    }
    Some(Finding {
        labels: settings.labels,
        ..finding
    })
}

fn exceeded(check: &FreshnessCheck, age: Span) -> Option<(Severity, Span)> {
    let limits = [
        (Severity::Critical, check.error_after),
        (Severity::Warning, check.warn_after),
    ];
    limits
        .into_iter()
        .find_map(|(severity, limit)| Some((severity, limit.filter(|limit| age > *limit)?)))
}

/// Whether the table is stale at `now`, unless a row has come since the reading.
pub fn would_be_stale(check: &FreshnessCheck, reading: &Reading, now: Time) -> bool {
    reading
        .newest_row()
        .is_some_and(|newest| exceeded(check, now - newest).is_some())
}
