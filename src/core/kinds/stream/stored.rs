//! How streams are written to disk.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::model::{LearnedWindows, Stream, Windows};
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::model::{Header, Parameters, Text};
use crate::sql::StreamMode;
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[
    StoredPart::listing::<Stream>("streams"),
    StoredPart::of::<Windows>("windows", Kept::OnlyInRecordings),
    StoredPart::of::<LearnedWindows>("learned_windows", Kept::WithFindings),
];

stored_as! {
    struct StoredStream for Stream {
        "header" => header: Header,
        "source" => source: Option<ObjectName>,
        "source_type" => source_type: Option<Text>,
        "base_tables" => base_tables: Vec<ObjectName>,
        "mode" => mode: StreamMode,
        "stale" => stale: Option<bool>,
        "stale_after" => stale_after: Option<Time>,
        "invalid_reason" => invalid_reason: Option<String>,
    }
}

stored_as! {
    struct StoredWindows for Windows {
        "tables" => tables: Parameters<Span>,
        "schemas" => schemas: HashMap<ObjectName, Span>,
    }
}

stored_as! {
    struct StoredLearnedWindows for LearnedWindows {
        "streams" => streams: BTreeMap<ObjectName, Span>,
    }
}
