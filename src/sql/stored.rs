//! The stored forms of what is read from SQL.

use frostwatch_base::{ObjectName, stored_as};

use crate::references::References;
use crate::tables::Input;

stored_as! {
    struct StoredReferences for References {
        "reads" => reads: Vec<ObjectName>,
        "consumes" => consumes: Vec<ObjectName>,
        "writes" => writes: Vec<ObjectName>,
        "calls" => calls: Vec<ObjectName>,
        "complete" => complete: bool,
        #[serde(default)] "depends_on_caller" => depends_on_caller: bool,
    }
}

stored_as! {
    struct StoredInput for Input {
        "name" => name: ObjectName,
        "inside_boundary" => inside_boundary: bool,
    }
}
