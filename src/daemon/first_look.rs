//! The poll of `frostwatch try`: all that `check` reads, and a replay of last week.

use std::sync::Arc;

use frostwatch_core::base::{Span, Time};
use frostwatch_core::budget::Ledger;
use frostwatch_core::incidents::Replay;
use frostwatch_core::kinds::warehouse::model::Warehouse;

use super::once::{from_nothing, judged};
use super::poller::Poller;
use super::purpose::Purpose;
use super::sequence::Sequence;
use super::watcher::{Shared, Watcher};
use crate::clock::Clock;
use crate::export::{Publisher, View};

pub struct FirstLook {
    /// The record of its incidents holds those of last week.
    pub view: View,
    /// See [`Replay::left_out`].
    pub left_out: usize,
    sequence: Sequence,
}

/// What a first look is busy with.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Listing,
    ReadingHistory,
    ReadingDefinitions,
}

impl FirstLook {
    /// `show` is told each time that a stage begins.
    pub async fn take(poller: &Poller, mut show: impl FnMut(Stage)) -> Self {
        let mut sequence = from_nothing(poller, Purpose::Try, Arc::default());
        let mut shown = None;
        let show_stage = |sequence: &Sequence| {
            let stages = [
                (sequence.is_listing(), Stage::Listing),
                (sequence.is_reading_history(), Stage::ReadingHistory),
                (sequence.catalog.is_running(), Stage::ReadingDefinitions),
            ];
            let stage = stages
                .into_iter()
                .find_map(|(is_on, stage)| is_on.then_some(stage));
            if let Some(stage) = stage.filter(|stage| shown != Some(*stage)) {
                shown = Some(stage);
                show(stage);
            }
        };
        sequence.run_once_showing(show_stage).await;
        let Replay {
            incidents,
            left_out,
        } = sequence.replay();
        let mut view = judged(&sequence);
        view.incidents.add_replayed(incidents, view.snapshot.as_of);
        Self {
            view,
            left_out,
            sequence,
        }
    }

    /// How long it used the warehouse, and the credits that this takes if nothing else was keeping it awake.
    /// `None` if it used none.
    pub fn cost(&self) -> Option<(&Warehouse, Span, f64)> {
        let View {
            account,
            snapshot,
            health,
            ..
        } = &self.view;
        let warehouse = Warehouse::named(snapshot, account.warehouse.as_deref()?)?;
        let on_warehouse = health.iter().filter(|(it, _)| it.needs_warehouse());
        let work = on_warehouse.filter_map(|(_, health)| health.took).max()?;
        let mut ledger = Ledger::default();
        ledger.charge(warehouse, Time::default(), work);
        Some((warehouse, work, ledger.total()))
    }

    /// Goes on with the polls that need no warehouse, and publishes them, until it is dropped.
    pub async fn keep_watching(self, publisher: Arc<Publisher>) {
        publisher.expect(std::slice::from_ref(&self.view.account.label));
        let (_orders, received) = tokio::sync::watch::channel(self.sequence.poller.clone());
        let shared = Shared {
            clock: Clock::System,
            store: Arc::default(),
            publisher,
        };
        let View {
            faults, incidents, ..
        } = self.view;
        Watcher::new(self.sequence, faults, incidents, Arc::default(), shared)
            .run(received)
            .await;
    }
}
