//! Collectors that keep failing. Each kind of failure is a finding of its own, so that an old one masks no new one.

use std::collections::BTreeMap;

use super::signals::COLLECTOR_FAILING;
use crate::base::ObjectName;
use crate::model::{AnyListing, Collector, CollectorHealth, Header, SnowflakeError};
use crate::signals::{Context, Observation, Severity};

/// The finding's name when the whole account cannot be read.
const EVERYTHING: &str = "";

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let mut failing: BTreeMap<&str, Vec<(Collector, &CollectorHealth)>> = BTreeMap::new();
    for (collector, health) in context.health.iter() {
        if health.keeps_failing() {
            let name = what_is_down(context, collector, health);
            failing.entry(name).or_default().push((collector, health));
        }
    }
    let finding = |(name, collectors): (&str, Vec<(Collector, &CollectorHealth)>)| {
        let names: Vec<_> = collectors
            .iter()
            .map(|(collector, _)| collector.as_str())
            .collect();
        let message = format!(
            "Frostwatch is blind to {}, as its polls keep failing",
            names.join(", ")
        );
        // A collector that was failing before the outage would give the wrong error.
        let (_, latest) = collectors
            .iter()
            .min_by_key(|(_, health)| health.failures_in_a_row)?;
        let name = match name {
            EVERYTHING => ObjectName::default(),
            name => ObjectName::in_account(name),
        };
        let finding = Observation::new(
            COLLECTOR_FAILING,
            Severity::Critical,
            &name,
            context.snapshot.as_of,
        );
        let mut blind = finding.message(message).reason(latest.error.as_deref());
        // Frostwatch's own warehouse can be stopped by what stops the pipelines. Its error then comes after a code.
        let texts = latest.error.iter().flat_map(|text| {
            let tails = text
                .match_indices(": ")
                .map(|(at, colon)| &text[at + colon.len()..]);
            std::iter::once(text.as_str()).chain(tails)
        });
        let mut errors = texts.map(|text| SnowflakeError::new(None, text));
        blind.facts.error = errors.find(|error| error.meaning().is_about_a_warehouse());
        Some(blind)
    };
    failing.into_iter().filter_map(finding).collect()
}

fn what_is_down(
    context: &Context<'_>,
    collector: Collector,
    own: &CollectorHealth,
) -> &'static str {
    let (health, snapshot) = (context.health, context.snapshot);
    let keeps_failing = |collector| {
        health
            .get(collector)
            .is_some_and(CollectorHealth::keeps_failing)
    };
    let needs_warehouse = collector.needs_warehouse();
    if health.listings_keep_failing() {
        let sees_some = snapshot.listings().any(sees_some);
        if !sees_some {
            return EVERYTHING;
        } else if !needs_warehouse {
            return "databases";
        }
    } else if own.failed_in_outage {
        // It is polled less often, and has not had its turn since the outage ended.
        return EVERYTHING;
    }
    if needs_warehouse
        && keeps_failing(crate::kinds::task::history::READER.collector)
        && keeps_failing(crate::kinds::dynamic_table::history::READER.collector)
    {
        "history"
    } else {
        collector.as_str()
    }
}

fn sees_some(listing: &dyn AnyListing) -> bool {
    let is_current = |header: &Header| {
        !listing
            .unread()
            .iter()
            .any(|scope| scope.contains(&header.name))
    };
    !listing.unread().is_empty() && listing.headers().any(is_current)
}
