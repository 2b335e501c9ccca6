//! What each step of a poll asks of all the kinds, and how their answers join the snapshot.

use std::collections::BTreeMap;

use futures_util::FutureExt;

use crate::base::{Span, Time};
use crate::kinds::KINDS;
use crate::kinds::account::tags;
use crate::kinds::pipe::copy_history::statements_to_read_loads;
use crate::kinds::table::freshness::statements_to_read_freshness;
use crate::kinds::task::access_history;
use crate::kinds::task::model::{Accesses, Task};
use crate::model::{
    Absences, AccountSettings, Collector, Databases, Health, Kind, ObjectId, Past, Roster,
    Sightings, Snapshot,
};
use crate::query::{Error, LookupLimits, Polled, Splits, read_databases};
use crate::registry;
use crate::signals::Context;
use crate::stored::stored_parts;
use crate::watch::{Collection, Kept, Poll, Reads};

/// What earlier polls have taught about how to list each kind.
#[derive(Clone)]
pub struct SplitsByKind(BTreeMap<Kind, Splits>);

impl Default for SplitsByKind {
    fn default() -> Self {
        Self(
            registry::kinds()
                .map(|kind| (kind, Splits::default()))
                .collect(),
        )
    }
}

/// Marks the collectors that these settings do not poll, and forgets what they read under earlier ones.
pub fn configure(account: &AccountSettings, snapshot: &mut Snapshot, health: &mut Health) {
    let mut unused: Vec<Collector> = KINDS
        .iter()
        .flat_map(|watched| watched.configure(account, snapshot))
        .collect();
    if !account.access_history {
        unused.push(access_history::READER.collector);
        snapshot.forget_part::<Accesses>();
    }
    let on_warehouse = registry::collectors().filter(|collector| collector.needs_warehouse());
    if !account.can_read_history() {
        unused.extend(on_warehouse);
        stored_parts(Some(Kept::WithHistory)).for_each(|part| (part.forget)(snapshot));
    } else if account.warehouse.is_none() {
        // Without a warehouse of its own, Frostwatch reads no history until it gets a ride.
        unused.extend(on_warehouse.filter(|collector| health.get(*collector).is_none()));
    }
    unused
        .into_iter()
        .for_each(|collector| health.switch_off(collector));
}

/// A state poll: all that SHOW can tell without a warehouse.
pub fn listings<'a>(poll: &'a Poll<'a>, splits: &'a mut SplitsByKind) -> Vec<Collection<'a>> {
    let of_kind =
        |(kind, splits): (&Kind, &'a mut Splits)| registry::watched(*kind)?.list(poll, splits);
    let mut collections: Vec<_> = splits.0.iter_mut().filter_map(of_kind).collect();
    collections.push(Collection {
        collector: Collector::PARAMETERS,
        update: slow_facts(poll).boxed_local(),
    });
    collections
}

/// The databases, as often as the catalog.
async fn slow_facts(poll: &Poll<'_>) -> Result<Polled<Snapshot>, Error> {
    let mut update = Snapshot::default();
    let read_at = poll.snapshot.part::<Databases>().read_at;
    if read_at.is_none_or(|read_at| poll.snapshot.as_of - read_at >= poll.account.poll.catalog) {
        update.set_part(read_databases(poll.source).await?);
    }
    Ok(Polled::whole(update))
}

/// Takes in a state poll, and draws what follows from comparing it with the one before.
pub fn take_listings(snapshot: &mut Snapshot, update: Snapshot, as_of: Option<Time>) {
    let before = snapshot.clone();
    snapshot.merge(update);
    snapshot.as_of = as_of.unwrap_or(snapshot.as_of);
    let mut sightings = snapshot.part::<Sightings>().clone();
    for watched in KINDS {
        watched.learn(&before, snapshot, &mut sightings);
    }
    if snapshot.is_whole() {
        sightings.watched_until = Some(snapshot.as_of.floor(Span::HOUR));
    }
    snapshot.set_part(sightings);
}

