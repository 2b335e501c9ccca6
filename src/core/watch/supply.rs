//! What a kind knows of the data at one of its objects, whatever is wrong upstream.

use crate::base::Time;
use crate::signals::Message;

#[derive(Clone, Debug, Default)]
pub struct Supply {
    pub evidence: Evidence,
    /// When it last took in or wrote data.
    pub changed_at: Option<Time>,
    /// Where a check reads that. It is surer than any time that follows from loads.
    pub newest_row: Option<Time>,
    /// It has had no data since this time. That can be known where the last change is not.
    pub unchanged_since: Option<Time>,
    pub passes_on: PassesOn,
}

/// From the least to say to the most. Where two kinds describe one object, the later counts.
#[derive(Clone, Debug, Default)]
pub enum Evidence {
    #[default]
    None,
    /// Its last run, refresh or load was good, at this time, or its status was sound.
    Works(Time),
    /// A run or a load was due, and its result is not known yet.
    Awaited(Message),
    /// Frostwatch cannot see what would tell.
    Blind(Message),
}

/// How much of its inputs' news is also its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PassesOn {
    /// It keeps rows of its own, so only bad news from upstream counts.
    #[default]
    BadNews,
    /// It only shows the rows of its inputs, as a view or a stream does.
    AllNews,
    /// It is a copy that is refreshed. Its data is as new as its inputs' was then.
    TimeOfData,
    /// It is meant to stand still, so nothing flows through it.
    Nothing,
}

impl Supply {
    pub fn of(evidence: Evidence) -> Self {
        Self {
            evidence,
            ..Self::default()
        }
    }

    pub fn works_if(is_sound: bool, at: Time) -> Self {
        Self::of(match is_sound {
            true => Evidence::Works(at),
            false => Evidence::None,
        })
    }

    pub fn changed_at(self, changed_at: Option<Time>) -> Self {
        Self { changed_at, ..self }
    }

    pub fn passes_on(self, passes_on: PassesOn) -> Self {
        Self { passes_on, ..self }
    }

    /// Adds what is known of the same object as a table, such as a freshness check on a dynamic table.
    pub fn and_as_table(self, table: Self) -> Self {
        Self {
            evidence: self.evidence.or(table.evidence),
            changed_at: self.changed_at.max(table.changed_at),
            newest_row: table.newest_row,
            unchanged_since: self.unchanged_since.or(table.unchanged_since),
            passes_on: self.passes_on,
        }
    }
}

impl Evidence {
    /// The one that says more.
    pub fn or(self, other: Self) -> Self {
        let rank = |evidence: &Self| match evidence {
            Self::None => 0,
            Self::Works(_) => 1,
            Self::Awaited(_) => 2,
            Self::Blind(_) => 3,
        };
        std::cmp::max_by_key(other, self, rank)
    }
}
