//! How materialized views are written to disk.

use super::model::MaterializedView;
use crate::base::{ObjectName, Span, Time, stored_as};
use crate::model::Header;
use crate::watch::StoredPart;

pub const PARTS: &[StoredPart] = &[StoredPart::listing::<MaterializedView>(
    "materialized_views",
)];

stored_as! {
    struct StoredMaterializedView for MaterializedView {
        "header" => header: Header,
        "source" => source: Option<ObjectName>,
        "invalid" => invalid: Option<bool>,
        "invalid_reason" => invalid_reason: Option<String>,
        "refreshed_on" => refreshed_on: Option<Time>,
        "behind_by" => behind_by: Option<Span>,
    }
}