/// Notes the objects that were listed before a restart, and that the first listings since have lacked.
/// `before` is the snapshot from before the latest of those.
pub fn note_gone_since_restart(snapshot: &mut Snapshot, before: &Snapshot, roster: &Roster) {
    let (mut absences, now) = (snapshot.part::<Absences>().clone(), snapshot.as_of);
    for (kind, header) in roster.iter() {
        let id = ObjectId::new(kind, &header.name);
        if snapshot.is_current(&id) && snapshot.header(&id).is_none() {
            let past = Past {
                was_running: before
                    .part::<Sightings>()
                    .first_seen(kind, &header.name)
                    .is_none(),
                was_established: Past::is_established(header),
                ..Past::default()
            };
            absences.add(id, header, past, now);
        }
    }
    snapshot.set_part(absences);
}

/// One round of the parameters that signals depend on just now.
pub fn lookups<'a>(poll: &'a Poll<'a>, limits: LookupLimits) -> Vec<Collection<'a>> {
    let updates = KINDS
        .iter()
        .filter_map(|watched| watched.look_up(poll, limits));
    let has_tags = !poll.account.policy.tags.is_empty();
    let tags = has_tags.then(|| tags::look_up(poll, limits, || in_trouble(poll)).boxed_local());
    updates
        .chain(tags)
        .map(|update| Collection {
            collector: Collector::PARAMETERS,
            update,
        })
        .collect()
}

/// The objects for which a signal holds.
fn in_trouble(poll: &Poll<'_>) -> Vec<ObjectId> {
    let (health, mut found) = (Health::default(), Vec::new());
    let context = Context::new(poll.account, poll.snapshot, poll.lineage, &health);
    KINDS
        .iter()
        .for_each(|watched| watched.judge(&context, &mut found));
    found
        .into_iter()
        .map(|observation| observation.id)
        .collect()
}

/// A poll on a warehouse. Its collectors run side by side, so that they share the billed time.
pub fn history<'a>(poll: &'a Poll<'a>, reads: &'a Reads) -> Vec<Collection<'a>> {
    let readers = KINDS.iter().flat_map(|watched| watched.history());
    readers
        .filter_map(|reader| {
            Some(Collection {
                collector: reader.collector,
                update: (reader.read)(poll, reads)?,
            })
        })
        .collect()
}

/// No stream, task or dynamic table is known, and not for want of any.
pub fn is_blind(snapshot: &Snapshot) -> bool {
    registry::main_listings(snapshot)
        .all(|listing| listing.count() == 0 && !listing.unread().is_empty())
}

/// About how many statements a healthy day sends, for an account that holds what `snapshot` does.
pub fn statements_per_day(account: &AccountSettings, snapshot: &Snapshot) -> u64 {
    /// Runs, refreshes, the graph, and as many as failed loads usually take.
    const A_HISTORY_READ: f64 = 3.0;
    let times_per_day = |interval: Span| Span::DAY.as_seconds() / interval.as_seconds();
    let listings: f64 = KINDS
        .iter()
        .map(|watched| watched.statements_per_day(account, snapshot))
        .sum();
    // Databases, procedures and views each time, and each task's parameters once a day.
    let catalog =
        3.0 * times_per_day(account.poll.catalog) + snapshot.objects::<Task>().len() as f64;
    let history_interval = if account.ride_along.is_empty() {
        account.poll.history
    } else {
        account.poll.state
    };
    let on_warehouse = A_HISTORY_READ * times_per_day(history_interval)
        + statements_to_read_loads(snapshot) as f64 * times_per_day(account.poll.history)
        + statements_to_read_freshness(account.checks_in(snapshot)) as f64
            * times_per_day(account.poll.freshness);
    (listings
        + catalog
        + if account.can_read_history() {
            on_warehouse
        } else {
            0.0
        })
    .round() as u64
}
