//! How the catalog is written to disk.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Catalog, ChangedSchemas, Procedure, Stamp, TaskParameters};
use crate::base::{ObjectName, Time, stored_as};
use crate::sql::{Input, Language, References};

stored_as! {
    struct StoredCatalog for Catalog {
        "full_pass_from" => full_pass_from: Option<Time>,
        "schemas" => schemas: BTreeMap<ObjectName, Arc<TaskParameters>>,
        "draft" => draft: Option<(ObjectName, TaskParameters)>,
        "procedures" => procedures: BTreeMap<ObjectName, Arc<Procedure>>,
        "views" => views: BTreeMap<ObjectName, Vec<Input>>,
        #[serde(default)] "view_texts" => view_texts: BTreeMap<ObjectName, String>,
        #[serde(default)] "unreadable_views" => unreadable_views: BTreeSet<ObjectName>,
    }
}

stored_as! {
    struct StoredStamp for Stamp {
        "fingerprint" => fingerprint: u32,
        "read_at" => read_at: Time,
    }
}

stored_as! {
    struct StoredTaskParameters for TaskParameters {
        "stamp" => stamp: Stamp,
        "failure_limits" => failure_limits: BTreeMap<ObjectName, Option<u32>>,
    }
}

stored_as! {
    struct StoredProcedure for Procedure {
        "stamp" => stamp: Stamp,
        "body" => body: Option<String>,
        #[serde(default)] "language" => language: Language,
        "references" => references: References,
    }
}

stored_as! {
    struct StoredChanges for ChangedSchemas {
        "asked_at" => asked_at: Option<Time>,
        "answered_at" => answered_at: Option<Time>,
        "refused_at" => refused_at: Option<Time>,
        "altered" => altered: BTreeMap<ObjectName, Time>,
    }
}
