//! One account's settings with its connection, and the running of a poll's collectors side by side.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result};
use frostwatch_core::model::{Lineage, Report, Snapshot};
use frostwatch_core::query::Source;
use frostwatch_core::watch::{Collection, Poll};
use futures_util::future::join_all;

use crate::clock::Clock;
use crate::config::{Account, Config};
use crate::snowflake::Client;

#[derive(Clone)]
pub struct Poller {
    pub account: Arc<Account>,
    pub client: Client,
    pub source: Arc<Source>,
}

/// Opens every account's credentials, and sends nothing.
pub fn pollers(config: &Config, clock: &Clock) -> Result<Vec<Poller>> {
    let poller = |account: &Arc<Account>| {
        let client = Client::new(&account.connection, clock.clone())
            .with_context(|| format!("accounts.{}", account.label))?;
        let source = Source::new(
            Box::new(client.clone()),
            account.databases.clone(),
            account.history_database.clone(),
        );
        Ok(Poller {
            account: account.clone(),
            client,
            source: Arc::new(source),
        })
    };
    config.accounts.iter().map(poller).collect()
}

impl Poller {
    pub fn poll<'a>(&'a self, snapshot: &'a Snapshot, lineage: &'a Lineage) -> Poll<'a> {
        Poll {
            source: &self.source,
            account: &self.account.settings,
            snapshot,
            lineage,
        }
    }
}

/// What one step of a poll has read, and how each of its collectors did.
#[derive(Default)]
pub struct Collected {
    pub update: Snapshot,
    pub reports: Vec<Report>,
}

pub async fn collect(collections: Vec<Collection<'_>>) -> Collected {
    let started = Instant::now();
    let run = async |Collection { collector, update }| {
        (collector, update.await, started.elapsed().into())
    };
    let mut collected = Collected::default();
    for (collector, outcome, took) in join_all(collections.into_iter().map(run)).await {
        let error = match outcome {
            Ok(polled) => {
                collected.update.merge(polled.value);
                polled.error
            }
            Err(error) => Some(error.to_string()),
        };
        collected.reports.push(Report {
            collector,
            error,
            took,
        });
    }
    collected
}
