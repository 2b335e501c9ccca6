//! SHOW PARAMETERS, a few objects at a time.

use futures_util::{StreamExt, stream};

use super::error::Error;
use super::faults::unless_refused;
use super::polled::Polled;
use super::row::Row;
use super::source::Source;
use crate::base::{ObjectName, Span};
use crate::model::{LookedUp, Parameters};

/// How many lookups are under way together.
pub const LOOKUPS_AT_ONCE: usize = 8;

/// How much one round of lookups may ask of each kind.
#[derive(Clone, Copy, Debug)]
pub struct LookupLimits {
    pub max_unknown: usize,
    /// One value that is older than this is looked up again.
    pub max_age: Option<Span>,
}

/// Gives `old` with the first few unknown `names` looked up, and without the objects that are not among them.
pub async fn look_up_some<T: Clone>(
    source: &Source,
    old: &Parameters<T>,
    names: &[ObjectName],
    limits: LookupLimits,
    look_up: impl AsyncFn(&ObjectName) -> Result<Option<T>, Error>,
) -> Polled<Parameters<T>> {
    let read_at = source.answered_at().unwrap_or_default();
    let mut known: Parameters<T> = names
        .iter()
        .filter_map(|name| Some((name.clone(), old.get(name)?.clone())))
        .collect();
    let unknown = names.iter().filter(|name| !old.contains_key(name));
    let oldest = known
        .iter()
        .min_by_key(|(name, value)| (value.read_at, *name));
    let aged = oldest.filter(|(_, value)| {
        limits
            .max_age
            .is_some_and(|most| read_at - value.read_at >= most)
    });
    let aged = aged.map(|(name, _)| name.clone());
    let due = unknown.take(limits.max_unknown).chain(&aged);
    let mut answers = stream::iter(due)
        .map(async |name| (name, look_up(name).await))
        .buffer_unordered(LOOKUPS_AT_ONCE);
    while let Some((name, answer)) = answers.next().await {
        // What the role may not read stays unknown, and signals have a default for that.
        match unless_refused(answer) {
            Ok(value) => known.insert(
                name.clone(),
                LookedUp {
                    read_at,
                    value: value.flatten(),
                },
            ),
            Err(error) => return Polled::with(known, &[format!("parameters of {name}: {error}")]),
        };
    }
    Polled::whole(known)
}

/// `object` is what follows `SHOW PARAMETERS IN`.
pub async fn numeric_parameters<const N: usize>(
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
        let key = row.text(key).unwrap_or_default();
        if let Some(at) = names.iter().position(|name| key.eq_ignore_ascii_case(name)) {
            numbers[at] = row.integer(value);
        }
    };
    answer.for_each(read).await?;
    Ok(numbers)
}
