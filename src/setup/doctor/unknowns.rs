//! The columns and values in Snowflake's answers that Frostwatch does not know.

use std::collections::BTreeSet;

use frostwatch_core::base::counted;
use frostwatch_core::base::ident::quote;
use frostwatch_core::kinds::pipe::model::Pipe;
use frostwatch_core::query::{Answer, Error, Row, Source};

use super::exam::{Exam, Verdict};
use crate::export::View;

const MAX_LISTED: usize = 50;

/// An answer as Snowflake documents it. Lists are separated by commas.
struct Documented {
    /// What follows SHOW, or the name of a history function.
    name: &'static str,
    columns: &'static str,
    /// The columns that hold one of a set of words, and those words.
    words: &'static [(&'static str, &'static str)],
}

const REFRESH_MODES: &str = "INCREMENTAL, FULL, AUTO, ADAPTIVE, CUSTOM_INCREMENTAL";

const LISTINGS: [Documented; 4] = [
    Documented {
        name: "STREAMS",
        columns: "created_on, name, database_name, schema_name, owner, comment, table_name, source_type, base_tables, \
            type, stale, mode, stale_after, invalid_reason, owner_role_type",
        words: &[
            ("mode", "DEFAULT, APPEND_ONLY, INSERT_ONLY"),
            ("type", "DELTA"),
            (
                "source_type",
                "TABLE, VIEW, STAGE, DIRECTORY TABLE, EXTERNAL TABLE, DYNAMIC TABLE, EVENT TABLE",
            ),
        ],
    },
    Documented {
        name: "TASKS",
        columns: "created_on, name, id, database_name, schema_name, owner, comment, warehouse, schedule, predecessors, \
            state, definition, condition, allow_overlapping_execution, error_integration, last_committed_on, \
            last_suspended_on, owner_role_type, config, task_relations, last_suspended_reason, success_integration, \
            scheduling_mode, target_completion_interval, execute_as_user, overlap_policy, created_by_user",
        words: &[
            ("state", "STARTED, SUSPENDED"),
            (
                "last_suspended_reason",
                "USER_SUSPENDED, SUSPENDED_DUE_TO_ERRORS, SUSPENDED_DUE_TO_OVERRUNS, GRANT_OWNERSHIP, \
                 SCHEMA_OR_DATABASE_DELETED, CHILD_BECAME_ROOT, FINALIZER_BECAME_ROOT, MATCHING_OWNER_NOT_FOUND, \
                 APPLICATION_IS_DISABLED, REPLICATED_WITHOUT_GRANT",
            ),
        ],
    },
    Documented {
        name: "DYNAMIC TABLES",
        columns: "created_on, name, database_name, schema_name, cluster_by, rows, bytes, owner, target_lag, \
            refresh_mode, refresh_mode_reason, warehouse, comment, text, automatic_clustering, scheduling_state, \
            last_suspended_on, is_clone, is_replica, is_iceberg, data_timestamp, owner_role_type, execute_as_user, \
            immutable_where, scheduler, initialization_warehouse, configured_refresh_mode",
        words: &[
            ("scheduling_state", "ACTIVE, RUNNING, SUSPENDED"),
            ("scheduler", "ENABLE, DISABLE"),
            ("refresh_mode", REFRESH_MODES),
            ("configured_refresh_mode", REFRESH_MODES),
        ],
    },
    Documented {
        name: "PIPES",
        columns: "created_on, name, database_name, schema_name, definition, owner, notification_channel, comment, \
            integration, pattern, error_integration, owner_role_type, invalid_reason, kind",
        words: &[("kind", "STAGE, STREAMING")],
    },
];

/// Frostwatch names the columns that it reads from these, so only their values can be new.
const HISTORIES: [Documented; 2] = [
    Documented {
        name: "TASK_HISTORY",
        columns: "STATE",
        words: &[(
            "STATE",
            "SCHEDULED, EXECUTING, SUCCEEDED, FAILED, FAILED_AND_AUTO_SUSPENDED, CANCELLED, SKIPPED",
        )],
    },
    Documented {
        name: "DYNAMIC_TABLE_REFRESH_HISTORY",
        columns: "STATE, REFRESH_ACTION, REFRESH_TRIGGER",
        words: &[
            (
                "STATE",
                "SCHEDULED, EXECUTING, SUCCEEDED, FAILED, CANCELLED, UPSTREAM_FAILED, SKIPPED",
            ),
            (
                "REFRESH_ACTION",
                "NO_DATA, INCREMENTAL, FULL, REINITIALIZE, CUSTOM_INCREMENTAL",
            ),
            ("REFRESH_TRIGGER", "SCHEDULED, MANUAL, CREATION"),
        ],
    },
];

