//! The life of one account in the daemon: poll, judge, store, publish.

use std::sync::Arc;

use frostwatch_core::base::Time;
use frostwatch_core::budget::Planner;
use frostwatch_core::faults::{Faults, Finding, Pace};
use frostwatch_core::incidents::{Incidents, Replay, assess};
use frostwatch_core::kinds::account::own_failures::OwnFailures;
use frostwatch_core::model::{Disclosure, Roster, Snapshot};
use frostwatch_core::polling;
use frostwatch_core::stored::{
    FindingsFile, HistoryFile, ObjectsFile, RecentChangesFile, StateSubject, TablesFile, rescope,
};
use tokio::sync::watch;

use super::log;
use super::poller::Poller;
use super::purpose::Purpose;
use super::saves::{Moment, Saves, State};
use super::sequence::{EndedJob, Progress, Sequence};
use crate::clock::Clock;
use crate::export::dismissals::{Dismissal, DismissalRequest};
use crate::export::{Activity, Publisher, View};
use crate::store::Store;

/// What all accounts share.
#[derive(Clone)]
pub struct Shared {
    pub clock: Clock,
    pub store: Arc<Store>,
    pub publisher: Arc<Publisher>,
}

pub struct Watcher {
    shared: Shared,
    sequence: Sequence,
    faults: Arc<Faults>,
    findings: Vec<Finding>,
    incidents: Incidents,
    saves: Saves,
    /// The objects from before the start that have not been listed since.
    unlisted: Arc<Roster>,
    next_poll: Time,
    /// While history is being read: faults that were noticed after this wait for it.
    withhold_after: Option<Time>,
    /// When Snowflake first answered this process.
    first_answer: Option<Time>,
    activity: Activity,
    /// What the connections that a reload has replaced had counted.
    before_reload: Activity,
}

impl Watcher {
    /// Restores what was stored, and publishes it, so that a restart resolves no page.
    pub fn restored(poller: Poller, shared: Shared) -> Self {
        let (label, subject, store) = (
            poller.account.label.clone(),
            poller.account.state_subject(),
            &shared.store,
        );
        let (findings, databases) = store
            .load_with_databases(&label, &subject)
            .unwrap_or_default();
        let FindingsFile {
            faults,
            health,
            learned,
        } = findings;
        let mut planner: Planner = store
            .load(&label, &StateSubject::default())
            .unwrap_or_default();
        let mut snapshot = Snapshot::default();
        // The files are saved at different times, so each has its own list of databases.
        let mut restore = |mut parts: Snapshot, databases: &[String]| {
            rescope(&mut parts, databases, &subject.databases);
            snapshot.merge(parts);
        };
        restore(learned.snapshot, &databases);
        let history = store.load_with_databases::<HistoryFile>(&label, &subject);
        if history
            .as_ref()
            .is_none_or(|(_, databases)| *databases != subject.databases)
        {
            planner.forget_reads();
        }
        if let Some((HistoryFile(history), databases)) = history {
            restore(history.snapshot, &databases);
        }
        if let Some((tables, databases)) =
            store.load_with_databases::<TablesFile<'_>>(&label, &subject)
        {
            let mut parts = Snapshot::default();
            tables.restore(&mut parts);
            restore(parts, &databases);
        }
        if let Some((changes, _)) =
            store.load_with_databases::<RecentChangesFile<'_>>(&label, &subject)
        {
            changes.restore(&mut snapshot);
        }

        let record = store
            .load(&label, &StateSubject::default())
            .unwrap_or_default();
        let incidents: Incidents = store
            .load(&label, &StateSubject::default())
            .unwrap_or_default();
        let objects = store.load_with_databases::<ObjectsFile>(&label, &subject);
        let mut sequence = Sequence::new(
            poller,
            Purpose::Watch,
            shared.clock.clone(),
            store.clone(),
            snapshot,
            health,
        );
        sequence.planner = planner;
        if let Some((signs, _)) = store.load_with_databases(&label, &subject) {
            sequence.signs = signs;
        }
        let unlisted = objects.map(|(file, _)| file.unlisted).unwrap_or_default();
        Self::new(
            sequence,
            faults,
            incidents.with_record(record),
            unlisted,
            shared,
        )
    }

