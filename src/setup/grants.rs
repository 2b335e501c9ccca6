//! The SQL that gives Frostwatch what one account's configuration needs, and no more.

use std::collections::BTreeSet;

use frostwatch_core::base::ObjectName;
use frostwatch_core::base::ident::{self, quote_if_needed};
use frostwatch_core::kinds::KINDS;
use frostwatch_core::watch::{Grant, Reach};

use crate::config::Account;
use crate::snowflake::{Credential, TokenKind};

const DEFAULT_ROLE: &str = "FROSTWATCH";
/// The resource monitor is a last resort behind Frostwatch's own budget, so it leaves some room.
const QUOTA_OVER_BUDGET: f64 = 1.5;
const ABOUT_DATABASES: &str = "\
-- REFERENCES shows a table's name, parameters and loads, and none of its rows.
-- If a schema has future grants of its own on a type of object, to any role, the database's future grants on that
-- type do not apply there. `frostwatch doctor` finds such schemas, and prints the grants for them.
-- A stream on a share needs IMPORTED PRIVILEGES on the imported database, which also lets the role read it.
";
/// A wake-up bills 60 s at the least, so suspending any sooner than this saves nothing. A warehouse of the second
/// generation costs more an hour, and Frostwatch's statements gain nothing from that or from query acceleration.
pub const CHEAPEST_WAREHOUSE: &str =
    "WAREHOUSE_SIZE = XSMALL GENERATION = '1' AUTO_SUSPEND = 30 ENABLE_QUERY_ACCELERATION = FALSE";

pub const RECORD_FAILURES: &str = "ALTER ACCOUNT SET LOG_EVENT_LEVEL = ERROR;";

/// The role as it is written in SQL.
pub fn role(account: &Account) -> String {
    quote_if_needed(account.connection.role.as_deref().unwrap_or(DEFAULT_ROLE)).into_owned()
}

pub fn user(account: &Account) -> String {
    let login = &account.connection.user;
    if login.is_empty() {
        return "<user>".to_owned();
    }
    quote_if_needed(&ident::single(login).unwrap_or_else(|| login.to_uppercase())).into_owned()
}

/// With `public_key`, in Base64, the script also gives the user that key.
pub fn script(account: &Account, public_key: Option<&str>) -> String {
    let role = role(account);
    let mut sections = vec![identity(account, &role, public_key)];
    sections.extend(
        account
            .warehouse
            .as_deref()
            .map(|name| warehouse(name, account.daily_credit_budget, &role)),
    );
    sections.push(String::from(
        "-- For each warehouse that pipelines use and each resource monitor, to see a spent quota at once.\n\
         -- MONITOR on a warehouse also shows the role the queries that run there.\n\
         -- GRANT MONITOR ON WAREHOUSE <warehouse> TO ROLE <role>;\n\
         -- GRANT MONITOR ON RESOURCE MONITOR <monitor> TO ROLE <role>;\n"
    ));
    if account.warehouse.is_some() {
        sections.push(event_table(&role));
    }
    let databases: Vec<String> = match account.databases.as_slice() {
        [] => {
            let choice = "-- The configuration names no `databases`. Run the rest once for each one that you want watched.\n\
                          SET watched_database = 'MY_DATABASE';\n";
            sections.push(choice.to_owned());
            vec!["IDENTIFIER($watched_database)".to_owned()]
        }
        names => names
            .iter()
            .map(|name| quote_if_needed(name).into_owned())
            .collect(),
    };
    sections.extend(
        databases
            .iter()
            .map(|name| left_to_the_user(name, &role, account.channels)),
    );
    if account.can_read_history() {
        sections.push(format!(
            "-- Optional: with this, one read of TABLE_DML_HISTORY teaches the last four weeks of every table.\n\
             -- It also opens the account's other usage views. It can be revoked after the first day.\n\
             -- GRANT DATABASE ROLE SNOWFLAKE.USAGE_VIEWER TO ROLE {role};\n"
        ));
    }
    if account
        .check_patterns
        .iter()
        .any(|pattern| pattern.check.column.is_some())
    {
        let about = "-- A freshness check with `match` and a `column` needs SELECT on each table that it matches.\n\
                     -- `frostwatch doctor` prints the grants that are missing.\n";
        sections.push(about.to_owned());
    }
    sections.push(ABOUT_DATABASES.to_owned() + &block(&steps(account, &databases, &role)));
    sections.join("\n")
}

/// Statements that an account may refuse, without harm to the others.
struct Step {
    /// Completes "Skipped …".
    what: String,
    /// What to make of a refusal.
    hint: &'static str,
    sql: String,
}

