//! A dynamic table's refreshes, folded into a summary of fixed size.

use crate::base::{Span, Time, keep_latest, keywords};
use crate::model::{Failure, Log, Streak, part};

keywords! {
    pub enum RefreshState {
        Succeeded = "succeeded",
        Failed = "failed",
        UpstreamFailed = "upstream_failed",
        Cancelled = "cancelled",
        Skipped = "skipped",
        Scheduled = "scheduled",
        Executing = "executing",
        Unknown = "unknown",
    }
}

impl RefreshState {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::UpstreamFailed)
    }

    pub fn is_failed_or_cancelled(self) -> bool {
        self.is_failure() || self == Self::Cancelled
    }
}

keywords! {
    pub enum RefreshAction {
        NoData = "no_data",
        Incremental = "incremental",
        Full = "full",
        Reinitialize = "reinitialize",
        CustomIncremental = "custom_incremental",
        Unknown = "unknown",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refresh {
    pub data_time: Time,
    pub ended: Time,
    pub duration: Option<Span>,
    pub state: RefreshState,
    pub action: RefreshAction,
    /// The scheduler started it, not a person or a CREATE.
    pub is_scheduled: bool,
}

impl Refresh {
    pub fn brought_rows(&self) -> bool {
        self.state == RefreshState::Succeeded && self.action != RefreshAction::NoData
    }
}

#[derive(Clone, Debug, Default)]
pub struct Refreshes {
    /// The latest ended refreshes, skips aside, oldest first.
    pub recent: Vec<Refresh>,
    /// The data time of a refresh that was executing at the last read.
    pub executing: Option<Time>,
    pub last_failure: Option<Box<Failure>>,
    /// The latest scheduled reinitialization, with its reason as the error.
    pub last_rebuild: Option<Box<Failure>>,
    /// The times of that one and the one before.
    pub rebuilds: Vec<Time>,
    pub streak: Streak,
    pub counts: Vec<(RefreshState, RefreshAction, u64)>,
    pub time_spent: Span,
}

part!(Log<Refreshes>);

impl Refreshes {
    const RECENT: usize = 12;

    /// The data time of the latest refresh that changed the table, if that is among the recent ones.
    pub fn last_with_rows(&self) -> Option<Time> {
        Some(self.recent.iter().rfind(|it| it.brought_rows())?.data_time)
    }

    pub fn count(&mut self, refresh: &Refresh) {
        self.time_spent = self.time_spent + refresh.duration.unwrap_or_default();
        match self
            .counts
            .iter_mut()
            .find(|(state, action, _)| (*state, *action) == (refresh.state, refresh.action))
        {
            Some((.., count)) => *count = count.saturating_add(1),
            None => {
                self.counts.reserve_exact(1);
                self.counts.push((refresh.state, refresh.action, 1));
            }
        }
    }

    /// Takes each ended refresh once, in any order. `detail` is its error, or why it reinitialized.
    pub fn add(&mut self, refresh: Refresh, detail: Option<Box<Failure>>) {
        match refresh.state {
            RefreshState::Skipped => return,
            RefreshState::Succeeded => {
                self.streak.succeed(refresh.data_time);
                if refresh.action == RefreshAction::Reinitialize && refresh.is_scheduled {
                    Failure::keep_later(&mut self.last_rebuild, detail);
                    keep_latest(&mut self.rebuilds, refresh.data_time, 2, |at| *at);
                }
            }
            state if state.is_failure() => {
                self.streak.fail(refresh.data_time);
                Failure::keep_later(&mut self.last_failure, detail);
            }
            RefreshState::Cancelled => {
                self.streak.cancel(refresh.data_time);
                Failure::keep_later(&mut self.last_failure, detail);
            }
            _ => {}
        }
        keep_latest(&mut self.recent, refresh, Self::RECENT, |refresh| {
            refresh.data_time
        });
    }
}
