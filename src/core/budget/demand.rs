//! What is asked of the warehouse beside the timed reads.

/// Why history is wanted ahead of its time, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Something that was failing seems to work again.
    Recovery,
    /// A sign with a short record says that a run has failed, or a failing object seems to have failed again.
    PossibleFailure,
    LikelyFailure,
    /// A finding is waiting for its error.
    Explanation,
}

impl Urgency {
    /// How many reads the budget must have to spare, this one included. So a weak reason always leaves some for the
    /// stronger ones, however often it comes up.
    pub(super) fn reads_needed(self) -> f64 {
        match self {
            Self::Recovery => 10.0,
            Self::PossibleFailure => 6.0,
            Self::LikelyFailure => 3.0,
            Self::Explanation => 2.0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    pub early_read: Option<Urgency>,
    /// The early read is to cover the failed loads of pipes too.
    pub with_loads: bool,
    /// Failures will be announced, so timed reads may be further apart.
    pub may_slow_down: bool,
}
