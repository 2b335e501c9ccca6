//! External tables.

use super::Account;
use super::described::{Cell, Subject};

pub const SUBJECT: Subject = Subject {
    name: "EXTERNAL TABLES",
    takes_limit: true,
    columns: "created_on name database_name schema_name invalid invalid_reason owner comment stage location \
        file_format_name file_format_type cloud region notification_channel last_refreshed_on table_format \
        last_refresh_details owner_role_type",
};

impl Account {
    pub fn add_external_table(&mut self, name: &str) -> &mut Self {
        self.describe(
            &SUBJECT,
            name,
            [
                ("invalid", "false".into()),
                ("last_refreshed_on", Cell::Time(self.now)),
            ],
        )
    }

    pub fn drop_stage_of(&mut self, external_table: &str) -> &mut Self {
        self.change_cells(
            &SUBJECT,
            external_table,
            [
                ("invalid", "true".into()),
                ("invalid_reason", "The stage was dropped".into()),
            ],
        )
    }
}
