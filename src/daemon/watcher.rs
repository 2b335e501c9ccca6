//! The life of one account in the daemon: poll, judge, remember, publish.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::catalog_reader::Reader;
use super::catalog_tier::{CatalogTier, Ended};
use super::job::Job;
use super::log;
use super::planner::{Burst, Planner};
use super::poll::{BurstPolled, MOST_LOOKUPS_A_POLL, Poller, StatePolled};
use crate::clock::Clock;
use crate::collect::show::Splits;
use crate::collect::{Polled, parameters};
use crate::export::{Activity, Board, View};
use crate::model::{Changes, Facts, Health, Lineage, Memory, Report, Snapshot, Time};
use crate::signals::{self, Context, Finding, Pace, Tracker, Vitals};
use crate::store::{Slot, Store};

/// Findings wait this long for one round of parameters, so that the usual few have their right severity at once.
const WAIT_FOR_PARAMETERS: std::time::Duration = std::time::Duration::from_millis(2500);

/// What all accounts share.
#[derive(Clone)]
pub struct Shared {
    pub clock: Clock,
    pub store: Arc<Store>,
    pub board: Arc<Board>,
}

/// What is stored after every poll.
#[derive(Default, Serialize, Deserialize)]
struct Judgement {
    tracker: Tracker,
    health: Health,
    memory: Arc<Memory>,
}

pub struct Watcher {
    shared: Shared,
    poller: Poller,
    snapshot: Snapshot,
    lineage: Arc<Lineage>,
    splits: [Splits; 5],
    planner: Planner,
    tracker: Tracker,
    health: Health,
    findings: Vec<Finding>,
    next_poll: Time,
    state_job: Job<StatePolled>,
    burst: Option<Burst>,
    burst_job: Job<(BurstPolled, Option<Changes>)>,
    parameters_job: Job<Polled<Facts>>,
    catalog: CatalogTier,
    /// While a burst is under way: findings that were noticed after this wait for it.
    withhold_after: Option<Time>,
    /// When Snowflake first answered this process.
    first_answer: Option<Time>,
    activity: Activity,
    /// The counts of sources that a reload has replaced.
    earlier_counts: (u64, u64),
}

impl Watcher {
    /// Restores what was stored, and publishes it, so that a restart resolves no page.
    pub fn restored(poller: Poller, shared: Shared) -> Self {
        let (account, scope) = (poller.account.label.as_str(), poller.account.scope());
        let slot = |part| Slot {
            account,
            part,
            scope: &scope,
        };
        let Judgement {
            tracker,
            mut health,
            memory,
        } = shared.store.load(slot("findings")).unwrap_or_default();
        let mut planner: Planner = shared
            .store
            .load(Slot {
                scope: "",
                ..slot("spend")
            })
            .unwrap_or_default();
        let history = shared.store.load(slot("history")).unwrap_or_else(|| {
            planner.forget_reads();
            Default::default()
        });
        let catalog =
            CatalogTier::restored(Reader::in_background(&poller, &shared.clock, &shared.store));
        let mut snapshot = Snapshot {
            history,
            memory,
            definitions: catalog.definitions(),
            ..Snapshot::default()
        };
        poller.switch_off_unused(&mut snapshot, &mut health);
        let mut watcher = Self {
            findings: tracker.last_findings(),
            next_poll: shared.clock.now().into(),
            shared,
            poller,
            snapshot,
            planner,
            tracker,
            health,
            lineage: Arc::default(),
            splits: Default::default(),
            state_job: Job::default(),
            burst: None,
            burst_job: Job::default(),
            parameters_job: Job::default(),
            catalog,
            withhold_after: None,
            first_answer: None,
            activity: Activity::default(),
            earlier_counts: (0, 0),
        };
        watcher.publish();
        watcher
    }

    /// Follows `orders` until their sender is dropped.
    pub async fn run(mut self, mut orders: watch::Receiver<Poller>) {
        let clock = self.shared.clock.clone();
        loop {
            self.start_state_poll_if_due();
            // A simulator's clock must stand still until the work of this instant is done.
            let is_working = self.burst_job.is_running()
                || self.catalog.is_running()
                || self.parameters_job.is_running();
            let may_idle = !self.state_job.is_running() && (!is_working || !clock.is_simulated());
            tokio::select! {
                polled = self.state_job.finished() => self.take_state(polled).await,
                polled = self.parameters_job.finished() => self.take_parameters(polled),
                (polled, changes) = self.burst_job.finished() => {
                    self.catalog.take_changes(changes);
                    self.take_burst(polled).await;
                }
                ended = self.catalog.finished() => self.take_catalog(ended),
                () = clock.idle_until(self.next_poll.timestamp()), if may_idle => {}
                order = orders.changed() => match order {
                    Ok(()) => self.reload(orders.borrow_and_update().clone()),
                    Err(_) => break,
                },
            }
        }
        self.poller.source.client.cancel_all().await;
    }

