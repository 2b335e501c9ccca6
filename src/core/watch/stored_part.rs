//! How a kind says what of it is written to disk.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::model::{Listing, Object, Part, Snapshot};

/// When a part is written to `state_dir`. Recordings hold all parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    /// It costs credits to read, and is written after each poll on a warehouse.
    WithHistory,
    /// It is learned from one poll to the next, and is written after each.
    WithFindings,
    /// It is read again at each start.
    OnlyInRecordings,
}

/// One part or listing of a snapshot, under its key on disk.
pub struct StoredPart {
    pub key: &'static str,
    pub kept: Kept,
    pub get: fn(&Snapshot) -> &dyn erased_serde::Serialize,
    pub set: fn(&mut Snapshot, &RawValue) -> serde_json::Result<()>,
    pub forget: fn(&mut Snapshot),
    pub is_shared: fn(&Snapshot, &Snapshot) -> bool,
}

impl StoredPart {
    pub const fn of<T: Part + Serialize + DeserializeOwned>(key: &'static str, kept: Kept) -> Self {
        Self {
            key,
            kept,
            get: |snapshot| snapshot.part::<T>(),
            set: |snapshot, json| {
                serde_json::from_str::<T>(json.get()).map(|part| snapshot.set_part(part))
            },
            forget: Snapshot::forget_part::<T>,
            is_shared: Snapshot::shares_part::<T>,
        }
    }

    pub const fn listing<T: Object + Serialize + DeserializeOwned>(key: &'static str) -> Self {
        Self {
            key,
            kept: Kept::OnlyInRecordings,
            get: |snapshot| snapshot.objects::<T>(),
            set: |snapshot, json| {
                serde_json::from_str::<Listing<T>>(json.get())
                    .map(|listing| snapshot.set_objects(listing))
            },
            forget: |snapshot| snapshot.set_objects(Listing::<T>::NEVER_READ),
            is_shared: |one, other| std::ptr::eq(one.objects::<T>(), other.objects::<T>()),
        }
    }
}
