//! What to ask when: the poll sequence, and the threads that repeat it.

mod catalog;
mod first_look;
mod job;
mod log;
mod once;
mod poller;
mod purpose;
mod roster_saves;
mod saves;
mod sequence;
mod supervisor;
mod table_saves;
mod watcher;

pub use first_look::{FirstLook, Stage};
pub use once::{Audited, audit_change, audit_once, lineage_once, poll_once};
pub use poller::{Poller, pollers};
pub use supervisor::Daemon;
pub use watcher::Shared;
