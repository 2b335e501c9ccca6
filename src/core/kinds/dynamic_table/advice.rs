//! What fixes an error of a dynamic table's own, where that is known.

use super::model::DynamicTable;
use crate::model::{Object, RunError, SnowflakeError};
use crate::signals::{Fix, Literal, sql};

pub fn remedy(table: &DynamicTable, error: Option<&SnowflakeError>) -> Option<Fix> {
    (error?.meaning() == RunError::NeedsRebuild).then(|| {
        Fix::advice("Resuming or refreshing it cannot help: only CREATE OR REPLACE DYNAMIC TABLE repairs this.")
            .note("This gives its definition. Add COPY GRANTS and run that, which rebuilds it and the tables below it.")
            .run(sql!("SELECT GET_DDL('DYNAMIC_TABLE', {}, TRUE)", Literal(&table.name().to_string())))
    })
}
