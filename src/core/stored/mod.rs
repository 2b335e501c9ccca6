//! What is written to disk: state files and recordings, with their versions and migrations.

mod files;
mod from_format_2;
mod names;
mod parts;
mod recording;
mod redact;
mod rescope;
mod subject;

pub use files::{
    FindingsFile, HistoryFile, Migration, ObjectsFile, RecentChangesFile, STATE_FORMAT, StateFile,
    TablesFile,
};
pub use parts::{Parts, stored_parts};
pub use recording::{ReplayError, Replayed, record, replay};
pub use rescope::rescope;
pub use subject::{StateSubject, StoredSubject};
