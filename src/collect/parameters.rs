//! What costs a statement an object, and is therefore only looked up when it matters.

use foldhash::HashMap;
use futures_util::{StreamExt, stream};

use super::{Polled, Source, databases};
use crate::model::{Database, Facts, LookedUp, ObjectName, Span, Time};
use crate::snowflake::{Error, Row};

const AT_ONCE: usize = 8;
/// Values that are merely old are renewed this many a poll, so that no poll takes long.
const MOST_RENEWED: usize = 50;

/// Brings `old` up to date for these tables and tasks, and forgets the others.
pub async fn poll(
    source: &Source,
    old: &Facts,
    tables: &[ObjectName],
    tasks: &[ObjectName],
    max_age: Span,
) -> Polled<Facts> {
    let now = source.answered_at().unwrap_or_default();
    let mut facts = Facts {
        databases: old.databases.clone(),
        ..Facts::default()
    };
    let mut problems = Vec::new();
    if old
        .databases
        .as_ref()
        .is_none_or(|known| now - known.read_at >= max_age)
    {
        match databases::poll(source).await {
            Ok(value) => {
                facts.databases = Some(LookedUp {
                    read_at: now,
                    value,
                })
            }
            Err(error) => problems.push(error.to_string()),
        }
    }
    let window =
        async |table: &ObjectName| window(source, table, facts.database(table.database())).await;
    let windows = renew(&old.windows, tables, now, max_age, &mut problems, window).await;
    let limit = async |task: &ObjectName| failure_limit(source, task).await;
    let failure_limits = renew(
        &old.failure_limits,
        tasks,
        now,
        max_age,
        &mut problems,
        limit,
    )
    .await;
    Polled::with(
        Facts {
            windows,
            failure_limits,
            ..facts
        },
        &problems,
    )
}

async fn renew<T: Clone>(
    old: &HashMap<ObjectName, LookedUp<Option<T>>>,
    wanted: &[ObjectName],
    now: Time,
    max_age: Span,
    problems: &mut Vec<String>,
    look_up: impl AsyncFn(&ObjectName) -> Result<Option<T>, Error>,
) -> HashMap<ObjectName, LookedUp<Option<T>>> {
    let mut known: HashMap<_, _> = wanted
        .iter()
        .filter_map(|name| Some((name.clone(), old.get(name)?.clone())))
        .collect();
    let unknown = wanted.iter().filter(|name| !old.contains_key(name));
    let aged = wanted.iter().filter(|name| {
        old.get(name)
            .is_some_and(|old| now - old.read_at >= max_age)
    });
    let due = unknown.chain(aged.take(MOST_RENEWED));
    let mut answers = stream::iter(due)
        .map(async |name| (name, look_up(name).await))
        .buffer_unordered(AT_ONCE);
    while let Some((name, answer)) = answers.next().await {
        let value = match answer {
            Ok(value) => value,
            // The role may not read it. Signals have a default for that.
            Err(error) if error.is_refusal() => None,
            Err(error) => {
                problems.push(format!("parameters of {name}: {error}"));
                break;
            }
        };
        known.insert(
            name.clone(),
            LookedUp {
                read_at: now,
                value,
            },
        );
    }
    known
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
