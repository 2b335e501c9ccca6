//! A materialized view as SHOW describes it.

use crate::base::{ObjectName, Span, Time};
use crate::model::{Header, InSql, Kind, KindDeclaration, Object};

#[derive(Clone, Debug)]
pub struct MaterializedView {
    pub header: Header,
    pub source: Option<ObjectName>,
    pub invalid: Option<bool>,
    pub invalid_reason: Option<String>,
    /// The time of the last change to its source that it has applied.
    pub refreshed_on: Option<Time>,
    pub behind_by: Option<Span>,
}

impl Object for MaterializedView {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 70,
        name: "materialized_view",
        in_sql: InSql::AsTable,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        self.invalid == Some(true)
    }
}
