//! How alerts are written to disk.

use std::sync::Arc;

use super::model::Alert;
use crate::base::stored_as;
use crate::model::{Header, Text};
use crate::sql::References;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<Alert>("alerts")];

stored_as! {
    struct StoredAlert for Alert {
        "header" => header: Header,
        "suspended" => suspended: Option<bool>,
        "was_auto_suspended" => was_auto_suspended: bool,
        "warehouse" => warehouse: Option<Text>,
        "schedule" => schedule: Option<String>,
        "checksum" => checksum: u32,
        "references" => references: Arc<References>,
    }
}
