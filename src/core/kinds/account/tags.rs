//! Reads the tags that give objects their labels, many in each statement, and those of objects in trouble first.

use std::cell::Cell;
use std::sync::Arc;

use foldhash::HashSet;

use crate::base::ident::{literal, quote};
use crate::base::{ObjectName, Span, Time, line_of_at_most};
use crate::kinds::table::listing::Tables;
use crate::model::{Domain, Kind, Object, ObjectId, Snapshot, TagReads, TagValues, Tagged};
use crate::query::{
    Error, LookupLimits, Polled, Source, in_batches, is_object_fault, read_row, select_row,
};
use crate::watch::Poll;

const CALLS_PER_STATEMENT: usize = 100;
const MAX_STATEMENTS_PER_ROUND: usize = 20;
/// The search for the objects that Snowflake refuses halves each batch. Past this many, the rest get no own value.
const MAX_REFUSALS_PER_ROUND: usize = 64;
const ASK_AGAIN_IF_REFUSED: Span = Span::minutes(15);
const MAX_VALUE_LENGTH: usize = 256;

/// `in_trouble` is only called while some tags have never been read.
pub async fn look_up(
    poll: &Poll<'_>,
    limits: LookupLimits,
    in_trouble: impl FnOnce() -> Vec<ObjectId>,
) -> Result<Polled<Snapshot>, Error> {
    let (snapshot, now) = (poll.snapshot, poll.snapshot.as_of);
    let mut reads = snapshot.part::<TagReads>().clone();
    // A tag that was refused may have been granted since, and then all of its values are wanted.
    if reads
        .refused
        .values()
        .any(|(at, _)| now - *at >= ASK_AGAIN_IF_REFUSED)
    {
        let tags = Vec::from_iter(reads.refused.keys().cloned());
        let somewhere = reads.read_at.keys().min().cloned();
        for (tag, place) in tags
            .iter()
            .filter_map(|tag| Some((tag, somewhere.as_ref()?)))
        {
            if check_access(poll.source, tag, place, now, &mut reads).await? {
                reads.read_at.clear();
            }
        }
    }
    let places = all_places(snapshot);
    reads.read_at.retain(|place, _| places.contains(place));
    let due = due(poll, &reads, &places, limits, in_trouble);
    let mut values = snapshot.part::<TagValues>().clone();
    for tag in poll
        .account
        .policy
        .tags
        .values()
        .filter(|_| !due.is_empty())
    {
        let database = due
            .iter()
            .find(|place| place.1 == Domain::Database)
            .unwrap_or(&due[0]);
        let is_first = reads.read_at.is_empty();
        if is_first && !check_access(poll.source, tag, database, now, &mut reads).await?
            || reads.refused.contains_key(tag)
        {
            continue;
        }
        for (place, value) in read(poll.source, tag, &due).await? {
            set(&mut values, tag, place, value);
        }
    }
    reads
        .read_at
        .extend(due.into_iter().map(|place| (place, now)));
    Ok(Polled::whole(
        Snapshot::default().with_part(reads).with_part(values),
    ))
}

fn all_places(snapshot: &Snapshot) -> HashSet<Tagged> {
    let tables = snapshot
        .part::<Tables>()
        .listed
        .iter()
        .map(|it| (Kind::TABLE, it.header()));
    let objects = snapshot.headers().chain(tables);
    objects
        .flat_map(|(kind, header)| Tagged::nearest_first(kind, &header.name))
        .collect()
}

