//! An alert as SHOW describes it.

use std::sync::Arc;

use crate::model::Differences;
use crate::model::{Header, InSql, Kind, KindDeclaration, Object, Text};
use crate::sql::References;

#[derive(Clone, Debug)]
pub struct Alert {
    pub header: Header,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    /// Snowflake suspended it for its failures. Older accounts do not say.
    pub was_auto_suspended: bool,
    pub warehouse: Option<Text>,
    pub schedule: Option<String>,
    /// Of its condition and action.
    pub checksum: u32,
    pub references: Arc<References>,
}

impl Object for Alert {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 90,
        name: "alert",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn runs_on(&self) -> Option<&str> {
        self.warehouse.as_deref()
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        differences.code("definition", before.checksum, self.checksum);
        differences.value("schedule", before.schedule.as_ref(), self.schedule.as_ref());
    }

    fn is_stopped(&self) -> bool {
        self.suspended == Some(true)
    }
}
