//! The SQL that a careful engineer would write for what a task reads and writes.

use super::{Account, TaskState};
use crate::name::Name;

const COLUMNS: &str = "ID, REGION, AMOUNT, LOADED_AT";

impl Account {
    pub(super) fn condition_sql(&self, home: &Name, task: &TaskState) -> Option<String> {
        let tests = task.conditions.iter().map(|stream| {
            let name = self.streams[*stream]
                .name
                .seen_from(home)
                .replace('\\', "\\\\")
                .replace('\'', "''");
            format!("SYSTEM$STREAM_HAS_DATA('{name}')")
        });
        tests.reduce(|all, test| format!("{all} OR {test}"))
    }

    pub(super) fn body_sql(&self, home: &Name, task: &TaskState) -> String {
        let streams = task
            .streams
            .iter()
            .map(|id| (&self.streams[*id].name, !self.streams[*id].append_only));
        let tables = task.tables.iter().map(|id| (&self.tables[*id].name, false));
        let sources: Vec<_> = streams
            .chain(tables)
            .map(|(name, updates)| (name.seen_from(home), updates))
            .collect();
        let Some(target) = task.target.map(|id| self.tables[id].name.seen_from(home)) else {
            let counts = sources
                .iter()
                .map(|(source, _)| format!("SELECT COUNT(*) FROM {source}"));
            let counts = counts.reduce(|all, count| format!("{all} UNION ALL {count}"));
            return counts.unwrap_or_else(|| "SELECT SYSTEM$SET_RETURN_VALUE('done')".to_owned());
        };
        let statements: Vec<_> = sources
            .iter()
            .map(|(source, updates)| {
                if *updates {
                    merge(&target, source)
                } else {
                    insert(&target, source)
                }
            })
            .collect();
        match &statements[..] {
            [] => {
                format!("INSERT INTO {target} ({COLUMNS}) SELECT 0, 'EU', 0, CURRENT_TIMESTAMP()")
            }
            [only] => only.clone(),
            several => format!("BEGIN\n{};\nEND", several.join(";\n")),
        }
    }
}

fn insert(target: &str, source: &str) -> String {
    format!("INSERT INTO {target} ({COLUMNS})\nSELECT {COLUMNS} FROM {source}")
}

fn merge(target: &str, stream: &str) -> String {
    format!(
        "MERGE INTO {target} t
USING (
  SELECT * FROM {stream}
  WHERE NOT (METADATA$ACTION = 'DELETE' AND METADATA$ISUPDATE)
  QUALIFY ROW_NUMBER() OVER (PARTITION BY ID ORDER BY LOADED_AT DESC) = 1
) s ON t.ID = s.ID
WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' THEN DELETE
WHEN MATCHED AND s.LOADED_AT > t.LOADED_AT THEN UPDATE SET t.AMOUNT = s.AMOUNT, t.LOADED_AT = s.LOADED_AT
WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN
  INSERT ({COLUMNS}) VALUES (s.ID, s.REGION, s.AMOUNT, s.LOADED_AT)"
    )
}
