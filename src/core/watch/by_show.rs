//! What is the same for all the kinds that SHOW lists.

use std::marker::PhantomData;

use futures_util::FutureExt;

use super::description::Description;
use super::grant::Grant;
use super::listed::{Cadence, Listed};
use super::metric::{MetricDeclaration, MetricsOutput, write_object_metrics};
use super::playback::Playback;
use super::poll::{Collection, HistoryReader, Poll, Update};
use super::stored_part::StoredPart;
use super::supply::Supply;
use super::watched::Watched;
use crate::base::{ObjectName, Span};
use crate::model::{Absences, ChangeLog, IdleSchemas, Past};
use crate::model::{
    AccountSettings, Collector, Dependency, Kind, Lineage, Listing, Sightings, Snapshot,
};
use crate::query::{LookupLimits, Polled, Splits, statements_to_list};
use crate::signals::{Context, Observation, Review, Signal};

/// Stands for the kind `T` in the list of kinds.
pub struct ByShow<T>(PhantomData<T>);

impl<T: Listed> ByShow<T> {
    pub const KIND: &'static dyn Watched = &Self(PhantomData);

    fn past(object: &T, snapshot: &Snapshot) -> Past {
        let (header, mut writes) = (object.header(), Vec::new());
        object.dependencies(snapshot, &mut |dependency| {
            if let Dependency::Feeds(_, (Kind::TABLE, table)) = dependency {
                writes.push(table.clone());
            }
        });
        Past {
            was_running: !object.is_stopped() && !snapshot.part::<IdleSchemas>().covers(header),
            was_established: Past::is_established(header),
            was_watched: false,
            writes,
        }
    }

    fn polls_apart(account: &AccountSettings, snapshot: &Snapshot) -> u64 {
        let listing = snapshot.objects::<T>();
        match listing.is_whole() {
            true => T::CADENCE.polls_apart(!listing.is_empty(), account.poll.state),
            false => 1,
        }
    }
}

impl<T: Listed> Watched for ByShow<T> {
    fn kind(&self) -> Kind {
        T::KIND
    }

    fn signals(&self) -> &'static [Signal] {
        T::SIGNALS
    }

    fn judge(&self, context: &Context<'_>, found: &mut Vec<Observation>) {
        for object in context.snapshot.objects::<T>().iter() {
            let settings = context.policy.of(object);
            if !settings.ignore {
                let owner = object.header().owner.as_ref();
                let observed = object.judge(context, &settings).into_iter();
                found.extend(observed.map(|it| it.whose(owner, &settings)));
            }
        }
    }

    fn review(&self, context: &Context<'_>, last: &Observation) -> Review {
        let (listing, name) = (context.snapshot.objects::<T>(), &last.id.name);
        match listing.get(name) {
            Some(object) if object.is_read(context) => {
                object.review(context, &context.policy.of(object), last)
            }
            None if listing.is_current(name) => Review::Gone,
            _ => Review::Unread,
        }
    }

    fn supply(&self, context: &Context<'_>, name: &ObjectName) -> Supply {
        let object = context.snapshot.get::<T>(name);
        object.map(|it| it.supply(context)).unwrap_or_default()
    }

    fn is_in_a_schema(&self) -> bool {
        T::IS_IN_A_SCHEMA
    }

    fn stored(&self) -> &'static [StoredPart] {
        T::STORED
    }

    fn grants(&self) -> &'static [Grant] {
        T::GRANTS
    }

    fn collector(&self) -> Option<Collector> {
        Some(T::COLLECTOR)
    }

    fn configure(&self, account: &AccountSettings, snapshot: &mut Snapshot) -> Vec<Collector> {
        if T::is_enabled(account) {
            if snapshot.listing(T::KIND).is_none() {
                snapshot.set_objects(Listing::<T>::NEVER_READ);
            }
            return Vec::new();
        }
        snapshot.set_objects(Listing::<T>::whole(Vec::new()));
        snapshot.change_part::<Sightings>(|sightings| sightings.forget(T::KIND));
        vec![T::COLLECTOR]
    }

    fn list<'a>(&self, poll: &'a Poll<'a>, splits: &'a mut Splits) -> Option<Collection<'a>> {
        if !T::is_enabled(poll.account)
            || !splits.is_due(Self::polls_apart(poll.account, poll.snapshot))
        {
            return None;
        }
        let update = async move {
            let mut polled = T::list(poll, splits).await;
            let never_had_any =
                polled.value.is_empty() && !poll.snapshot.part::<Sightings>().has_seen_any(T::KIND);
            if T::CADENCE != Cadence::EveryPoll && never_had_any && splits.was_refused() {
                polled = Polled::whole(Listing::whole(Vec::new()));
            }
            Ok(polled.map(|listing| Snapshot::default().with_objects(listing)))
        };
        Some(Collection {
            collector: T::COLLECTOR,
            update: update.boxed_local(),
        })
    }

    fn learn(&self, before: &Snapshot, now: &mut Snapshot, sightings: &mut Sightings) {
        T::learn(before, now);
        let (was, is) = (before.objects::<T>(), now.objects::<T>());
        let absences = now.part::<Absences>();
        sightings.learn(was, is, absences);
        let absences = absences.learned(was, is, now.as_of, |old| Some(Self::past(old, before)));
        let changes = ChangeLog::compare(was, is, now.as_of);
        ChangeLog::add_to(now, changes);
        if let Some(absences) = absences {
            now.set_part(absences);
        }
    }

    fn look_up<'a>(&self, poll: &'a Poll<'a>, limits: LookupLimits) -> Option<Update<'a>> {
        T::look_up(poll, limits)
    }

    fn history(&self) -> &'static [HistoryReader] {
        T::HISTORY
    }

    fn playback(&self, present: &mut Snapshot, lineage: &Lineage) -> Option<Playback> {
        T::playback(present, lineage)
    }

    fn statements_per_day(&self, account: &AccountSettings, snapshot: &Snapshot) -> f64 {
        if !T::is_enabled(account) {
            return 0.0;
        }
        let listing = snapshot.objects::<T>();
        let every = account.poll.state * Self::polls_apart(account, snapshot) as i64;
        let statements = statements_to_list(listing) + T::more_statements(listing);
        statements as f64 * Span::DAY.as_seconds() / every.as_seconds()
    }

    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        snapshot
            .objects::<T>()
            .iter()
            .for_each(|object| object.dependencies(snapshot, add));
    }

    fn metrics(&self) -> Vec<MetricDeclaration> {
        T::METRICS.iter().map(|metric| metric.declaration).collect()
    }

    fn write_metrics(&self, context: &Context<'_>, output: &mut MetricsOutput<'_>) {
        let objects = context
            .snapshot
            .objects::<T>()
            .iter()
            .map(|object| (object.name(), object.header().owner.as_deref(), object));
        write_object_metrics(context, T::METRICS, T::KIND, objects, output);
    }

    fn describe(&self, context: &Context<'_>, name: &ObjectName, description: &mut Description) {
        if let Some(object) = context.snapshot.get::<T>(name) {
            object.describe(context, description);
        }
    }
}
