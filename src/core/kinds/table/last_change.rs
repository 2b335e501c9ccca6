//! When each table with a check that names no column last changed. It takes no warehouse.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::listing::Tables;
use crate::base::{ObjectName, Span, Time, ident};
use crate::model::{FreshnessCheck, part};
use crate::query::{Source, in_batches, is_object_fault, read_row, select_row};
use crate::watch::Poll;

const TOKENS_PER_STATEMENT: usize = 100;
/// A role without SELECT is refused every token, and the search for the one bad name would go on to the last.
const MAX_REFUSALS: usize = 32;
const ASK_AGAIN_WHILE_STALE: Span = Span::HOUR;
const ASK_AGAIN_IF_REFUSED: Span = Span::DAY;
/// A token from before Snowflake existed is no time.
const EARLIEST_TOKEN: Time = Time(1_300_000_000_000);

pub type LastChanges = BTreeMap<ObjectName, LastChange>;

part!(LastChanges);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LastChange {
    pub read_at: Time,
    /// `None` while no change is known.
    pub at: Option<Time>,
    /// `None` unless SHOW counts its rows.
    pub first_seen: Option<Time>,
    pub token_asked_at: Option<Time>,
    pub has_token: bool,
}

impl LastChange {
    /// Where its age counts from.
    pub fn time(&self) -> Option<Time> {
        match self.first_seen {
            Some(first_seen) => self.at.or(Some(first_seen)),
            None => self.at.filter(|_| self.has_token),
        }
    }

    /// The token is asked for where SHOW cannot tell, and before a finding is raised: it also moves with updates.
    fn needs_token(&self, check: &FreshnessCheck, now: Time) -> bool {
        let Some(asked_at) = self.token_asked_at else {
            return true;
        };
        let broken_limit = |now| {
            check
                .broken_limit(self.time()?, now, &[])
                .map(|broken| broken.limit)
        };
        match (self.has_token, self.first_seen) {
            (false, Some(_)) => now - asked_at >= ASK_AGAIN_IF_REFUSED,
            (false, None) => now - asked_at >= ASK_AGAIN_WHILE_STALE,
            (true, None) => true,
            (true, Some(_)) => broken_limit(now).is_some_and(|limit| {
                now - asked_at >= ASK_AGAIN_WHILE_STALE || broken_limit(asked_at) != Some(limit)
            }),
        }
    }
}

pub async fn read(
    poll: &Poll<'_>,
    checks: &[FreshnessCheck],
    tables: &Tables,
    old: &LastChanges,
) -> LastChanges {
    let now = tables.read_at.unwrap_or_default();
    let (mut changes, mut to_ask) = (LastChanges::new(), BTreeMap::new());
    for check in checks.iter().filter(|check| check.column.is_none()) {
        let name = &check.table;
        if Tables::settings(poll.snapshot, &poll.account.policy, name).ignore {
            continue;
        } else if !tables.listed.is_current(name) {
            changes.extend(old.get(name).map(|old| (name.clone(), *old)));
            continue;
        }
        let (listed, mut change) = (
            tables.listed.get(name),
            old.get(name).copied().unwrap_or_default(),
        );
        change.first_seen = listed.map(|table| table.learner.watched_from());
        change.at = change
            .at
            .max(listed.and_then(|table| table.learner.last_load_seen()));
        if change.needs_token(check, now) {
            to_ask.insert(name, change);
            changes.extend(old.get(name).map(|old| (name.clone(), *old)));
        } else if !to_ask.contains_key(name) {
            change.read_at = listed.map_or(now, |table| table.header.seen_at);
            changes.insert(name.clone(), change);
        }
    }
    let was_refused = |name: &ObjectName| old.get(name).is_some_and(|old| !old.has_token);
    for (name, token) in tokens(poll.source, to_ask.keys().copied(), was_refused).await {
        let change = LastChange {
            read_at: now,
            at: to_ask[name].at.max(token.map(|time| time.min(now))),
            token_asked_at: Some(now),
            has_token: token.is_some(),
            ..to_ask[name]
        };
        changes.insert(name.clone(), change);
    }
    changes
}

/// Each table's change token, as a time. A table for which Snowflake gave no answer is left out.
async fn tokens<'a>(
    source: &Source,
    names: impl Iterator<Item = &'a ObjectName>,
    was_refused: impl Fn(&ObjectName) -> bool,
) -> Vec<(&'a ObjectName, Option<Time>)> {
    let refusals = Cell::new(0);
    let ask = async |batch: &[&ObjectName]| {
        if refusals.get() >= MAX_REFUSALS {
            return Ok(vec![None; batch.len()]);
        }
        let calls = batch.iter().map(|name| token_call(name));
        let answer = source.free("freshness", &select_row(calls)).await;
        refusals.set(refusals.get() + usize::from(answer.as_ref().is_err_and(is_object_fault)));
        read_row(answer?, batch.len(), |row, column| {
            let nanoseconds: i64 = row.filled(column)?.parse().ok()?;
            Some(Time(nanoseconds / 1_000_000)).filter(|time| *time >= EARLIEST_TOKEN)
        })
        .await
    };
    // Those that gave a token go first, so that the others' refusals do not cost them theirs.
    let (refused, others): (Vec<_>, Vec<_>) = names.partition(|name| was_refused(name));
    let mut tokens = Vec::new();
    for names in [others, refused] {
        for (name, token) in in_batches(names, TOKENS_PER_STATEMENT, |_| false, &ask).await {
            match token {
                Ok(token) => tokens.push((name, token)),
                Err(error) if is_object_fault(&error) => tokens.push((name, None)),
                Err(_) => {}
            }
        }
    }
    tokens
}

pub fn token_call(table: &ObjectName) -> String {
    format!(
        "SYSTEM$LAST_CHANGE_COMMIT_TIME({})",
        ident::literal(&table.sql())
    )
}
