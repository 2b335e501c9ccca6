//! The one sequence of a poll: SHOW, then parameters, then history on a warehouse, then the catalog.
//!
//! The daemon starts it again and again, and the commands run it once. Each step is a job on its own copy of the
//! snapshot, so a slow one holds up no later poll, and one that is dropped changes nothing.

use std::sync::Arc;
use std::time::Duration;

use frostwatch_core::audit::usage;
use frostwatch_core::base::Time;
use frostwatch_core::budget::{Planner, Urgency, WarehousePoll};
use frostwatch_core::catalog::ChangedSchemas;
use frostwatch_core::incidents::{Replay, replay};
use frostwatch_core::kinds::dynamic_table::model::DynamicTable;
use frostwatch_core::kinds::table::model::Readings;
use frostwatch_core::kinds::task::runs::Runs;
use frostwatch_core::model::{
    Collector, Definitions, Health, Lineage, Log, Report, Snapshot, Status, TagReads,
};
use frostwatch_core::polling;
use frostwatch_core::polling::SplitsByKind;
use frostwatch_core::query::{LOOKUPS_AT_ONCE, LookupLimits};
use frostwatch_core::signals::Context;
use frostwatch_core::signs::{self, Questions, Signs};
use futures_util::future::join;
use tokio::time::sleep;

use super::catalog::{CatalogPass, StageEnded};
use super::job::Job;
use super::log;
use super::poller::{Collected, Poller, collect};
use super::purpose::Purpose;
use crate::clock::Clock;
use crate::store::Store;

/// Findings wait this long for one round of parameters, so that the usual few have their right severity at once.
const WAIT_FOR_PARAMETERS: Duration = Duration::from_millis(2500);
/// A poll's listings wait this long for its signs.
const WAIT_FOR_SIGNS: Duration = Duration::from_secs(10);
/// Of each kind, in the background.
const MAX_LOOKUPS_PER_POLL: usize = 100;

pub struct Sequence {
    pub poller: Poller,
    pub snapshot: Snapshot,
    pub lineage: Arc<Lineage>,
    pub health: Health,
    pub planner: Planner,
    pub signs: Signs,
    pub catalog: CatalogPass,
    purpose: Purpose,
    clock: Clock,
    splits: SplitsByKind,
    listing: Job<Listings>,
    lookups: Job<Collected>,
    /// More parameters may have become wanted while others were being looked up.
    owes_lookups: bool,
    warehouse_poll: Option<WarehousePoll>,
    has_used_a_warehouse: bool,
    history: Job<(Collected, Option<ChangedSchemas>)>,
}

pub struct Listings {
    collected: Collected,
    splits: SplitsByKind,
    signs: signs::Readings,
    has_answered: bool,
}

/// A job that has ended.
pub enum EndedJob {
    Listing(Listings),
    Lookups(Collected),
    History(Collected, Option<ChangedSchemas>),
    Catalog(StageEnded),
}

/// What a step has changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// With whether Snowflake gave any answer.
    Listed(bool),
    RideRefused,
    HistoryRead,
    DefinitionsChanged,
    CatalogRead,
    Nothing,
}

impl Sequence {
    pub fn new(
        poller: Poller,
        purpose: Purpose,
        clock: Clock,
        store: Arc<Store>,
        mut snapshot: Snapshot,
        mut health: Health,
    ) -> Self {
        let catalog = CatalogPass::restored(&poller, purpose, store);
        snapshot.set_part(catalog.catalog.definitions());
        polling::configure(&poller.account, &mut snapshot, &mut health);
        Self {
            poller,
            snapshot,
            lineage: Arc::default(),
            health,
            planner: Planner::default(),
            signs: Signs::default(),
            catalog,
            purpose,
            clock,
            splits: SplitsByKind::default(),
            listing: Job::default(),
            lookups: Job::default(),
            owes_lookups: false,
            warehouse_poll: None,
            has_used_a_warehouse: false,
            history: Job::default(),
        }
    }

    pub fn now(&self) -> Time {
        self.clock.now().into()
    }

