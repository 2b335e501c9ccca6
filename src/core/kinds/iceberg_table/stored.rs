//! How Iceberg tables are written to disk.

use super::model::{AutoRefresh, IcebergTable};
use crate::base::{Time, stored_as};
use crate::model::Header;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<IcebergTable>("iceberg_tables")];

stored_as! {
    struct StoredIcebergTable for IcebergTable {
        "header" => header: Header,
        "refresh_state" => refresh_state: Option<AutoRefresh>,
        "refresh_error" => refresh_error: Option<String>,
        "pending_snapshots" => pending_snapshots: Option<u64>,
        "last_updated" => last_updated: Option<Time>,
    }
}
