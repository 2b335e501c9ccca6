//! A later release may have stored names that this one lacks. Each costs its own entry, and no more.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// Reads a list without the entries that this release cannot understand.
pub fn known_entries<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    let entries = Vec::<Box<serde_json::value::RawValue>>::deserialize(input)?;
    let read = |json: &serde_json::value::RawValue| {
        serde_json::from_str(json.get())
            .inspect_err(|error| tracing::warn!(%error, "a stored entry is left out"))
            .ok()
    };
    Ok(entries.iter().filter_map(|json| read(json)).collect())
}
