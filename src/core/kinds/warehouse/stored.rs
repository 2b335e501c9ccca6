//! How warehouses are written to disk.

use super::model::Warehouse;
use crate::base::{ObjectName, Time, stored_as};
use crate::model::Header;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<Warehouse>("warehouses")];

stored_as! {
    struct StoredWarehouse for Warehouse {
        "header" => header: Header,
        "size" => size: String,
        "is_suspended" => is_suspended: bool,
        "is_disabled" => is_disabled: bool,
        "auto_resume" => auto_resume: Option<bool>,
        "updated_on" => updated_on: Option<Time>,
        "resource_monitor" => resource_monitor: Option<ObjectName>,
        ..Warehouse::default()
    }
}
