//! How channels are written to disk.

use super::model::{Channel, ChannelStatus};
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::model::Header;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<Channel>("channels")];

stored_as! {
    struct StoredChannel for Channel {
        "header" => header: Header,
        "table" => table: Option<ObjectName>,
        "status" => status: Option<ChannelStatus>,
    }
}

stored_as! {
    struct StoredChannelStatus for ChannelStatus {
        "read_at" => read_at: Time,
        "state_code" => state_code: Option<String>,
        "rows_inserted" => rows_inserted: Option<u64>,
        "rows_parsed" => rows_parsed: Option<u64>,
        "rows_rejected" => rows_rejected: Option<u64>,
        "last_rejection" => last_rejection: Option<Time>,
        "error" => error: Option<String>,
        "latency" => latency: Option<Span>,
    }
}
