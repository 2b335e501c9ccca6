//! One audit of an account.

use std::sync::Arc;

use super::catalog_reader::Reader;
use super::planner::Burst;
use super::poll::Poller;
use crate::audit::credits::{self, Spender};
use crate::audit::{self, Outcome, Subject};
use crate::collect::{self, catalog::unless_refused};
use crate::config::Account;
use crate::model::{Catalog, Collector, Lineage, Snapshot};
use crate::store::Store;

pub struct Audited {
    pub account: String,
    pub outcomes: Vec<Outcome>,
    /// Or why there is no estimate.
    pub spenders: Result<Vec<Spender>, String>,
    /// What could not be read, with the error.
    pub unread: Vec<(Collector, String)>,
}

/// With `is_full` it reads the whole catalog again. `progress` gets how many tasks are read, and how many are due.
pub async fn audit_once(
    poller: &Poller,
    store: Arc<Store>,
    is_full: bool,
    progress: impl Fn(usize, usize),
) -> Audited {
    let (account, source, reader) = (
        &*poller.account,
        &*poller.source,
        Reader::in_foreground(poller, store),
    );
    let (mut catalog, mut changes) = reader.load();
    if is_full {
        catalog = Catalog::default();
    }
    let mut snapshot = Snapshot::default();
    let mut state = poller
        .clone()
        .state(snapshot.clone(), Default::default())
        .await;
    state.apply_to(&mut snapshot);
    let mut unread: Vec<_> = state
        .reports
        .into_iter()
        .filter_map(|report| Some((report.collector, report.error?)))
        .collect();
    let mut spenders = Err("Snowflake did not answer".to_owned());
    if source.answered_at().is_some() {
        let may_use = |name: &String| {
            account.daily_credit_budget > 0.0 || account.warehouse.as_ref() != Some(name)
        };
        spenders = match Burst::once(account, &snapshot)
            .map(|burst| burst.warehouse)
            .filter(may_use)
        {
            _ if snapshot.tasks.is_empty() && snapshot.dynamic_tables.is_empty() => Ok(Vec::new()),
            None => Err("it needs a warehouse, and none may be used".to_owned()),
            Some(warehouse) => {
                if !snapshot.dynamic_tables.is_empty() {
                    match unless_refused(collect::graph_history::poll(source, &warehouse).await) {
                        Ok(graph) => snapshot.history.graph = Arc::new(graph.unwrap_or_default()),
                        Err(error) => unread.push((Collector::GraphHistory, error.to_string())),
                    }
                }
                let work = collect::warehouse_time::last_day(source, &warehouse, &snapshot).await;
                if work.is_ok()
                    && catalog.full_pass_from.is_some()
                    && changes.may_ask(snapshot.as_of, account.poll.state)
                {
                    changes = reader.changes(&warehouse, changes, snapshot.as_of).await;
                }
                work.map(|work| credits::ranked(work, &snapshot, &account.policy))
                    .map_err(|error| error.to_string())
            }
        };
        let of_definitions = reader.definitions(&snapshot, &mut catalog, &changes).await;
        let of_parameters = reader
            .parameters(&mut snapshot, &mut catalog, &changes, progress)
            .await;
        unread.extend(
            of_definitions
                .or(of_parameters)
                .map(|error| (Collector::Catalog, error)),
        );
    }
    snapshot.definitions = Arc::new(catalog.definitions());
    let outcomes = audit::outcomes(&subject(
        account,
        &snapshot,
        &Lineage::of(&snapshot),
        &catalog,
    ));
    Audited {
        account: account.label.clone(),
        outcomes,
        spenders,
        unread,
    }
}

pub fn subject<'a>(
    account: &'a Account,
    snapshot: &'a Snapshot,
    lineage: &'a Lineage,
    catalog: &'a Catalog,
) -> Subject<'a> {
    Subject {
        snapshot,
        lineage,
        catalog,
        policy: &account.policy,
        warehouse: account.warehouse.as_deref(),
        reads_history: account.can_read_history(),
        freshness: &account.checks,
    }
}
