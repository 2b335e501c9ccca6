//! Materialized views.

use super::Account;
use super::described::{Cell, Subject};
use crate::name::Name;

pub const SUBJECT: Subject = Subject {
    name: "MATERIALIZED VIEWS",
    takes_limit: false,
    columns: "created_on name reserved database_name schema_name cluster_by rows bytes source_database_name \
        source_schema_name source_table_name refreshed_on compacted_on owner invalid invalid_reason behind_by comment \
        text is_secure automatic_clustering owner_role_type",
};

impl Account {
    pub fn add_materialized_view(&mut self, name: &str, source: &str) -> &mut Self {
        let source = Name::object(name).resolve(source);
        let cells = [
            ("source_database_name", source.database().into()),
            ("source_schema_name", source.schema().into()),
            ("source_table_name", source.bare().into()),
            ("refreshed_on", Cell::Time(self.now)),
            ("invalid", "false".into()),
            ("behind_by", "0s".into()),
        ];
        self.describe(&SUBJECT, name, cells)
    }

    pub fn resume_materialized_view(&mut self, name: &str) -> &mut Self {
        self.change_cells(
            &SUBJECT,
            name,
            [("invalid", "false".into()), ("invalid_reason", "".into())],
        )
    }

    pub fn invalidate_materialized_view(&mut self, name: &str, reason: &str) -> &mut Self {
        self.change_cells(
            &SUBJECT,
            name,
            [
                ("invalid", "true".into()),
                ("invalid_reason", reason.into()),
            ],
        )
    }
}
