//! A limit on the age of a table's newest row.

use crate::base::{ObjectName, Span};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FreshnessCheck {
    pub table: ObjectName,
    /// Tells apart the checks of one table.
    pub label: String,
    /// A quoted column, or dbt's expression.
    pub column: String,
    pub filter: Option<String>,
    /// The zone of a value that has none. It is known to exist.
    pub zone: Option<String>,
    pub warn_after: Option<Span>,
    pub error_after: Option<Span>,
    /// The same for checks that read the same thing. It holds no SQL, as it is stored.
    pub key: String,
}
