//! Iceberg tables that follow an outside catalog.

use serde_json::json;

use super::Account;
use super::described::Subject;

pub const SUBJECT: Subject = Subject {
    name: "ICEBERG TABLES",
    takes_limit: true,
    columns: "created_on name database_name schema_name owner external_volume_name catalog_name iceberg_table_type \
        catalog_table_name catalog_namespace base_location can_write_metadata comment name_mapping owner_role_type \
        catalog_sync_name auto_refresh_status",
};

impl Account {
    pub fn add_iceberg_table(&mut self, name: &str) -> &mut Self {
        self.describe(&SUBJECT, name, [("iceberg_table_type", "UNMANAGED".into())])
            .set_auto_refresh(name, "RUNNING", "")
    }

    /// `state` is `RUNNING`, `STALLED` or `STOPPED`.
    pub fn set_auto_refresh(&mut self, name: &str, state: &str, error: &str) -> &mut Self {
        let status = json!({
            "executionState": state,
            "invalidExecutionStateReason": error,
            "pendingSnapshotCount": 0,
            "lastUpdatedTime": self.now().to_string(),
        });
        self.change_cells(
            &SUBJECT,
            name,
            [("auto_refresh_status", status.to_string().as_str().into())],
        )
    }
}
