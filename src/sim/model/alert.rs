//! Snowflake's own alerts.

use super::Account;
use super::described::Subject;

pub const SUBJECT: Subject = Subject {
    name: "ALERTS",
    takes_limit: true,
    columns: "created_on name database_name schema_name owner comment warehouse schedule state condition action \
        owner_role_type was_auto_suspended",
};

impl Account {
    pub fn add_alert(&mut self, name: &str, condition: &str) -> &mut Self {
        let cells = [
            ("state", "started"),
            ("schedule", "5 MINUTE"),
            ("condition", condition),
            ("action", "SELECT 1"),
        ];
        self.describe(
            &SUBJECT,
            name,
            cells.map(|(column, text)| (column, text.into())),
        )
    }

    /// As Snowflake does after repeated failures.
    pub fn auto_suspend_alert(&mut self, name: &str) -> &mut Self {
        self.change_cells(
            &SUBJECT,
            name,
            [
                ("state", "suspended".into()),
                ("was_auto_suspended", "true".into()),
            ],
        )
    }

    pub fn resume_alert(&mut self, name: &str) -> &mut Self {
        self.change_cells(
            &SUBJECT,
            name,
            [
                ("state", "started".into()),
                ("was_auto_suspended", "false".into()),
            ],
        )
    }
}