    pub fn context(&self) -> Context<'_> {
        let account = &self.poller.account;
        Context {
            budget_delay: self.planner.budget_delay(account),
            ..Context::new(account, &self.snapshot, &self.lineage, &self.health)
        }
    }

    /// The incidents of the past, if history has just been read for the first time.
    pub fn replay(&mut self) -> Replay {
        replay(&self.poller.account, &mut self.snapshot, &self.lineage)
    }

    pub fn is_listing(&self) -> bool {
        self.listing.is_running()
    }

    pub fn is_reading_history(&self) -> bool {
        self.history.is_running()
    }

    pub fn is_busy(&self) -> bool {
        self.is_listing()
            || self.is_reading_history()
            || self.lookups.is_running()
            || self.catalog.is_running()
    }

    /// Runs one poll to its end.
    pub async fn run_once(&mut self) {
        self.run_once_showing(|_| ()).await;
    }

    /// The same, and calls `show` before each step.
    pub async fn run_once_showing(&mut self, mut show: impl FnMut(&Self)) {
        self.start();
        while self.is_busy() {
            show(self);
            let step = self.next_step().await;
            let progress = self.take(step).await;
            self.go_on(progress, false);
        }
    }

    pub fn start(&mut self) {
        let (poller, snapshot, lineage) = (
            self.poller.clone(),
            self.snapshot.clone(),
            self.lineage.clone(),
        );
        let mut splits = self.splits.clone();
        let questions = match self.uses_signs() {
            true => self.signs.questions(&poller.account, &snapshot),
            false => Questions::default(),
        };
        self.listing.start(async move {
            let answers_before = poller.source.answers();
            let poll = poller.poll(&snapshot, &lineage);
            let listings = collect(polling::listings(&poll, &mut splits));
            let signs = questions.ask(&poller.source, async || sleep(WAIT_FOR_SIGNS).await);
            let (collected, signs) = join(listings, signs).await;
            Listings {
                collected,
                splits,
                signs,
                has_answered: poller.source.answers() > answers_before,
            }
        });
    }

    /// The jobs only go on while this is awaited. Dropping it loses nothing.
    pub async fn next_step(&mut self) -> EndedJob {
        tokio::select! {
            listed = self.listing.finished() => EndedJob::Listing(listed),
            collected = self.lookups.finished() => EndedJob::Lookups(collected),
            (collected, changes) = self.history.finished() => EndedJob::History(collected, changes),
            ended = self.catalog.finished() => EndedJob::Catalog(ended),
        }
    }

    /// Puts what a step has read into the snapshot. Call [`Self::go_on`] next.
    pub async fn take(&mut self, step: EndedJob) -> Progress {
        match step {
            EndedJob::Listing(Listings {
                collected,
                splits,
                signs,
                has_answered,
            }) => {
                self.splits = splits;
                polling::take_listings(
                    &mut self.snapshot,
                    collected.update,
                    self.poller.source.answered_at(),
                );
                // A collector that had nothing to ask has not seen anything either.
                let mut reports = collected.reports;
                reports.retain(|report| has_answered || report.error.is_some());
                self.record(reports);
                self.update_policy();
                self.lineage = self.lineage.updated(&self.snapshot);
                if has_answered && self.uses_signs() {
                    let account = &self.poller.account;
                    let context =
                        Context::new(account, &self.snapshot, &self.lineage, &self.health);
                    self.signs.observe(account, &context, signs);
                }
                if has_answered {
                    self.look_up().await;
                }
                Progress::Listed(has_answered)
            }
            EndedJob::Lookups(collected) => {
                self.take_lookups(collected);
                if std::mem::take(&mut self.owes_lookups) {
                    self.look_up().await;
                }
                Progress::Nothing
            }
            EndedJob::History(collected, changes) => {
                self.catalog.take_changes(changes);
                self.take_history(collected).await
            }
            EndedJob::Catalog(ended) => self.take_catalog(ended),
        }
    }

    /// Starts what follows. `needs_history` asks for history ahead of its time, to explain a new finding.
    /// Gives whether a warehouse is about to be used.
    pub fn go_on(&mut self, progress: Progress, needs_history: bool) -> bool {
        let has_answered = matches!(progress, Progress::Listed(true) | Progress::RideRefused);
        let may_read_history = has_answered && !self.is_reading_history();
        let poll = may_read_history
            .then(|| self.plan_warehouse_poll(needs_history))
            .flatten();
        if let Some(poll) = poll {
            self.start_history(poll);
            return true;
        }
        // A pass over a blind snapshot would fail, and put the next one off until long after.
        if (has_answered || progress == Progress::HistoryRead)
            && !self.is_reading_history()
            && !polling::is_blind(&self.snapshot)
        {
            self.catalog.start_if_due(&self.snapshot, self.now());
        }
        false
    }

    /// Drops the work under way, and goes on with other settings.
    pub fn reload(&mut self, poller: Poller) {
        self.catalog.reload(&poller);
        (self.listing, self.lookups, self.history) = Default::default();
        if let Some(poll) = self.warehouse_poll.take() {
            self.planner.finish(&poll, self.now());
            self.planner.abandon(&poll);
        }
        let (old, new) = (&self.poller.account, &poller.account);
        if !old.state_subject().is_same_account(&new.state_subject()) {
            (self.snapshot, self.splits, self.signs) = Default::default();
        } else if old.databases != new.databases {
            frostwatch_core::stored::rescope(&mut self.snapshot, &old.databases, &new.databases);
            self.splits = Default::default();
            self.planner.forget_reads();
        }
        let readings = self.snapshot.part::<Readings>();
        let has_new_checks = new
            .checks
            .iter()
            .any(|check| check.column.is_some() && !readings.contains_key(&check.key));
        if self.snapshot.part::<Log<Runs>>().cursor.is_none()
            || has_new_checks
            || old.warehouse != new.warehouse
        {
            self.planner.forget_reads();
        }
        polling::configure(new, &mut self.snapshot, &mut self.health);
        self.poller = poller;
        self.snapshot.forget_part::<TagReads>();
        self.update_policy();
    }

    /// Entries end, and tags change.
    fn update_policy(&mut self) {
        if let Some(policy) = self.poller.account.policy.updated(&self.snapshot) {
            let account = Arc::make_mut(&mut self.poller.account);
            Arc::make_mut(&mut account.settings).policy = policy;
        }
    }

    /// A command polls once, so it has nothing to compare a sign with.
    fn uses_signs(&self) -> bool {
        self.purpose == Purpose::Watch && Signs::are_used_by(&self.poller.account)
    }

    /// Waits briefly for a few parameters, and leaves the rest to the background.
    async fn look_up(&mut self) {
        if self.lookups.is_running() {
            self.owes_lookups = true;
            return;
        }
        let first = self.lookups_job(LookupLimits {
            max_unknown: LOOKUPS_AT_ONCE,
            max_age: None,
        });
        if let Ok(collected) = tokio::time::timeout(WAIT_FOR_PARAMETERS, first).await {
            self.take_lookups(collected);
        }
        let max_age = Some(self.poller.account.poll.catalog);
        self.lookups.start(self.lookups_job(LookupLimits {
            max_unknown: MAX_LOOKUPS_PER_POLL,
            max_age,
        }));
    }

    fn lookups_job(&self, limits: LookupLimits) -> impl Future<Output = Collected> + use<> {
        let (poller, snapshot, lineage) = (
            self.poller.clone(),
            self.snapshot.clone(),
            self.lineage.clone(),
        );
        async move { collect(polling::lookups(&poller.poll(&snapshot, &lineage), limits)).await }
    }

    /// Signals have defaults for what is not looked up, so a failure blinds nothing.
    fn take_lookups(&mut self, collected: Collected) {
        self.snapshot.merge(collected.update);
        self.update_policy();
        for error in collected
            .reports
            .into_iter()
            .filter_map(|report| report.error)
        {
            tracing::warn!(?error, "a parameter will be looked up again");
        }
    }

    fn plan_warehouse_poll(&mut self, needs_history: bool) -> Option<WarehousePoll> {
        let (account, snapshot, now) = (&self.poller.account, &self.snapshot, self.now());
        match self.purpose {
            // Rides and the budget depend on the warehouses as they are now.
            Purpose::Watch if !self.health.is(Collector::WAREHOUSES, Status::Ok) => None,
            Purpose::Watch => {
                let mut demand = self.signs.demand(snapshot);
                if needs_history {
                    demand.early_read = Some(Urgency::Explanation);
                }
                self.planner.next(account, snapshot, demand, now)
            }
            Purpose::Try if self.has_used_a_warehouse => None,
            Purpose::Check | Purpose::Try => self.planner.unbudgeted(account, snapshot, now),
            Purpose::Change { .. } => None,
            Purpose::Lineage => {
                let is_unparsed = |table: &DynamicTable| table.query.inputs.is_none();
                let needs_history = snapshot.objects::<DynamicTable>().iter().any(is_unparsed);
                self.planner
                    .unbudgeted(account, snapshot, now)
                    .filter(|_| needs_history)
            }
            Purpose::Audit { .. } => {
                let poll = self.planner.unbudgeted(account, snapshot, now)?;
                let may_use = account.daily_credit_budget > 0.0 || poll.is_ride(account);
                (may_use && usage::has_spenders(snapshot)).then_some(poll)
            }
        }
    }

    fn start_history(&mut self, poll: WarehousePoll) {
        let (poller, snapshot, lineage) = (
            self.poller.clone(),
            self.snapshot.clone(),
            self.lineage.clone(),
        );
        let (purpose, mut reads) = (self.purpose, poll.reads.clone());
        reads.past_loads = purpose == Purpose::Watch;
        if reads.runs {
            self.signs.begin_read(poll.is_early);
        }
        reads.replay = matches!(purpose, Purpose::Watch | Purpose::Try);
        let changes = self.catalog.changes_job(&reads.warehouse, self.now());
        let history = async move {
            let poll = poller.poll(&snapshot, &lineage);
            collect(match purpose {
                Purpose::Audit { .. } => vec![usage::collection(&poll, &reads.warehouse)],
                _ => polling::history(&poll, &reads),
            })
            .await
        };
        self.history.start(join(history, changes));
        (self.warehouse_poll, self.has_used_a_warehouse) = (Some(poll), true);
    }

    async fn take_history(&mut self, collected: Collected) -> Progress {
        let Some(poll) = self.warehouse_poll.take() else {
            return Progress::Nothing;
        };
        self.planner.finish(&poll, self.now());
        let warehouse = &poll.reads.warehouse;
        if self.poller.source.take_refusal(warehouse)
            && self.planner.fall_back(&self.poller.account, &poll)
        {
            tracing::warn!(
                ?warehouse,
                "cannot ride along, so the own warehouse is used for an hour"
            );
            return Progress::RideRefused;
        }
        let before = self.snapshot.clone();
        self.snapshot.merge(collected.update);
        self.record(collected.reports);
        self.lineage = self.lineage.updated(&self.snapshot);
        if self.uses_signs() {
            let account = &self.poller.account;
            let context = Context::new(account, &self.snapshot, &self.lineage, &self.health);
            self.signs.review(&before, &context);
        }
        drop(before);
        self.look_up().await;
        Progress::HistoryRead
    }

    fn take_catalog(&mut self, ended: StageEnded) -> Progress {
        let definitions = ended
            .definitions()
            .filter(|new| new != self.snapshot.part::<Definitions>());
        let has_changed = definitions.is_some();
        if let Some(definitions) = definitions {
            self.snapshot.set_part(definitions);
            self.lineage = self.lineage.updated(&self.snapshot);
        }
        let report = self
            .catalog
            .take(ended, &self.snapshot, &self.lineage, self.now());
        let has_ended = report.is_some();
        self.record(Vec::from_iter(report));
        match (has_changed, has_ended) {
            (true, _) => Progress::DefinitionsChanged,
            (false, true) => Progress::CatalogRead,
            (false, false) => Progress::Nothing,
        }
    }

    fn record(&mut self, reports: Vec<Report>) {
        let now = self.now();
        for report in reports {
            if self.purpose == Purpose::Watch {
                log::report(&report, &self.health);
            }
            self.health.record(report, now);
        }
    }
}
