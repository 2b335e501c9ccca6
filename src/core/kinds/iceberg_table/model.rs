//! An Iceberg table as SHOW describes it.

use crate::base::{Time, keywords};
use crate::model::{Header, InSql, Kind, KindDeclaration, Object};

#[derive(Clone, Debug)]
pub struct IcebergTable {
    pub header: Header,
    /// `None` where automatic refresh is off, or its state is not understood.
    pub refresh_state: Option<AutoRefresh>,
    pub refresh_error: Option<String>,
    pub pending_snapshots: Option<u64>,
    /// When Snowflake last applied a snapshot.
    pub last_updated: Option<Time>,
}

keywords! {
    pub enum AutoRefresh {
        Running = "running",
        /// It is trying again by itself.
        Stalled = "stalled",
        /// A person must act.
        Stopped = "stopped",
        NotInitialized = "iceberg_table_not_initialized",
    }
}

impl Object for IcebergTable {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 11,
        name: "iceberg_table",
        in_sql: InSql::AsTable,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn is_stopped(&self) -> bool {
        matches!(
            self.refresh_state,
            Some(AutoRefresh::Stalled | AutoRefresh::Stopped)
        )
    }
}