fn steps(account: &Account, databases: &[String], role: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for name in databases {
        let in_database = |grant| on_all_and_future(grant, format!("DATABASE {name}"), role);
        let needed = of_all_kinds().filter(|grant| grant.reach != Reach::WhereAvailable);
        let grants = [Grant::new("USAGE", "SCHEMAS")].into_iter().chain(needed);
        steps.push(Step {
            what: format!("database {name}"),
            hint: "A shared database takes only IMPORTED PRIVILEGES. That opens its rows, so it is left to you.",
            sql: format!("GRANT USAGE ON DATABASE {name} TO ROLE {role};\n") + &String::from_iter(grants.flat_map(in_database).map(|sql| sql + ";\n")),
        });
        let optional = of_all_kinds().filter(|grant| grant.reach == Reach::WhereAvailable);
        steps.extend(optional.map(|grant| {
            Step {
                what: format!("{} in {name}", grant.objects.to_lowercase()),
                hint: "Not every account or database has these.",
                // Syntax that an account does not know would keep the whole block from starting.
                sql: in_database(grant)
                    .map(|sql| format!("EXECUTE IMMEDIATE {};\n", ident::literal(&sql)))
                    .collect(),
            }
        }));
    }
    steps.extend(
        account
            .ride_along
            .iter()
            .map(|name| quote_if_needed(name))
            .map(|name| Step {
                what: format!("warehouse {name}"),
                hint: "It is in `ride_along`.",
                sql: format!("GRANT USAGE ON WAREHOUSE {name} TO ROLE {role};\n"),
            }),
    );
    let scans = account.checks.iter().filter(|check| check.column.is_some());
    let tables: BTreeSet<&ObjectName> = scans.map(|check| &check.table).collect();
    steps.extend(tables.into_iter().map(|table| Step {
        what: format!("the freshness check on {table}"),
        hint: "If it is a VIEW, DYNAMIC TABLE or ICEBERG TABLE, grant SELECT on it as one.",
        sql: readable("TABLE", table, role).join("\n") + "\n",
    }));
    steps.extend(account.policy.tags.values().map(|tag| Step {
        what: format!("the tag {tag}"),
        hint: "Without it, the tag gives no labels.",
        sql: reachable(tag, role).join("\n") + "\n",
    }));
    if account.access_history {
        steps.push(Step {
            what: "`access_history`".to_owned(),
            hint: "It needs Enterprise Edition.",
            sql: format!(
                "-- For `access_history`. This also shows the role everyone's SQL text.\n\
                 GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE {role};\n"
            ),
        });
    }
    steps
}

/// A refusal ends a plain script. In a block it ends only its own step, and the block's result names it.
fn block(steps: &[Step]) -> String {
    let mut body = "\nDECLARE\n  skipped TEXT DEFAULT '';\nBEGIN\n".to_owned();
    for Step { what, hint, sql } in steps {
        let [before, after] =
            [format!("Skipped {what}: "), format!(" {hint}")].map(|text| ident::literal(&text));
        body += &format!(
            "BEGIN\n{sql}EXCEPTION WHEN OTHER THEN\n  skipped := skipped || {before} || SQLERRM || {after} || '\\n';\nEND;\n"
        );
    }
    body += "RETURN IFF(skipped = '', 'All is granted.', skipped);\nEND;\n";
    // A quoted name can hold `$$`.
    let quoted = if body.contains("$$") {
        ident::literal(&body)
    } else {
        format!("$${body}$$")
    };
    format!(
        "-- Read this statement's result: it names whatever your account refused.\nEXECUTE IMMEDIATE {quoted};\n"
    )
}

/// What it takes to select from a table.
pub fn readable(kind: &str, table: &ObjectName, role: &str) -> [String; 3] {
    let [database, schema] = reachable(table, role);
    [
        database,
        schema,
        format!("GRANT SELECT ON {kind} {table} TO ROLE {role};"),
    ]
}

fn reachable(object: &ObjectName, role: &str) -> [String; 2] {
    let [database, schema] = [object.database(), object.schema()].map(quote_if_needed);
    [
        format!("GRANT USAGE ON DATABASE {database} TO ROLE {role};"),
        format!("GRANT USAGE ON SCHEMA {database}.{schema} TO ROLE {role};"),
    ]
}

fn identity(account: &Account, role: &str, public_key: Option<&str>) -> String {
    let user = user(account);
    let set_key = public_key.map(|key| {
        format!(
            "-- If the user exists already, this replaces its key.\nALTER USER {user} SET RSA_PUBLIC_KEY = {};\n",
            ident::literal(key)
        )
    });
    let login = match account.connection.credential {
        Credential::KeyPair { .. } if let Some(set_key) = &set_key => set_key,
        Credential::KeyPair { .. } => {
            "-- Then give the user its key: the lines between BEGIN and END from `openssl rsa -in KEY_FILE -pubout`.\n\
             -- ALTER USER <user> SET RSA_PUBLIC_KEY = '<public key>';\n"
        }
        Credential::Token {
            kind: TokenKind::AccessToken,
            ..
        } => {
            "-- Then give the user a network policy, and issue its token for this role alone: by default Snowflake\n\
             -- demands both. The token expires after 15 days unless you ask for more.\n"
        }
        Credential::Token { .. } => {
            "-- Then issue the user's token, as your authenticator requires.\n"
        }
        // The person has a user already.
        Credential::Browser => {
            return format!(
                "USE ROLE ACCOUNTADMIN;\n\n\
                 CREATE ROLE IF NOT EXISTS {role};\n\
                 GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE {role};\n\
                 -- For each person who signs in: GRANT ROLE <role> TO USER <user>;\n"
            );
        }
    };
    format!(
        "USE ROLE ACCOUNTADMIN;\n\n\
         CREATE ROLE IF NOT EXISTS {role};\n\
         CREATE USER IF NOT EXISTS {user} TYPE = SERVICE DEFAULT_ROLE = {role};\n\
         GRANT ROLE {role} TO USER {user};\n\
         GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE {role};\n{login}"
    )
}

