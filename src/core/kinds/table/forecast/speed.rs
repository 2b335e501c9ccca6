//! How long a step is expected to take.

use crate::base::{Span, median, quantile};

/// Which of its past durations a step is expected to take.
#[derive(Clone, Copy)]
pub enum Speed {
    Usual,
    /// As on a good day. What cannot be done in time even so is worth a warning.
    Brisk,
}

impl Speed {
    pub(super) fn duration(self, past: impl IntoIterator<Item = Span>) -> Option<Span> {
        match self {
            Self::Usual => median(past),
            Self::Brisk => quantile(past, 0.3),
        }
    }
}