#[derive(Default)]
struct Unknowns {
    columns: BTreeSet<String>,
    values: BTreeSet<String>,
    unread: Vec<String>,
}

/// Gives its part of the report.
pub async fn examine(exam: &mut Exam<'_>, source: &Source, view: &View) -> String {
    let mut unknowns = Unknowns::default();
    for listing in &LISTINGS {
        let limit = if listing.name == "PIPES" {
            ""
        } else {
            " LIMIT 10000"
        };
        let sql = format!("SHOW {} IN ACCOUNT{limit}", listing.name);
        unknowns
            .take(listing, source.free("doctor", &sql).await)
            .await;
    }
    for history in &HISTORIES {
        let Some(warehouse) = &view.account.warehouse else {
            break;
        };
        let sql = format!(
            "SELECT {} FROM TABLE({}.INFORMATION_SCHEMA.{}(RESULT_LIMIT => 10000))",
            history.columns,
            quote(&source.history_database),
            history.name
        );
        unknowns
            .take(history, source.on(warehouse, "doctor", &sql).await)
            .await;
    }
    let statuses = view
        .snapshot
        .objects::<Pipe>()
        .iter()
        .filter_map(|pipe| pipe.status.as_ref());
    for status in statuses.filter(|status| !status.is_understood()) {
        let state = only_a_word(&status.state_code);
        unknowns.values.insert(format!(
            "SYSTEM$PIPE_STATUS: unknown executionState {state}"
        ));
    }

    let Unknowns {
        columns,
        values,
        unread,
    } = unknowns;
    let message = format!(
        "Snowflake's answers have {} and {}",
        counted(columns.len(), "new or missing column"),
        counted(values.len(), "unknown value")
    );
    if values.is_empty() {
        exam.ok("answers", message);
    } else {
        let fix =
            "An unknown value affects only its own object. Please report it, with the text below.";
        exam.note("answers", Verdict::Warn, message, Some(fix.to_owned()));
    }
    let lines = [columns, values]
        .into_iter()
        .flat_map(|lines| lines.into_iter().take(MAX_LISTED));
    let cells = format!(
        "Cells that the poll could not read: {}",
        source.unreadable_count()
    );
    lines
        .chain(unread)
        .chain([cells])
        .map(|line| line + "\n")
        .collect()
}

impl Unknowns {
    async fn take(&mut self, documented: &Documented, answer: Result<Answer, Error>) {
        let compared = async { self.compare(documented, answer?).await };
        // An error's text can hold names.
        if compared.await.is_err() {
            self.unread
                .push(format!("{}: could not be read", documented.name));
        }
    }

    async fn compare(&mut self, documented: &Documented, answer: Answer) -> Result<(), Error> {
        let name = documented.name;
        for column in answer
            .column_names()
            .filter(|column| !is_among(column, documented.columns))
        {
            self.columns
                .insert(format!("{name}: new column {}", only_a_word(column)));
        }
        for column in documented
            .columns
            .split(", ")
            .filter(|column| !answer.column(column).exists())
        {
            self.columns
                .insert(format!("{name}: missing column {column}"));
        }
        let cells = Vec::from_iter(
            documented
                .words
                .iter()
                .map(|(column, _)| answer.column(column)),
        );
        let read = |row: &Row<'_>| {
            for ((column, words), cell) in documented.words.iter().zip(&cells) {
                if let Some(word) = row.filled(*cell).filter(|word| !is_among(word, words)) {
                    self.values
                        .insert(format!("{name}: unknown {column} {}", only_a_word(word)));
                }
            }
        };
        answer.for_each(read).await
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(", ")
        .any(|known| known.eq_ignore_ascii_case(word))
}

/// Anything more than one of Snowflake's own words could hold a name.
fn only_a_word(text: &str) -> &str {
    let is_word = text.len() <= 60
        && text.split(' ').count() <= 2
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ' ');
    if is_word {
        text
    } else {
        "(free text, left out)"
    }
}
