//! The parts of a snapshot as one JSON object, each under its key.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::kinds::KINDS;
use crate::model::{Absences, Databases, Definitions, IdleSchemas, Sightings, Snapshot};
use crate::watch::{Kept, StoredPart};

const OF_ALL_KINDS: &[StoredPart] = &[
    StoredPart::of::<Sightings>("sightings", Kept::WithFindings),
    StoredPart::of::<Absences>("absences", Kept::WithFindings),
    StoredPart::of::<IdleSchemas>("idle_schemas", Kept::OnlyInRecordings),
    StoredPart::of::<Databases>("databases", Kept::OnlyInRecordings),
    StoredPart::of::<Definitions>("definitions", Kept::OnlyInRecordings),
];

/// Those that are kept in one way, or all of them.
pub fn stored_parts(kept: Option<Kept>) -> impl Iterator<Item = &'static StoredPart> {
    let all = OF_ALL_KINDS
        .iter()
        .chain(KINDS.iter().flat_map(|watched| watched.stored()));
    all.filter(move |part| kept.is_none_or(|kept| kept == part.kept))
}

#[derive(Default)]
pub struct Parts {
    pub snapshot: Snapshot,
    /// Which of its parts are written. `None` for all.
    pub kept: Option<Kept>,
}

impl Parts {
    pub fn of(snapshot: &Snapshot, kept: Kept) -> Self {
        Self {
            snapshot: snapshot.clone(),
            kept: Some(kept),
        }
    }
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output
            .collect_map(stored_parts(self.kept).map(|part| (part.key, (part.get)(&self.snapshot))))
    }
}

/// A part that the file lacks stays unread, and a key that this release does not know is passed over.
impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut by_key = BTreeMap::<String, Box<RawValue>>::deserialize(input)?;
        let mut snapshot = Snapshot::default();
        for part in stored_parts(None) {
            if let Some(json) = by_key.remove(part.key) {
                (part.set)(&mut snapshot, &json)
                    .map_err(|error| D::Error::custom(format!("{}: {error}", part.key)))?;
            }
        }
        Ok(Self {
            snapshot,
            kept: None,
        })
    }
}