    /// Publishes what is known already, and goes on from there.
    pub fn new(
        sequence: Sequence,
        faults: Arc<Faults>,
        incidents: Incidents,
        unlisted: Arc<Roster>,
        shared: Shared,
    ) -> Self {
        let mut watcher = Self {
            saves: Saves::after_restoring(&sequence.snapshot),
            findings: faults.findings(),
            next_poll: sequence.now(),
            shared,
            sequence,
            faults,
            incidents,
            unlisted,
            withhold_after: None,
            first_answer: None,
            activity: Activity {
                is_unanswered: true,
                ..Activity::default()
            },
            before_reload: Activity::default(),
        };
        watcher.publish();
        watcher
    }

    /// Follows `orders` until their sender is dropped.
    pub async fn run(mut self, mut orders: watch::Receiver<Poller>) {
        let clock = self.shared.clock.clone();
        let label = &self.sequence.poller.account.label;
        let mut dismissals = self.shared.publisher.dismissals.receiver_for(label);
        loop {
            self.start_poll_if_due();
            let next_poll = clock.wait_until(self.next_poll.timestamp(), self.sequence.is_busy());
            let is_listing = self.sequence.is_listing();
            tokio::select! {
                step = self.sequence.next_step() => self.take(step).await,
                () = next_poll, if !is_listing => {}
                Some(request) = dismissals.recv() => self.dismiss(request),
                order = orders.changed() => match order {
                    Ok(()) => self.reload(orders.borrow_and_update().clone()),
                    Err(_) => break,
                },
            }
        }
        let (account, store) = (&self.sequence.poller.account, &self.shared.store);
        store.save(
            &account.label,
            &account.state_subject(),
            &TablesFile::of(&self.sequence.snapshot),
        );
        store.retry(&account.label);
        self.sequence.poller.client.cancel_all().await;
    }

    fn start_poll_if_due(&mut self) {
        let (now, account) = (self.sequence.now(), &self.sequence.poller.account);
        let was_set_back = self.next_poll - now > account.poll.state * 2;
        if self.sequence.is_listing() || (now < self.next_poll && !was_set_back) {
            return;
        }
        // Every poll starts with SHOW, so there is one wherever history or freshness can fall due.
        let intervals = [
            Some(account.poll.state),
            account.can_read_history().then_some(account.poll.history),
            (account.can_read_history() && account.scans_tables())
                .then_some(account.poll.freshness),
        ];
        self.next_poll = intervals
            .into_iter()
            .flatten()
            .map(|every| now.floor(every) + every)
            .min()
            .unwrap_or(now);
        self.sequence.start();
    }

    async fn take(&mut self, step: EndedJob) {
        let before = (self.unlisted.iter().len() > 0).then(|| self.sequence.snapshot.clone());
        let progress = self.sequence.take(step).await;
        let now = self.sequence.now();
        match progress {
            Progress::Nothing => return,
            Progress::CatalogRead => return self.publish(),
            Progress::Listed(true) => _ = self.first_answer.get_or_insert(now),
            Progress::HistoryRead
            | Progress::Listed(false)
            | Progress::RideRefused
            | Progress::DefinitionsChanged => {}
        }
        if let Progress::Listed(has_answered) = progress {
            (self.activity.listed_at, self.activity.is_unanswered) = (Some(now), !has_answered);
        }
        if progress == Progress::Listed(true) {
            self.activity.answered_at = Some(now);
            if let Some(before) = before {
                polling::note_gone_since_restart(
                    &mut self.sequence.snapshot,
                    &before,
                    &self.unlisted,
                );
            }
            self.unlisted = Arc::new(self.unlisted.unread_in(&self.sequence.snapshot));
        }
        let own_failures = OwnFailures {
            saving: self.shared.store.retry(&self.sequence.poller.account.label),
            pushing: self.shared.publisher.push_health.problem(),
        };
        self.sequence.snapshot.set_part(own_failures);
        let pace = self.pace();
        let faults = Arc::make_mut(&mut self.faults);
        faults.observe(&self.sequence.context(), pace, now);
        faults.teach(&mut self.sequence.snapshot);

        let read_at = self.sequence.planner.history_read_at();
        let starts_history = self
            .sequence
            .go_on(progress, self.faults.needs_history(read_at));
        if starts_history {
            self.withhold_after = Some(read_at.unwrap_or_default());
        } else if !self.sequence.is_reading_history() {
            (self.withhold_after, self.activity.is_ready) = (None, true);
        } else if let Progress::Listed(_) = progress {
            // Whatever was waiting for history has waited for a state poll, which is the most that it may.
            self.withhold_after = Some(now - self.sequence.poller.account.poll.state / 2);
        }
        self.conclude(&self.incidents.clone(), progress, starts_history);
    }

