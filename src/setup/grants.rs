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
-- type do not apply there. SHOW FUTURE GRANTS IN SCHEMA lists those types. Repeat the grants below with IN SCHEMA for
-- them alone: for any other type, that would switch off the database's future grants to every other role.
-- A stream on a share needs IMPORTED PRIVILEGES on the imported database, which also lets the role read it.
";
/// A wake-up bills 60 s at the least, so suspending any sooner than this saves nothing. A warehouse of the second
/// generation costs more an hour, and Frostwatch's statements gain nothing from that or from query acceleration.
pub const CHEAPEST_WAREHOUSE: &str =
    "WAREHOUSE_SIZE = XSMALL GENERATION = '1' AUTO_SUSPEND = 30 ENABLE_QUERY_ACCELERATION = FALSE";

/// The role as it is written in SQL.
pub fn role(account: &Account) -> String {
    quote_if_needed(account.connection.role.as_deref().unwrap_or(DEFAULT_ROLE)).into_owned()
}

pub fn user(account: &Account) -> String {
    let login = &account.connection.user;
    quote_if_needed(&ident::single(login).unwrap_or_else(|| login.to_uppercase())).into_owned()
}

pub fn script(account: &Account) -> String {
    let role = role(account);
    let mut sections = vec![identity(account, &role)];
    sections.extend(
        account
            .warehouse
            .as_deref()
            .map(|name| warehouse(name, account.daily_credit_budget, &role)),
    );
    if !account.ride_along.is_empty() {
        let grants = account.ride_along.iter().map(|name| {
            format!(
                "GRANT USAGE ON WAREHOUSE {} TO ROLE {role};\n",
                quote_if_needed(name)
            )
        });
        sections.push(format!(
            "-- Frostwatch only uses these while they run other queries.\n{}",
            grants.collect::<String>()
        ));
    }
    sections.push(String::from(
        "-- For each warehouse that pipelines use and each resource monitor, to see a spent quota at once.\n\
         -- MONITOR on a warehouse also shows the role the queries that run there.\n\
         -- GRANT MONITOR ON WAREHOUSE <warehouse> TO ROLE <role>;\n\
         -- GRANT MONITOR ON RESOURCE MONITOR <monitor> TO ROLE <role>;\n"
    ));
    sections.push(ABOUT_DATABASES.to_owned());
    if account.databases.is_empty() {
        let choice = "-- The configuration names no `databases`. Run this part once for each one that you want watched.\n\
                      SET watched_database = 'MY_DATABASE';\n";
        sections.push(format!(
            "{choice}{}",
            database("IDENTIFIER($watched_database)", &role, account.channels)
        ));
    }
    sections.extend(
        account
            .databases
            .iter()
            .map(|name| database(&quote_if_needed(name), &role, account.channels)),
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
    let scans = account.checks.iter().filter(|check| check.column.is_some());
    let tables: BTreeSet<&ObjectName> = scans.map(|check| &check.table).collect();
    if !tables.is_empty() {
        let mut lines: Vec<String> = tables
            .into_iter()
            .flat_map(|table| readable("TABLE", table, &role))
            .collect();
        let mut seen = BTreeSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        sections.push(format!(
            "-- Freshness checks read these. Where it is one, write VIEW, DYNAMIC TABLE or ICEBERG TABLE for TABLE.\n{}\n",
            lines.join("\n")
        ));
    }
    let databases: Vec<String> = match account.databases.as_slice() {
        [] => vec!["IDENTIFIER($watched_database)".to_owned()],
        names => names
            .iter()
            .map(|name| quote_if_needed(name).into_owned())
            .collect(),
    };
    if account.access_history {
        sections.push(format!(
            "-- For `access_history`. It needs Enterprise Edition, and also shows this role everyone's SQL text.\n\
             GRANT DATABASE ROLE SNOWFLAKE.GOVERNANCE_VIEWER TO ROLE {role};\n"
        ));
    }
    sections.extend(optional_features(&databases, &role));
    sections.join("\n")
}

/// What it takes to select from a table.
pub fn readable(kind: &str, table: &ObjectName, role: &str) -> [String; 3] {
    let [database, schema] = [table.database(), table.schema()].map(quote_if_needed);
    [
        format!("GRANT USAGE ON DATABASE {database} TO ROLE {role};"),
        format!("GRANT USAGE ON SCHEMA {database}.{schema} TO ROLE {role};"),
        format!("GRANT SELECT ON {kind} {table} TO ROLE {role};"),
    ]
}

fn identity(account: &Account, role: &str) -> String {
    let user = user(account);
    let login = match account.connection.credential {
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

/// Each once, although two kinds can need the same.
fn of_all_kinds() -> impl Iterator<Item = Grant> {
    let mut seen = BTreeSet::new();
    let grants = KINDS.iter().flat_map(|watched| watched.grants()).copied();
    grants.filter(move |grant| seen.insert((grant.privilege, grant.objects)))
}

fn statements(grants: impl Iterator<Item = Grant>, database: &str, role: &str) -> String {
    let mut sql = String::new();
    for Grant {
        privilege,
        objects,
        reach,
    } in grants
    {
        for which in if reach == Reach::FutureOnly {
            &["FUTURE"][..]
        } else {
            &["ALL", "FUTURE"]
        } {
            sql += &format!(
                "GRANT {privilege} ON {which} {objects} IN DATABASE {database} TO ROLE {role};\n"
            );
        }
    }
    sql
}

/// These go last, as a statement that is refused can end a script.
fn optional_features(databases: &[String], role: &str) -> Option<String> {
    let optional = |grant: &Grant| grant.reach == Reach::WhereAvailable;
    let of_database = |grant| {
        databases
            .iter()
            .map(move |database| statements(std::iter::once(grant), database, role))
    };
    let sql: String = of_all_kinds()
        .filter(optional)
        .flat_map(of_database)
        .collect();
    let about =
        "-- Not every account has these features. Leave out the statements that yours refuses.";
    (!sql.is_empty()).then(|| format!("{about}\n{sql}"))
}

fn database(name: &str, role: &str, channels: bool) -> String {
    let mut sql = format!("GRANT USAGE ON DATABASE {name} TO ROLE {role};\n");
    let on_schemas = [Grant::new("USAGE", "SCHEMAS")];
    sql += &statements(
        on_schemas
            .into_iter()
            .chain(of_all_kinds().filter(|grant| grant.reach != Reach::WhereAvailable)),
        name,
        role,
    );
    let template = ident::literal(&format!(" TO ROLE {role};"));

    // A line break in a quoted name would end a comment.
    let [name, role, template] =
        [name, role, &template].map(|text| text.replace(['\n', '\r'], " "));
    sql += &format!(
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