/// What has never been read, or else one statement's worth of what was read longest ago.
fn due(
    poll: &Poll<'_>,
    reads: &TagReads,
    places: &HashSet<Tagged>,
    limits: LookupLimits,
    in_trouble: impl FnOnce() -> Vec<ObjectId>,
) -> Vec<Tagged> {
    let mut unread = Vec::from_iter(
        places
            .iter()
            .filter(|it| !reads.read_at.contains_key(it))
            .cloned(),
    );
    if unread.is_empty() {
        let too_old = limits.max_age.map(|max_age| poll.snapshot.as_of - max_age);
        let mut old = Vec::from_iter(reads.read_at.iter().filter(|(_, at)| Some(**at) <= too_old));
        old.sort_unstable_by_key(|(place, at)| (**at, *place));
        return old
            .into_iter()
            .take(CALLS_PER_STATEMENT)
            .map(|(place, _)| place.clone())
            .collect();
    }
    let most = limits.max_unknown.min(MAX_STATEMENTS_PER_ROUND) * CALLS_PER_STATEMENT;
    if unread.len() > most {
        let urgent = in_trouble()
            .into_iter()
            .flat_map(|id| Tagged::nearest_first(id.kind, &id.name));
        let urgent: HashSet<Tagged> = urgent.collect();
        unread.sort_unstable_by_key(|place| (!urgent.contains(place), place.1));
        unread.truncate(most);
    }
    unread
}

fn call(tag: &ObjectName, Tagged(name, domain): &Tagged) -> String {
    let parts = name.parts().into_iter().filter(|part| !part.is_empty());
    let object = Vec::from_iter(parts.map(quote)).join(".");
    let domain = domain.as_str().to_uppercase();
    format!(
        "SYSTEM$GET_TAG({}, {}, '{domain}')",
        literal(&tag.sql()),
        literal(&object)
    )
}

/// One call tells whether the role may read the tag at all, which spares a search through every batch.
async fn check_access(
    source: &Source,
    tag: &ObjectName,
    place: &Tagged,
    now: Time,
    reads: &mut TagReads,
) -> Result<bool, Error> {
    match source
        .free("tags", &select_row([call(tag, place)].into_iter()))
        .await
    {
        Ok(_) => _ = reads.refused.remove(tag),
        Err(error) if is_object_fault(&error) => {
            _ = reads.refused.insert(tag.clone(), (now, error.to_string()))
        }
        Err(error) => return Err(error),
    }
    Ok(!reads.refused.contains_key(tag))
}

/// Databases come first, then schemas. An object whose tag is refused is left out, and keeps the value that it had.
async fn read<'a>(
    source: &Source,
    tag: &ObjectName,
    places: &'a [Tagged],
) -> Result<Vec<(&'a Tagged, Option<String>)>, Error> {
    let refusals = Cell::new(0);
    let ask = async |batch: &[&Tagged]| {
        if refusals.get() >= MAX_REFUSALS_PER_ROUND {
            return Ok(vec![None; batch.len()]);
        }
        let answer = source
            .free(
                "tags",
                &select_row(batch.iter().map(|place| call(tag, place))),
            )
            .await;
        refusals.set(refusals.get() + usize::from(answer.as_ref().is_err_and(is_object_fault)));
        read_row(answer?, batch.len(), |row, column| {
            Some(
                row.filled(column)
                    .map(|value| line_of_at_most(value, MAX_VALUE_LENGTH)),
            )
        })
        .await
    };
    // Like things are asked for together, so that a kind which the role may not describe fails few batches.
    let mut places = Vec::from_iter(places);
    places.sort_unstable_by_key(|place| (place.1, &place.0));
    let mut values = Vec::new();
    for (place, answer) in in_batches(places, CALLS_PER_STATEMENT, |_| false, &ask).await {
        match answer {
            Ok(value) => values.extend(value.map(|value| (place, value))),
            Err(error) if is_object_fault(&error) => {}
            Err(error) => return Err(error),
        }
    }
    values.sort_by_key(|(place, _)| place.1);
    Ok(values)
}

/// It leaves the values shared with the snapshot unless one has changed.
fn set(values: &mut TagValues, tag: &ObjectName, place: &Tagged, value: Option<String>) {
    let inherited = values.first_among(tag, std::iter::successors(place.parent(), Tagged::parent));
    let own = value.filter(|value| Some(value.as_str()) != inherited);
    if values.first_among(tag, [place.clone()].into_iter()) != own.as_deref() {
        let of_tag = Arc::make_mut(&mut values.0).entry(tag.clone()).or_default();
        match own {
            Some(own) => of_tag.insert(place.clone(), own),
            None => of_tag.remove(place),
        };
    }
}
