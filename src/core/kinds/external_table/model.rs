//! An external table as SHOW describes it.

use crate::base::Time;
use crate::model::{Header, InSql, Kind, KindDeclaration, Object};

#[derive(Clone, Debug)]
pub struct ExternalTable {
    pub header: Header,
    pub stage: Option<String>,
    pub invalid: Option<bool>,
    pub invalid_reason: Option<String>,
    /// When its list of files was last brought up to date.
    pub last_refreshed_on: Option<Time>,
}

impl Object for ExternalTable {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 10,
        name: "external_table",
        in_sql: InSql::AsTable,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        self.invalid == Some(true)
    }
}
