//! What costs a statement an object, and is therefore only looked up when it matters, a few at a time.

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, stream};

use super::{Polled, Source, databases};
use crate::model::{Database, Facts, LookedUp, ObjectName, Span, schema_of};
use crate::snowflake::{Error, Row};

pub const AT_ONCE: usize = 8;

/// Reads SHOW DATABASES again if what `old` has of it is older than `max_age`.
pub async fn with_databases(
    source: &Source,
    old: &Facts,
    max_age: Span,
) -> Result<Polled<Facts>, Error> {
    let (mut facts, read_at) = (old.clone(), source.answered_at().unwrap_or_default());
    if old
        .databases
        .as_ref()
        .is_none_or(|known| read_at - known.read_at >= max_age)
    {
        facts.databases = Some(LookedUp {
            read_at,
            value: databases::poll(source).await?,
        });
    }
    Ok(Polled::whole(facts))
}

/// The parameters that signals depend on just now.
#[derive(Debug, Default)]
pub struct Wanted {
    pub tables: Vec<ObjectName>,
    pub tasks: Vec<ObjectName>,
    /// How many unknown values of each sort one call looks up.
    pub most: usize,
    /// One value of each sort that is older than this is looked up again.
    pub max_age: Option<Span>,
}

/// Gives `old` with some of the wanted values looked up, and without those that are no longer wanted.
pub async fn look_up(source: &Source, old: &Facts, wanted: &Wanted) -> Polled<Facts> {
    // A schema's first table goes ahead of any second one, as its window stands in for the others' meanwhile.
    let mut schemas: HashSet<ObjectName> = old.schema_windows.keys().cloned().collect();
    let (first, others): (Vec<_>, Vec<_>) = wanted
        .tables
        .iter()
        .cloned()
        .partition(|table| schemas.insert(schema_of(table)));
    let tables = [first, others].concat();

    let window =
        async |table: &ObjectName| window(source, table, old.database(table.database())).await;
    let limit = async |task: &ObjectName| failure_limit(source, task).await;
    let (windows, limits) = futures_util::future::join(
        renew(source, &old.windows, &tables, wanted, window),
        renew(source, &old.failure_limits, &wanted.tasks, wanted, limit),
    )
    .await;
    let mut schema_windows = HashMap::<ObjectName, Span>::default();
    for (table, window) in windows
        .value
        .iter()
        .filter_map(|(table, window)| Some((table, window.value?)))
    {
        let longest = schema_windows.entry(schema_of(table)).or_default();
        *longest = window.max(*longest);
    }
    Polled {
        value: Facts {
            databases: old.databases.clone(),
            windows: windows.value,
            schema_windows,
            failure_limits: limits.value,
        },
        error: windows.error.or(limits.error),
    }
}

type Values<T> = HashMap<ObjectName, LookedUp<Option<T>>>;

async fn renew<T: Clone>(
    source: &Source,
    old: &Values<T>,
    names: &[ObjectName],
    wanted: &Wanted,
    look_up: impl AsyncFn(&ObjectName) -> Result<Option<T>, Error>,
) -> Polled<Values<T>> {
    let read_at = source.answered_at().unwrap_or_default();
    let mut known: Values<T> = names
        .iter()
        .filter_map(|name| Some((name.clone(), old.get(name)?.clone())))
        .collect();
    let unknown = names.iter().filter(|name| !old.contains_key(name));
    let oldest = known
        .iter()
        .min_by_key(|(name, value)| (value.read_at, *name));
    let aged = oldest.filter(|(_, value)| {
        wanted
            .max_age
            .is_some_and(|most| read_at - value.read_at >= most)
    });
    let aged = aged.map(|(name, _)| name.clone());
    let due = unknown.take(wanted.most).chain(&aged);
    let mut answers = stream::iter(due)
        .map(async |name| (name, look_up(name).await))
        .buffer_unordered(AT_ONCE);
    while let Some((name, answer)) = answers.next().await {
        let value = match answer {
            Ok(value) => value,
            // The role may not read it. Signals have a default for that.
            Err(error) if error.is_refusal() => None,
            Err(error) => return Polled::with(known, &[format!("parameters of {name}: {error}")]),
        };
        known.insert(name.clone(), LookedUp { read_at, value });
    }
    Polled::whole(known)
}

/// How long a stream on the table can go unconsumed. A shared table gets no extension.
async fn window(
    source: &Source,
    table: &ObjectName,
    database: Option<&Database>,
) -> Result<Option<Span>, Error> {
    let names = [
        "DATA_RETENTION_TIME_IN_DAYS",
        "MAX_DATA_EXTENSION_TIME_IN_DAYS",
    ];
    let days = numbers(source, &format!("TABLE {}", table.sql()), names).await;
    match (database.filter(|database| database.is_imported), days) {
        (Some(database), Err(error)) if error.is_refusal() => Ok(database
            .retention
            .filter(|span| *span > Span::ZERO)
            .or(Some(Span::DAY))),
        (Some(_), days) => Ok(days?[0].map(Span::days)),
        (None, days) => {
            let [retention, extension] = days?;
            Ok(extension.map(|extension| {
                Span::days(retention.map_or(extension, |days| days.max(extension)))
            }))
        }
    }
}

/// `SUSPEND_TASK_AFTER_NUM_FAILURES`
pub async fn failure_limit(source: &Source, task: &ObjectName) -> Result<Option<u32>, Error> {
    let [limit] = numbers(
        source,
        &format!("TASK {}", task.sql()),
        ["SUSPEND_TASK_AFTER_NUM_FAILURES"],
    )
    .await?;
    Ok(limit.and_then(|limit| limit.try_into().ok()))
}

async fn numbers<const N: usize>(
    source: &Source,
    object: &str,
    names: [&str; N],
) -> Result<[Option<i64>; N], Error> {
    let answer = source
        .free("parameters", &format!("SHOW PARAMETERS IN {object}"))
        .await?;
    let [key, value] = answer.columns(["key", "value"]);
    let mut numbers = [None; N];
    let read = |row: &Row<'_>| {
        if let Some(at) = names.iter().position(|name| {
            row.text(key)
                .is_some_and(|key| key.eq_ignore_ascii_case(name))
        }) {
            numbers[at] = row.integer(value);
        }
    };
    answer.for_each(read).await?;
    Ok(numbers)
}
