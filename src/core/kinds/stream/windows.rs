//! Finds out how long a stream can go unconsumed: from its tables' parameters, and from how `stale_after` moves.

use foldhash::{HashMap, HashSet};

use super::model::{LearnedWindows, Stream, Windows};
use crate::base::{ObjectName, Span};
use crate::model::{Database, Databases, Object, Policy, Settings, Snapshot};
use crate::query::{Error, LookupLimits, Polled, Source, look_up_some, numeric_parameters};
use crate::watch::Poll;

pub async fn look_up(poll: &Poll<'_>, limits: LookupLimits) -> Result<Polled<Snapshot>, Error> {
    let (snapshot, old) = (poll.snapshot, poll.snapshot.part::<Windows>());
    let streams = snapshot
        .objects::<Stream>()
        .iter()
        .filter(|stream| depends_on_window(stream, &poll.account.policy));
    let mut tables: Vec<ObjectName> = streams.flat_map(Stream::tables).cloned().collect();
    tables.sort_unstable();
    tables.dedup();
    // A schema's first table goes ahead of any second one, as its window stands in for the others' meanwhile.
    let mut schemas: HashSet<ObjectName> = old.schemas.keys().cloned().collect();
    let (first, others): (Vec<_>, Vec<_>) = tables
        .into_iter()
        .partition(|table| schemas.insert(table.schema_only()));

    let databases = snapshot.part::<Databases>();
    let ask = async |table: &ObjectName| {
        window_of(poll.source, table, databases.get(table.database())).await
    };
    let polled = look_up_some(
        poll.source,
        &old.tables,
        &[first, others].concat(),
        limits,
        ask,
    )
    .await;
    Ok(polled.map(|tables| {
        let mut schemas = HashMap::<ObjectName, Span>::default();
        for (table, window) in tables
            .iter()
            .filter_map(|(table, window)| Some((table, window.value?)))
        {
            let longest = schemas.entry(table.schema_only()).or_default();
            *longest = window.max(*longest);
        }
        Snapshot::default().with_part(Windows { tables, schemas })
    }))
}

fn depends_on_window(stream: &Stream, policy: &Policy) -> bool {
    let Some(stale_after) = stream.stale_after.filter(|_| !stream.is_stopped()) else {
        return false;
    };
    let Settings { limits, ignore, .. } = policy.of(stream);
    !ignore
        && stale_after - stream.header.seen_at < limits.stream_warning.max(limits.stream_critical)
}

/// A shared table gets no extension.
async fn window_of(
    source: &Source,
    table: &ObjectName,
    database: Option<&Database>,
) -> Result<Option<Span>, Error> {
    let names = [
        "DATA_RETENTION_TIME_IN_DAYS",
        "MAX_DATA_EXTENSION_TIME_IN_DAYS",
    ];
    let days = numeric_parameters(source, &format!("TABLE {}", table.sql()), names).await;
    match (database.filter(|database| database.is_imported), days) {
        (Some(database), Err(error)) if error.is_refusal() => Ok(Some(Windows::of_share(database))),
        (Some(_), days) => Ok(days?[0].map(Span::days)),
        (None, days) => {
            let [retention, extension] = days?;
            Ok(extension.map(|extension| {
                Span::days(retention.map_or(extension, |days| days.max(extension)))
            }))
        }
    }
}

pub fn learn(before: &Snapshot, now: &mut Snapshot) {
    let mut learned = now.part::<LearnedWindows>().clone();
    learned
        .streams
        .retain(|name, _| now.objects::<Stream>().may_hold(name));
    for stream in now.objects::<Stream>().iter() {
        let Some(stale_after) = stream.stale_after else {
            continue;
        };
        // It was consumed since the last poll, and a window is a whole number of days.
        let window = Span::days(
            (stale_after - stream.header.seen_at + Span::DAY - Span::MINUTE).0 / Span::DAY.0,
        );
        let has_moved = || {
            before
                .get::<Stream>(stream.name())
                .and_then(|old| old.stale_after)
                .is_some_and(|old| old < stale_after)
        };
        if window >= Windows::DEFAULT {
            learned.streams.remove(stream.name());
        } else if window > Span::ZERO && has_moved() {
            learned.streams.insert(stream.name().clone(), window);
        }
    }
    now.set_part(learned);
}
