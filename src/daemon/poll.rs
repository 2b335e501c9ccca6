//! One poll of each tier: which collectors run, and how what they read joins the snapshot.
//!
//! A poll works on its own copy of the snapshot, so a slow one holds up no other.

use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;

use super::planner::{Burst, Freshness};
use crate::collect::parameters::Wanted;
use crate::collect::show::Splits;
use crate::collect::{self, Polled, Source};
use crate::config::Account;
use crate::model::{
    Collector, Facts, Health, History, Kind, Lineage, Listing, Object, Pipe, Report, Snapshot,
};
use crate::signals;
use crate::snowflake::{Client, Error};

/// Of tasks, and as many of tables.
pub const MOST_LOOKUPS_A_POLL: usize = 100;

/// What every poll of an account needs.
#[derive(Clone)]
pub struct Poller {
    pub account: Arc<Account>,
    pub source: Arc<Source>,
}

pub struct StatePolled {
    /// Its history and definitions are those from before the poll.
    snapshot: Snapshot,
    pub splits: [Splits; 5],
    pub reports: Vec<Report>,
    /// Whether Snowflake gave any answer to this poll.
    pub has_answered: bool,
    /// Whether the state of the warehouses is known as of now.
    pub saw_warehouses: bool,
}

pub struct BurstPolled {
    history: History,
    /// Snowflake would not run its statements on the warehouse.
    pub was_refused: bool,
    pub reports: Vec<Report>,
}

impl StatePolled {
    pub fn apply_to(&mut self, current: &mut Snapshot) {
        let mut polled = std::mem::take(&mut self.snapshot);
        let databases = polled.facts.databases.clone();
        polled.facts = current.facts.clone();
        Arc::make_mut(&mut polled.facts).databases = databases;
        (polled.history, polled.definitions) = (
            std::mem::take(&mut current.history),
            current.definitions.clone(),
        );
        let mut memory = std::mem::take(&mut polled.memory);
        Arc::make_mut(&mut memory).learn(current, &polled);
        *current = Snapshot { memory, ..polled };
    }
}

impl BurstPolled {
    pub fn apply_to(&mut self, current: &mut Snapshot) {
        current.history = std::mem::take(&mut self.history);
    }
}

/// Runs a collector if it is wanted. If it is not, or it fails outright, the old value stays.
async fn collect_if<T>(
    is_wanted: bool,
    collector: Collector,
    old: &Arc<T>,
    poll: impl Future<Output = Result<Polled<T>, Error>>,
) -> (Arc<T>, Option<Report>) {
    if !is_wanted {
        return (old.clone(), None);
    }
    let started = Instant::now();
    let (value, error) = match poll.await {
        Ok(polled) => (Arc::new(polled.value), polled.error),
        Err(error) => (old.clone(), Some(error.to_string())),
    };
    (
        value,
        Some(Report {
            collector,
            error,
            took: started.elapsed().into(),
        }),
    )
}

impl Poller {
    pub fn new(account: Arc<Account>, client: Client) -> Self {
        let source = Source::new(
            client,
            account.databases.clone(),
            account.history_database.clone(),
        );
        Self {
            account,
            source: Arc::new(source),
        }
    }

    /// Marks what this configuration does not poll, and forgets what that read under an earlier one.
    pub fn switch_off_unused(&self, snapshot: &mut Snapshot, health: &mut Health) {
        let account = &self.account;
        for collector in Collector::ALL.iter().copied() {
            let is_unused = match collector {
                Collector::Channels => !account.channels,
                Collector::Freshness if account.checks.is_empty() => true,
                Collector::Warehouses => !account.can_read_history(),
                // Without a warehouse of its own, Frostwatch is off until it gets a ride.
                _ if Collector::NEED_A_WAREHOUSE.contains(&collector) => {
                    !account.can_read_history()
                        || (account.warehouse.is_none() && health.get(collector).is_none())
                }
                _ => false,
            };
            if is_unused {
                health.switch_off(collector);
            }
        }
        if !account.channels {
            snapshot.channels = Arc::new(Listing::new(Vec::new(), Vec::new()));
            Arc::make_mut(&mut snapshot.memory).forget(Kind::Channel);
        }
        if !account.can_read_history() {
            snapshot.history = History::default();
        }
        let keys: foldhash::HashSet<&String> =
            account.checks.iter().map(|check| &check.key).collect();
        Arc::make_mut(&mut snapshot.history.freshness).retain(|key, _| keys.contains(key));
    }

