//! How resource monitors are written to disk.

use std::collections::BTreeMap;

use super::model::{Frequency, Level, ResourceMonitor};
use super::spending::{Spending, Spent};
use crate::base::{ObjectName, Time, stored_as};
use crate::model::Header;
use crate::watch::{Kept, StoredPart};

pub const PARTS: &[StoredPart] = &[
    StoredPart::listing::<ResourceMonitor>("resource_monitors"),
    StoredPart::of::<Spending>("spending", Kept::WithFindings),
];

stored_as! {
    struct StoredResourceMonitor for ResourceMonitor {
        "header" => header: Header,
        "level" => level: Option<Level>,
        "quota" => quota: Option<f64>,
        "used" => used: Option<f64>,
        "suspends_at" => suspends_at: Option<f64>,
        "frequency" => frequency: Option<Frequency>,
        "start_time" => start_time: Option<Time>,
        "end_time" => end_time: Option<Time>,
    }
}

stored_as! {
    struct StoredSpending for Spending {
        "monitors" => monitors: BTreeMap<ObjectName, Spent>,
    }
}

stored_as! {
    struct StoredSpent for Spent {
        "samples" => samples: Vec<(Time, f64)>,
        "allowed_until" => allowed_until: Option<Time>,
        #[serde(default)] "is_exhausted" => is_exhausted: bool,
    }
}
