//! The rest of the account, as a review sees it.

use std::collections::BTreeMap;

use crate::definition::Routine;
use crate::stream_mode::StreamMode;
use frostwatch_base::ObjectName;

/// What the review needs to know about the rest of the account.
pub struct Lookups<'a> {
    /// Nothing for a name that is no stream.
    pub stream_mode: &'a dyn Fn(&ObjectName) -> Option<StreamMode>,
    /// Nothing for a procedure that is hidden, or in a language that is not read.
    pub routine: &'a dyn Fn(&ObjectName) -> Option<Routine>,
    /// The names and bodies of the other tasks that read a table.
    pub other_readers: &'a dyn Fn(&ObjectName) -> Vec<(ObjectName, String)>,
    /// The CREATE statements of the views that lead to a stream.
    pub view_texts: &'a BTreeMap<ObjectName, String>,
}
