//! The files of `state_dir`, their format, and the migrations from earlier formats.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::from_format_2;
use super::parts::Parts;
use crate::budget::Planner;
use crate::catalog::{Catalog, ChangedSchemas};
use crate::faults::Faults;
use crate::incidents::{Incidents, Record};
use crate::kinds::table::columns::Columns;
use crate::kinds::table::last_change::LastChanges;
use crate::kinds::table::listing::Tables;
use crate::model::{ChangeLog, Health, Roster, Snapshot};
use crate::signs::Signs;

/// Raise it when an older release could misread the files, and give each file that changes a migration.
pub const STATE_FORMAT: u32 = 3;

/// Turns a file of the format that it names into the next.
pub type Migration = (u32, fn(&mut Value));

pub trait StateFile: Serialize + DeserializeOwned {
    /// The file is called `ACCOUNT.NAME.state`.
    const NAME: &str;
    /// Oldest first.
    const MIGRATIONS: &[Migration] = &[];
}

/// What is stored after every poll.
#[derive(Default, Serialize, Deserialize)]
pub struct FindingsFile {
    pub faults: Arc<Faults>,
    pub health: Health,
    pub learned: Parts,
}

impl StateFile for FindingsFile {
    const NAME: &str = "findings";
    const MIGRATIONS: &[Migration] = &[
        (1, |file| {
            if let Some(file) = file.as_object_mut() {
                let memory = file.remove("memory").unwrap_or_default();
                file.insert("learned".to_owned(), parts_of_memory(memory));
            }
        }),
        (2, from_format_2::findings),
    ];
}

/// Format 1 kept what all kinds had learned in one `memory`.
pub(super) fn parts_of_memory(mut memory: Value) -> Value {
    let mut take = |key: &str| memory.as_object_mut().and_then(|memory| memory.remove(key));
    let (windows, resumed) = (take("windows"), take("resumed"));
    json!({"sightings": memory, "learned_windows": {"streams": windows}, "resumes": {"tasks": resumed}})
}

/// What is stored after every poll on a warehouse.
#[derive(Serialize, Deserialize)]
pub struct HistoryFile(pub Parts);

impl StateFile for HistoryFile {
    const NAME: &str = "history";
}

/// What is learned of tables. It is by far the largest file, so it is stored seldom and never held as text.
#[derive(Default, Serialize, Deserialize)]
pub struct TablesFile<'a> {
    tables: Cow<'a, Tables>,
    last_changes: Cow<'a, LastChanges>,
}

impl<'a> TablesFile<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self {
            tables: Cow::Borrowed(snapshot.part()),
            last_changes: Cow::Borrowed(snapshot.part()),
        }
    }

    /// The tables count as unread until they are listed again, as the file can be older than the findings.
    pub fn restore(self, snapshot: &mut Snapshot) {
        let mut tables = self.tables.into_owned();
        tables.listed.mark_unread();
        snapshot.set_part(tables);
        snapshot.set_part(self.last_changes.into_owned());
    }
}

impl StateFile for TablesFile<'_> {
    const NAME: &'static str = "tables";
}

/// The kind and header of every object. Plain tables have a file of their own.
pub struct ObjectsFile {
    /// It is written from here without a copy, and is empty when read.
    pub listed: Snapshot,
    pub unlisted: Arc<Roster>,
}

impl Serialize for ObjectsFile {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.listed.headers().chain(self.unlisted.iter()))
    }
}

impl<'de> Deserialize<'de> for ObjectsFile {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self {
            listed: Snapshot::default(),
            unlisted: Arc::new(Roster::new(crate::model::known_entries(input)?)),
        })
    }
}

impl StateFile for ObjectsFile {
    const NAME: &str = "objects";
}

/// What has lately changed in the account, and the columns that the next read is compared with.
#[derive(Serialize, Deserialize)]
pub struct RecentChangesFile<'a> {
    log: Cow<'a, ChangeLog>,
    columns: Cow<'a, Columns>,
}

impl<'a> RecentChangesFile<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        Self {
            log: Cow::Borrowed(snapshot.part()),
            columns: Cow::Borrowed(snapshot.part()),
        }
    }

    /// A snapshot that holds only what this file does, to tell later whether that has changed.
    pub fn parts_of(snapshot: &Snapshot) -> Snapshot {
        let mut parts = snapshot.only_part::<ChangeLog>();
        parts.merge(snapshot.only_part::<Columns>());
        parts
    }

    pub fn is_the_same_in(one: &Snapshot, other: &Snapshot) -> bool {
        one.shares_part::<ChangeLog>(other) && one.shares_part::<Columns>(other)
    }

    pub fn restore(self, snapshot: &mut Snapshot) {
        snapshot.set_part(self.log.into_owned());
        snapshot.set_part(self.columns.into_owned());
    }
}

impl StateFile for RecentChangesFile<'_> {
    const NAME: &'static str = "recent-changes";
}

/// Those that are open or can reopen.
impl StateFile for Incidents {
    const NAME: &str = "incidents";
    const MIGRATIONS: &[Migration] = &[(2, from_format_2::incidents)];
}

impl StateFile for Record {
    const NAME: &str = "record";
    const MIGRATIONS: &[Migration] = &[(2, from_format_2::incidents)];
}

impl StateFile for Planner {
    const NAME: &str = "spend";
}

impl StateFile for Signs {
    const NAME: &str = "signs";
}

impl StateFile for Catalog {
    const NAME: &str = "catalog";
}

impl StateFile for ChangedSchemas {
    const NAME: &str = "changes";
}