    fn now(&self) -> Time {
        self.shared.clock.now().into()
    }

    fn start_state_poll_if_due(&mut self) {
        let (now, account) = (self.now(), &self.poller.account);
        let was_set_back = self.next_poll - now > account.poll.state * 2;
        if self.state_job.is_running() || (now < self.next_poll && !was_set_back) {
            return;
        }
        // A burst starts from a state poll, so there is one wherever a burst can fall due.
        let tiers = [
            Some(account.poll.state),
            account.can_read_history().then_some(account.poll.history),
            (account.can_read_history() && !account.checks.is_empty())
                .then_some(account.poll.freshness),
        ];
        self.next_poll = tiers
            .into_iter()
            .flatten()
            .map(|every| now.floor(every) + every)
            .min()
            .unwrap_or(now);
        let job = self
            .poller
            .clone()
            .state(self.snapshot.clone(), self.splits.clone());
        self.state_job.start(job);
    }

    async fn take_state(&mut self, mut polled: StatePolled) {
        let (now, has_answered) = (self.now(), polled.has_answered);
        polled.apply_to(&mut self.snapshot);
        self.splits = polled.splits;
        self.record(polled.reports);
        if has_answered {
            self.first_answer.get_or_insert(now);
            self.look_up_parameters().await;
        }
        self.observe();
        if self.burst_job.is_running() {
            // Whatever was waiting for this burst has waited for a state poll, which is the most that it may.
            self.withhold_after = Some(now - self.poller.account.poll.state / 2);
        } else if polled.saw_warehouses {
            self.start_burst(now);
        }
        if has_answered && !self.snapshot.is_blind() {
            self.catalog.start_if_due(&self.snapshot, now);
        }
        self.activity.is_ready |= !self.burst_job.is_running();
        self.judge();
    }

    fn start_burst(&mut self, now: Time) {
        let (account, looked_at) = (self.poller.account.clone(), self.planner.looked_at());
        let wants_look = self.tracker.wants_look(looked_at);
        let Some(burst) = self.planner.next(&account, &self.snapshot, wants_look, now) else {
            return;
        };
        self.save_spend();
        self.withhold_after = Some(looked_at.unwrap_or_default());
        let job =
            self.poller
                .clone()
                .burst(burst.clone(), self.snapshot.clone(), self.lineage.clone());
        let job = futures_util::future::join(job, self.catalog.changes_job(&burst.warehouse, now));
        self.burst_job.start(job);
        self.burst = Some(burst);
    }

    /// Waits briefly for a few parameters, and leaves the rest to the background.
    async fn look_up_parameters(&mut self) {
        if self.parameters_job.is_running() {
            return;
        }
        self.lineage = self.lineage.updated(&self.snapshot);
        let first = self
            .poller
            .look_up(&self.snapshot, &self.lineage, parameters::AT_ONCE, false);
        if let Ok(polled) = tokio::time::timeout(WAIT_FOR_PARAMETERS, first).await {
            self.take_parameters(polled);
        }
        let more = self
            .poller
            .look_up(&self.snapshot, &self.lineage, MOST_LOOKUPS_A_POLL, true);
        self.parameters_job.start(more);
    }

    /// The next poll judges by them.
    fn take_parameters(&mut self, polled: Polled<Facts>) {
        if let Some(error) = polled.error {
            tracing::warn!(?error, "a parameter will be looked up again");
        }
        let databases = self.snapshot.facts.databases.clone();
        self.snapshot.facts = Arc::new(Facts {
            databases,
            ..polled.value
        });
    }

    async fn take_burst(&mut self, mut polled: BurstPolled) {
        let Some(burst) = self.burst.take() else {
            return;
        };
        self.planner.finish(&burst, self.now());
        if polled.was_refused && self.planner.note_refusal(&self.poller.account, &burst) {
            tracing::warn!(warehouse = ?burst.warehouse, "cannot ride along; using the own warehouse for an hour");
            self.start_burst(self.now());
            if self.burst.is_some() {
                return;
            }
        }
        polled.apply_to(&mut self.snapshot);
        // Stored before it is published, so that no counter is ever seen to go back.
        self.save("history", &self.snapshot.history);
        self.save_spend();
        self.record(polled.reports);
        (self.withhold_after, self.activity.is_ready) = (None, true);
        self.look_up_parameters().await;
        self.observe();
        self.judge();
    }