    fn record_the_past(&mut self) {
        let Replay {
            incidents,
            left_out,
        } = self.sequence.replay();
        if !incidents.is_empty() || left_out > 0 {
            tracing::info!(
                incidents = incidents.len(),
                objects_left_out = left_out,
                "last week is replayed"
            );
        }
        self.incidents
            .add_replayed(incidents, self.sequence.snapshot.as_of);
    }

    fn dismiss(&mut self, request: DismissalRequest) {
        let (before, now) = (self.incidents.clone(), self.snowflake_now());
        let (id, faults) = (&request.incident, Arc::make_mut(&mut self.faults));
        let outcome = match &request.dismissal {
            Dismissal::Because(reason) => self.incidents.dismiss(id, reason, faults, now),
            Dismissal::Undo => self.incidents.undo_dismissal(id, faults, now),
        };
        if outcome.is_ok() {
            self.conclude(&before, Progress::Nothing, false);
        }
        // Whoever asked may have hung up, and the change stands even so.
        let _ = request.reply.send(outcome);
    }

    /// Brings the incidents up to date with the faults, and saves and publishes both.
    fn conclude(&mut self, incidents_before: &Incidents, progress: Progress, starts_history: bool) {
        self.assess();
        if progress == Progress::HistoryRead {
            self.record_the_past();
        }
        log::incidents(&incidents_before.open, &self.incidents.open);
        let save_due = |watcher: &mut Self, moment| {
            let state = State {
                store: &watcher.shared.store,
                sequence: &watcher.sequence,
                progress,
                starts_history,
                faults: &watcher.faults,
                findings: &watcher.findings,
                incidents: &watcher.incidents,
                incidents_before,
                unlisted: &watcher.unlisted,
            };
            watcher.saves.save_due(moment, &state);
        };
        save_due(self, Moment::BeforePublishing);
        self.publish();
        save_due(self, Moment::AfterPublishing);
    }

    fn reload(&mut self, poller: Poller) {
        if poller.account.state_subject() != self.sequence.poller.account.state_subject() {
            (self.unlisted, self.saves) =
                (Arc::default(), Saves::after_restoring(&Snapshot::default()));
        }
        self.sequence.reload(poller);
        (self.before_reload, self.withhold_after, self.next_poll) =
            (self.activity, None, self.sequence.now());
    }

    fn pace(&self) -> Pace {
        Pace::Watching {
            withhold_after: self.withhold_after,
        }
    }

    fn snowflake_now(&self) -> Time {
        self.activity
            .snowflake_time(self.sequence.snapshot.as_of, self.sequence.now())
    }

    fn assess(&mut self) {
        let (pace, now) = (self.pace(), self.snowflake_now());
        let faults = Arc::make_mut(&mut self.faults);
        assess(
            faults,
            &mut self.incidents,
            &self.sequence.context(),
            pace,
            now,
        );
        let findings = faults.findings();
        log::findings(&self.findings, &findings);
        self.findings = findings;

        let is_waiting = self
            .first_answer
            .is_none_or(|first| self.faults.is_holding_back(first));
        self.activity.is_settled |=
            self.activity.is_ready && !self.sequence.is_reading_history() && !is_waiting;
    }

    fn publish(&mut self) {
        let Sequence {
            poller,
            snapshot,
            lineage,
            health,
            planner,
            signs,
            catalog,
            ..
        } = &self.sequence;
        self.activity = Activity {
            statements: self.before_reload.statements + poller.client.statements_sent(),
            unreadable_values: self.before_reload.unreadable_values
                + poller.source.unreadable_count(),
            credits_total: planner.ledger.total(),
            credits_last_day: planner.ledger.spent(self.sequence.now()),
            signs: signs.summary(snapshot.as_of),
            is_saving: self.shared.store.is_saving(&poller.account.label),
            ..self.activity
        };
        self.shared.publisher.publish(View {
            disclosure: Disclosure::Masked,
            account: poller.account.settings.clone(),
            snapshot: snapshot.clone(),
            lineage: lineage.clone(),
            unlisted: self.unlisted.clone(),
            faults: self.faults.clone(),
            findings: self.findings.clone(),
            incidents: self.incidents.clone(),
            clock: self.shared.clock.clone(),
            health: health.clone(),
            activity: self.activity,
            statuses: Default::default(),
            audit: catalog.audit_counts.clone(),
        });
    }
}
