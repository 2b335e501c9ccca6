//! A limit on the age of a table's newest row, or of its last change.

use globset::GlobMatcher;

use super::part::part;
use crate::base::{ObjectName, Schedule, Span, Time};

/// A year of daily due times, however many are holidays.
const MAX_DUE_TIMES: usize = 366;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FreshnessCheck {
    pub table: ObjectName,
    /// Tells apart the checks of one table.
    pub label: String,
    /// A quoted column, or dbt's expression. Without one, the table's last change counts.
    pub column: Option<String>,
    /// `column` is a whole query that gives the time, as dbt's `loaded_at_query` is.
    pub is_query: bool,
    pub filter: Option<String>,
    /// The zone of a value that has none. It is known to exist.
    pub zone: Option<String>,
    /// The age is taken as of the latest of these times.
    pub due: Option<Schedule>,
    pub warn_after: Option<Span>,
    pub error_after: Option<Span>,
    /// The same for checks that read the same thing. It holds no SQL, as it is stored.
    pub key: String,
    /// A pattern made it, and the configuration does not name its table.
    pub is_matched: bool,
}

pub struct BrokenLimit {
    pub limit: Span,
    pub is_error: bool,
    /// The due time at which the age was taken, if the check has any.
    pub due_at: Option<Time>,
}

impl FreshnessCheck {
    /// `holidays` are the starts of days whose due times do not count.
    pub fn broken_limit(&self, newest: Time, now: Time, holidays: &[Time]) -> Option<BrokenLimit> {
        let is_counted = |time: &Time| *time <= now && !time.is_on_any(holidays);
        let due_at = match &self.due {
            Some(due) => Some(
                due.cron_times_before(now + Span::SECOND)
                    .take(MAX_DUE_TIMES)
                    .find(is_counted)?,
            ),
            None => None,
        };
        let age = due_at.unwrap_or(now) - newest;
        let limits = [(self.error_after, true), (self.warn_after, false)];
        limits.into_iter().find_map(|(limit, is_error)| {
            Some(BrokenLimit {
                limit: limit.filter(|limit| age > *limit)?,
                is_error,
                due_at,
            })
        })
    }
}

/// A check for each table that a glob matches.
#[derive(Clone, Debug)]
pub struct CheckPattern {
    pub glob: GlobMatcher,
    /// It names no table.
    pub check: FreshnessCheck,
}

impl CheckPattern {
    pub fn check_for(&self, table: &ObjectName) -> Option<FreshnessCheck> {
        self.glob
            .is_match(table.dotted().to_uppercase())
            .then(|| FreshnessCheck {
                table: table.clone(),
                key: format!("{} {}", self.check.key, table.key()),
                is_matched: true,
                ..self.check.clone()
            })
    }
}

/// The checks that name their table, and then those that patterns make. `None` where there is no pattern.
#[derive(Clone, Debug, Default)]
pub struct MatchedChecks(pub Option<Vec<FreshnessCheck>>);

part!(MatchedChecks);
