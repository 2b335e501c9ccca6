//! How external tables are written to disk.

use super::model::ExternalTable;
use crate::base::{Time, stored_as};
use crate::model::Header;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<ExternalTable>("external_tables")];

stored_as! {
    struct StoredExternalTable for ExternalTable {
        "header" => header: Header,
        "stage" => stage: Option<String>,
        "invalid" => invalid: Option<bool>,
        "invalid_reason" => invalid_reason: Option<String>,
        "last_refreshed_on" => last_refreshed_on: Option<Time>,
    }
}
