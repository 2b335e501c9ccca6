//! What dbt's manifests say is built from what, and who looks at the results.

use super::part::part;
use crate::base::ObjectName;

#[derive(Clone, Debug, Default)]
pub struct DbtGraph {
    /// Each model, with the tables that it is built from.
    pub models: Vec<(ObjectName, Vec<ObjectName>)>,
    pub exposures: Vec<Exposure>,
}

part!(DbtGraph);

/// A dashboard, application or other use of some tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exposure {
    pub name: String,
    pub owner: Option<String>,
    pub reads: Vec<ObjectName>,
}