fn warehouse(name: &str, budget: f64, role: &str) -> String {
    let monitor = quote_if_needed(&format!("{name}_LIMIT")).into_owned();
    let (name, quota) = (
        quote_if_needed(name),
        (budget * QUOTA_OVER_BUDGET).ceil().clamp(1.0, 1e6),
    );
    format!(
        "-- A warehouse that exists already is left as it is, and gets no resource monitor.\n\
         CREATE RESOURCE MONITOR IF NOT EXISTS {monitor} WITH CREDIT_QUOTA = {quota} FREQUENCY = DAILY\n  \
           START_TIMESTAMP = IMMEDIATELY TRIGGERS ON 100 PERCENT DO SUSPEND;\n\
         CREATE WAREHOUSE IF NOT EXISTS {name} WITH\n  {CHEAPEST_WAREHOUSE}\n  \
           AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE RESOURCE_MONITOR = {monitor};\n\
         GRANT USAGE ON WAREHOUSE {name} TO ROLE {role};\n"
    )
}

/// It changes a setting of the whole account, so it is offered and not run.
fn event_table(role: &str) -> String {
    format!(
        "-- Optional: with failures recorded in the event table, Frostwatch finds one in two minutes, for fewer credits.\n\
         -- Snowflake bills the recording as serverless work. Leave the level alone if it is WARN or INFO already.\n\
         -- {RECORD_FAILURES}\n\
         -- The role must also see that table change. For an event table of your own, this opens none of its rows:\n\
         -- GRANT REFERENCES ON EVENT TABLE <table> TO ROLE {role};\n\
         -- For the default one, this lets the role read everyone's logs:\n\
         -- GRANT APPLICATION ROLE SNOWFLAKE.EVENTS_VIEWER TO ROLE {role};\n\
         -- `frostwatch doctor` says which applies.\n",
        role = role.replace(['\n', '\r'], " ")
    )
}

/// Each once, although two kinds can need the same.
pub fn of_all_kinds() -> impl Iterator<Item = Grant> {
    let mut seen = BTreeSet::new();
    let grants = KINDS.iter().flat_map(|watched| watched.grants()).copied();
    grants.filter(move |grant| seen.insert((grant.privilege, grant.objects)))
}

/// Without their semicolons. `scope` is a database or a schema, with that word before it.
pub fn on_all_and_future(grant: Grant, scope: String, role: &str) -> impl Iterator<Item = String> {
    let Grant {
        privilege,
        objects,
        reach,
    } = grant;
    let existing = (reach != Reach::FutureOnly).then_some("ALL");
    existing.into_iter().chain(["FUTURE"]).map(move |which| {
        format!("GRANT {privilege} ON {which} {objects} IN {scope} TO ROLE {role}")
    })
}

fn left_to_the_user(name: &str, role: &str, channels: bool) -> String {
    let template = ident::literal(&format!(" TO ROLE {role};"));

    // A line break in a quoted name would end a comment.
    let [name, role, template] =
        [name, role, &template].map(|text| text.replace(['\n', '\r'], " "));
    let mut sql = format!(
        "-- Pipes that exist cannot be granted in bulk. Afterwards, with a warehouse selected, run this by itself, and\n\
         -- then the statements that it prints:\n\
         --   SHOW PIPES IN DATABASE {name} ->> SELECT 'GRANT MONITOR ON PIPE \"' || REPLACE(\"database_name\", '\"', '\"\"')\n\
         --     || '\".\"' || REPLACE(\"schema_name\", '\"', '\"\"') || '\".\"' || REPLACE(\"name\", '\"', '\"\"') || '\"' || {template}\n\
         --     FROM $1 WHERE \"owner\" IS NOT NULL;\n\
         -- A stream on a stage names its source only to a role with a privilege on that stage. Any such privilege lets\n\
         -- the role read the stage's files, so these are left to you. USAGE is for external stages, READ for internal ones.\n\
         --   GRANT USAGE, READ ON ALL STAGES IN DATABASE {name} TO ROLE {role};\n\
         --   GRANT USAGE, READ ON FUTURE STAGES IN DATABASE {name} TO ROLE {role};\n"
    );
    if channels {
        sql += "-- Channel status needs WRITE privileges, so they are left for you to grant:\n\
                -- INSERT on each streamed table, and OPERATE on each named streaming pipe.\n";
    }
    sql
}