    /// The free tier.
    pub async fn state(self, old: Snapshot, mut splits: [Splits; 5]) -> StatePolled {
        let (account, source) = (&*self.account, &*self.source);
        let answers_before = source.answers();
        let ignores = |kind| move |name: &_| account.policy.ignores(kind, name);
        let [of_streams, of_tasks, of_tables, of_pipes, of_channels] = &mut splits;
        let streams = collect::streams::poll(source, of_streams, &old.streams).map(Ok);
        let tasks = collect::tasks::poll(source, of_tasks, &old.tasks).map(Ok);
        let tables = collect::dynamic_tables::poll(source, of_tables, &old.dynamic_tables).map(Ok);
        let pipes = collect::pipes::poll(source, of_pipes, &old.pipes, ignores(Kind::Pipe)).map(Ok);
        let channels =
            collect::channels::poll(source, of_channels, &old.channels, ignores(Kind::Channel))
                .map(Ok);
        let ((streams, a), (tasks, b), (dynamic_tables, c), (pipes, d), (channels, e)) = tokio::join!(
            collect_if(true, Collector::Streams, &old.streams, streams),
            collect_if(true, Collector::Tasks, &old.tasks, tasks),
            collect_if(true, Collector::DynamicTables, &old.dynamic_tables, tables),
            collect_if(true, Collector::Pipes, &old.pipes, pipes),
            collect_if(
                account.channels,
                Collector::Channels,
                &old.channels,
                channels
            ),
        );
        let mut snapshot = Snapshot {
            streams,
            tasks,
            dynamic_tables,
            pipes,
            channels,
            ..old
        };
        let databases =
            collect::parameters::with_databases(source, &snapshot.facts, account.poll.catalog);
        let (facts, f) = collect_if(true, Collector::Parameters, &snapshot.facts, databases).await;
        let warehouses = async { collect::warehouses::poll(source).await.map(Polled::whole) };
        let (warehouses, g) = collect_if(
            account.can_read_history(),
            Collector::Warehouses,
            &snapshot.warehouses,
            warehouses,
        )
        .await;
        (snapshot.facts, snapshot.warehouses) = (facts, warehouses);
        snapshot.as_of = source.answered_at().unwrap_or(snapshot.as_of);
        let saw_warehouses = g.as_ref().is_some_and(|report| report.error.is_none());
        StatePolled {
            snapshot,
            splits,
            reports: [a, b, c, d, e, f, g].into_iter().flatten().collect(),
            saw_warehouses,
            has_answered: source.answers() > answers_before,
        }
    }

    /// Looks up at most `most` unknown parameters of tasks, and as many of tables.
    pub fn look_up(
        &self,
        snapshot: &Snapshot,
        lineage: &Lineage,
        most: usize,
        renews: bool,
    ) -> impl Future<Output = Polled<Facts>> + use<> {
        let signals::Doubts { tables, tasks } =
            signals::doubts(snapshot, lineage, &self.account.policy);
        let wanted = Wanted {
            tables,
            tasks,
            most,
            max_age: renews.then_some(self.account.poll.catalog),
        };
        let (source, facts) = (self.source.clone(), snapshot.facts.clone());
        async move { collect::parameters::look_up(&source, &facts, &wanted).await }
    }

    /// The tiers that need a warehouse, side by side, so that they share its billed time.
    pub async fn burst(
        self,
        burst: Burst,
        mut snapshot: Snapshot,
        lineage: Arc<Lineage>,
    ) -> BurstPolled {
        let (account, source, warehouse) =
            (&*self.account, &*self.source, burst.warehouse.as_str());
        let old = &snapshot.history;
        let is_wanted = |check: &&crate::model::FreshnessCheck| {
            let is_doubtful = || {
                old.freshness
                    .get(&check.key)
                    .is_none_or(|last| signals::would_be_stale(check, last, snapshot.as_of))
            };
            (burst.freshness == Freshness::All || is_doubtful())
                && !account.policy.ignores(Kind::Table, &check.table)
        };
        let checks: Vec<_> = account.checks.iter().filter(is_wanted).collect();
        let error_window = |pipe: &Pipe| {
            let settings = account.policy.settings(Kind::Pipe, pipe.name());
            (!settings.ignore).then_some(settings.limits.error_window)
        };
        let graph = async {
            collect::graph_history::poll(source, warehouse)
                .await
                .map(Polled::whole)
        };
        let share = burst.loads.unwrap_or(collect::copy_history::Share::All);
        let loads =
            collect::copy_history::poll(source, warehouse, &snapshot, share, error_window).map(Ok);
        let freshness =
            collect::freshness::poll(source, warehouse, &checks, &old.freshness).map(Ok);
        let runs = collect::task_history::poll(source, warehouse, &snapshot, &lineage);
        let refreshes = collect::refresh_history::poll(source, warehouse, &snapshot);
        let ((runs, a), (refreshes, b), (graph, c), (loads, d), (freshness, e)) = tokio::join!(
            collect_if(burst.history, Collector::TaskHistory, &old.runs, runs),
            collect_if(
                burst.history,
                Collector::RefreshHistory,
                &old.refreshes,
                refreshes
            ),
            collect_if(burst.history, Collector::GraphHistory, &old.graph, graph),
            collect_if(
                burst.loads.is_some(),
                Collector::CopyHistory,
                &old.loads,
                loads
            ),
            collect_if(
                !checks.is_empty(),
                Collector::Freshness,
                &old.freshness,
                freshness
            ),
        );
        snapshot.history = History {
            runs,
            refreshes,
            graph,
            loads,
            freshness,
        };
        BurstPolled {
            history: snapshot.history,
            was_refused: source.take_refusal(warehouse),
            reports: [a, b, c, d, e].into_iter().flatten().collect(),
        }
    }
}
