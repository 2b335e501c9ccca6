//! What a check concludes.

use crate::step::{Place, Step};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Pass,
    /// `fix` is corrected SQL or the next step. What only its author knows is a quoted `"<placeholder>"`.
    Fail {
        message: String,
        fix: String,
        /// Of the statement at fault, if one is.
        place: Option<Place>,
    },
    Unknown {
        message: String,
    },
}

impl Verdict {
    pub(super) fn at(mut self, step: &Step) -> Self {
        if let Self::Fail { place, .. } = &mut self {
            *place = Some(step.place.clone());
        }
        self
    }
}

pub fn fail(message: impl Into<String>, fix: impl Into<String>) -> Verdict {
    Verdict::Fail {
        message: message.into(),
        fix: fix.into(),
        place: None,
    }
}

pub fn unknown(message: impl Into<String>) -> Verdict {
    Verdict::Unknown {
        message: message.into(),
    }
}

/// The first failure, or else the first unknown.
pub fn worst(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Fail { .. } => 0,
        Verdict::Unknown { .. } => 1,
        Verdict::Pass => 2,
    };
    verdicts
        .into_iter()
        .min_by_key(rank)
        .unwrap_or(Verdict::Pass)
}
