//! The errors that Frostwatch knows. To teach it another, add an entry here.

use super::meaning::{Named, RunError};
use super::pattern::Match;
use crate::base::ident;

pub struct KnownError {
    /// Without leading zeros. They decide where none of the patterns matches.
    pub codes: &'static [&'static str],
    /// How its text starts, once the wrappers are off. The first is shown where only the code matched.
    pub patterns: &'static [&'static str],
    pub meaning: Meaning,
    pub remedy: Option<&'static str>,
}

pub enum Meaning {
    /// All that follows the pattern is data, and is not read.
    QuotesData,
    /// `None` if it lacks a field that it needs.
    FromFields(fn(&Match<'_>) -> Option<RunError>),
}

type Texts = &'static [&'static str];

const fn error(
    codes: Texts,
    patterns: Texts,
    meaning: fn(&Match<'_>) -> Option<RunError>,
) -> KnownError {
    KnownError {
        codes,
        patterns,
        meaning: Meaning::FromFields(meaning),
        remedy: None,
    }
}

const fn about_data(codes: Texts, patterns: Texts) -> KnownError {
    KnownError {
        codes,
        patterns,
        meaning: Meaning::QuotesData,
        remedy: None,
    }
}

impl KnownError {
    const fn remedy(self, remedy: &'static str) -> Self {
        Self {
            remedy: Some(remedy),
            ..self
        }
    }
}

fn named(found: &Match<'_>) -> Option<Named> {
    Some(Named::new(&found.get("kind")?, &found.get("name")?))
}

/// What Snowflake puts before an error of its own. An exception that a procedure raises is not among them, since
/// its text is whatever the procedure chose.
pub const WRAPPERS: Texts = &[
    "Uncaught exception of type 'STATEMENT_ERROR' on line {number} at position {number} :",
    "Uncaught exception of type 'EXPRESSION_ERROR' on line {number} at position {number} :",
    "SQL compilation error:",
    "SQL access control error:",
    "SQL execution error:",
    "error line {number} at position {number}",
    "Failure during expansion of {kind} '{name}':",
    "Target table failed to refresh:",
];

/// JavaScript puts these before the error of a statement, and [`JAVASCRIPT_STATEMENT`] after it.
pub const JAVASCRIPT_WRAPPERS: Texts = &[
    "Execution error in store procedure {name}:",
    "Execution error in stored procedure {name}:",
];
pub const JAVASCRIPT_STATEMENT: &str = ".execute, line ";

/// The codes of a procedure that failed, whatever the reason.
pub const PROCEDURE_CODES: Texts = &["100132", "100183", "100357"];

/// It is among the codes of errors in rows, but is about the storage behind a stage.
pub const STORAGE_DENIED: &str = "100089";

/// The sentence that can follow a refusal.
pub const NEEDED_GRANT: Texts = &[
    "Your primary role {role} must have ",
    "Your primary role {role} or one of your secondary roles must have ",
    "This executable runs with owner's rights. The owner role {role} must have ",
];

/// The first entry that matches wins.
pub const KNOWN: &[KnownError] = &[
    about_data(&["100038"], &["Numeric value '{…}' is not recognized"]),
    about_data(&["100090"], &["Duplicate row detected during DML action"]),
    about_data(&["100069"], &["Error parsing JSON"]),
    about_data(&["100051"], &["Division by zero"]),
    about_data(&[], &["Timestamp '{…}' is not recognized"]),
    about_data(&[], &["Date '{…}' is not recognized"]),
    about_data(&[], &["Boolean value '{…}' is not recognized"]),
    about_data(&[], &["String '{…}' is too long"]),
    about_data(&[], &["NULL result in a non-nullable column"]),
    about_data(&[], &["Number of columns in file ({number}) does not match that of the corresponding table ({number})"]),
    error(
        &["90073"],
        &[
            "Warehouse '{warehouse}' cannot be resumed because resource monitor '{monitor}' has exceeded its quota",
            "Warehouse '{warehouse}' cannot be resumed because resource monitor '{…}' has exceeded its quota",
        ],
        |found| Some(RunError::QuotaSpent { monitor: found.get("monitor"), warehouse: found.get("warehouse") }),
    ),
    error(&["608"], &["Warehouse '{warehouse}' is suspended"], |found| {
        Some(RunError::WarehouseSuspended(found.get("warehouse")))
    }),
    error(
        &["606", "391920", "2725"],
        &[
            "No active warehouse selected",
            "You must specify the warehouse to use",
            "Unable to run the {…} command. You must specify the warehouse to use",
            "Dynamic table {…}could not be refreshed because warehouse is missing",
            "Warehouse '{warehouse}' does not exist",
        ],
        |found| Some(RunError::WarehouseMissing(found.get("warehouse"))),
    ),
    error(
        &[],
        &[
            "Insufficient privileges to operate on warehouse '{warehouse}'",
            "Cannot execute task, USAGE privilege on the task's warehouse must be granted to owner role",
        ],
        |found| Some(RunError::WarehouseDenied(found.get("warehouse"))),
    ),
    error(&[], &["Cannot execute task, EXECUTE MANAGED TASK privilege must be granted to owner role"], |_| {
        Some(RunError::LacksAccountPrivilege("EXECUTE MANAGED TASK"))
    }),
    error(&["91089"], &["Cannot execute task, EXECUTE TASK privilege must be granted to owner role"], |_| {
        Some(RunError::LacksAccountPrivilege("EXECUTE TASK"))
    }),
    error(&[STORAGE_DENIED], &["Failed to access remote file: access denied"], |_| {
        Some(RunError::Other("access to storage denied".to_owned()))
    }),
    error(&["2773"], &["Owner role of the dynamic table does not exist"], |_| Some(RunError::OwnerGone)),
    error(&[], &["Insufficient privileges to operate on {kind} '{name}'"], |found| {
        named(found).map(RunError::Denied)
    }),
    error(
        &[],
        &[
            "{kind} '{name}' does not exist or not authorized",
            "{kind} '{name}' does not exist",
            "{kind} '{name}' cannot be found",
            "{kind} '{name}' was not found",
            "{kind} '{name}' not found",
        ],
        |found| named(found).map(RunError::Missing),
    ),
    error(
        &[],
        &["Unknown function {name}", "Unknown user-defined function {name}", "Unknown table function {name}"],
        |found| Some(RunError::Missing(Named::new("function", &found.get("name")?))),
    ),
    error(
        &[],
        &[
            "{kind} '{name}' is disabled",
            "{kind} '{name}' is not enabled",
            "{kind} '{name}' is not authorized",
            "{kind} '{name}' is not allowed",
        ],
        |found| named(found).map(RunError::Refused),
    ),
    error(&[], &["invalid identifier '{name}'"], |found| {
        // It is spelt as in the statement, which can put an alias first.
        ident::split(&found.get("name")?)?.pop().map(RunError::MissingColumn)
    }),
    error(
        &[],
        &["Base table '{name}' dropped, cannot read from stream", "Base table '{name}' dropped"],
        |found| found.get("name").map(RunError::StreamSourceMissing),
    ),
    error(
        &[],
        &[
            "Change tracking is not enabled or has been missing for the time range requested on table '{name}'",
            "Change tracking is not enabled{…} table '{name}'",
        ],
        |found| found.get("name").map(RunError::NoChangeTracking),
    ),
    error(
        &["2753", "UPSTREAM_FAILURE", "UPSTREAM_FAILED"],
        &[
            "Skipped refreshing because an input dynamic table failed",
            "Some inputs failed to refresh: [{name}]",
            "Some inputs failed to refresh",
        ],
        |_| Some(RunError::Upstream),
    ),
    error(&["3030"], &["Shared database is no longer available for use"], |_| Some(RunError::ShareWithdrawn))
        .remedy("Ask the provider to share the database again, and then create it again from the share."),
    error(
        &["3167"],
        &["Error assuming AWS_ROLE: {…} on resource: {cloud_role}", "Error assuming AWS_ROLE"],
        |found| Some(RunError::CloudRoleUntrusted(found.get("cloud_role"))),
    )
    .remedy("Make the role's trust policy match the user and external id that DESCRIBE INTEGRATION gives."),
    error(
        &["625"],
        &["Statement '{…}' has locked table '{name}' in transaction {transaction}"],
        |found| Some(RunError::Locked { table: found.get("name"), transaction: found.get("transaction") }),
    )
    .remedy("Find the transaction with SHOW LOCKS IN ACCOUNT, and have its owner end it."),
    // Its code, 000603, is also that of a cancelled refresh.
    error(&[], &["SQL execution internal error: {…} incident {number}", "SQL execution internal error"], |_| {
        Some(RunError::Internal)
    })
    .remedy("This is Snowflake's fault. Give its support the query id."),
    error(
        &["630", "2724"],
        &[
            "Statement reached its statement or warehouse timeout of {seconds} second(s)",
            "Statement reached its statement or warehouse timeout",
        ],
        |found| Some(RunError::Timeout { seconds: found.get("seconds").and_then(|seconds| seconds.parse().ok()) }),
    )
    .remedy("Make the statement faster, or raise the timeout."),
    error(&["2766"], &["Dynamic table can no longer be refreshed incrementally"], |_| Some(RunError::NeedsRebuild))
        .remedy("Only CREATE OR REPLACE repairs it."),
    error(&["2841"], &["An input of the dynamic table is past its retention"], |_| Some(RunError::NeedsRebuild))
        .remedy("Only CREATE OR REPLACE repairs it."),
    error(&["604"], &["SQL execution canceled"], |_| Some(RunError::Other("sql execution canceled".to_owned()))),
];