    fn take_catalog(&mut self, ended: Ended) {
        let (now, known) = (self.now(), self.snapshot.definitions.clone());
        if let Some(report) = self
            .catalog
            .take(ended, &mut self.snapshot, &self.lineage, now)
        {
            self.record(vec![report]);
            self.publish();
        } else if known != self.snapshot.definitions {
            self.observe();
            self.judge();
        }
    }

    fn reload(&mut self, poller: Poller) {
        self.catalog.reload(&poller);
        (
            self.state_job,
            self.burst_job,
            self.parameters_job,
            self.withhold_after,
        ) = Default::default();
        if let Some(burst) = self.burst.take() {
            self.planner.finish(&burst, self.now());
            self.planner.abandon(&burst);
        }
        self.earlier_counts = (self.activity.statements, self.activity.unreadable_values);
        let (old, new) = (&self.poller.account, &poller.account);
        if old.scope() != new.scope() {
            (self.snapshot, self.splits) = Default::default();
        }
        let has_new_checks = new
            .checks
            .iter()
            .any(|check| !self.snapshot.history.freshness.contains_key(&check.key));
        if self.snapshot.history.runs.cursor.is_none()
            || has_new_checks
            || old.warehouse != new.warehouse
        {
            self.planner.forget_reads();
        }
        poller.switch_off_unused(&mut self.snapshot, &mut self.health);
        (self.poller, self.next_poll) = (poller, self.now());
    }

    fn record(&mut self, reports: Vec<Report>) {
        let now = self.now();
        for report in reports {
            log::report(&report, &self.health);
            self.health.record(report, now);
        }
    }

    fn with_context<T>(&mut self, work: impl FnOnce(&mut Tracker, &Context<'_>) -> T) -> T {
        let account = &self.poller.account;
        let vitals = Vitals {
            health: &self.health,
            held_back: self.planner.held_back(account),
            databases: &account.databases,
        };
        let (snapshot, lineage) = (&self.snapshot, &*self.lineage);
        work(
            &mut self.tracker,
            &Context {
                snapshot,
                lineage,
                policy: &account.policy,
                checks: &account.checks,
                vitals,
            },
        )
    }

    fn observe(&mut self) {
        let now = self.now();
        self.lineage = self.lineage.updated(&self.snapshot);
        self.with_context(|tracker, context| tracker.observe(signals::rows(context), context, now));
    }

    fn judge(&mut self) {
        let poll = self.poller.account.poll;
        let pace = Pace {
            withhold_after: self.withhold_after,
            patience: poll.history.max(poll.freshness),
        };
        let findings = self.with_context(|tracker, context| tracker.findings(context, pace));
        log::findings(&self.findings, &findings);
        self.findings = findings;
        let is_waiting = self
            .first_answer
            .is_none_or(|first| self.tracker.is_holding_back(first));
        self.activity.is_settled |=
            self.activity.is_ready && !self.burst_job.is_running() && !is_waiting;
        let (tracker, health, memory) = (
            self.tracker.clone(),
            self.health.clone(),
            self.snapshot.memory.clone(),
        );
        self.save(
            "findings",
            &Judgement {
                tracker,
                health,
                memory,
            },
        );
        self.publish();
    }

    fn save(&self, part: &str, value: &impl Serialize) {
        let account = &self.poller.account;
        self.shared.store.save(
            Slot {
                account: &account.label,
                part,
                scope: &account.scope(),
            },
            value,
        );
    }

    /// What was spent stays spent, whatever the scope becomes.
    fn save_spend(&self) {
        self.shared.store.save(
            Slot {
                account: &self.poller.account.label,
                part: "spend",
                scope: "",
            },
            &self.planner,
        );
    }

    fn publish(&mut self) {
        let source = &self.poller.source;
        self.activity = Activity {
            statements: self.earlier_counts.0 + source.client.statements_sent(),
            unreadable_values: self.earlier_counts.1 + source.unreadable_count(),
            credits_total: self.planner.ledger.total(),
            credits_last_day: self.planner.ledger.spent(self.now()),
            is_saving: self.shared.store.is_saving(),
            ..self.activity
        };
        self.shared.board.publish(View {
            account: self.poller.account.clone(),
            snapshot: self.snapshot.clone(),
            lineage: self.lineage.clone(),
            findings: self.findings.clone(),
            health: self.health.clone(),
            activity: self.activity,
            audit: self.catalog.counts.clone(),
        });
    }
}
