//! The columns that SHOW gives for databases, schemas, warehouses, parameters and grants.

use super::value::Type::{Fixed, Ltz, Text};
use super::value::{Column, Value};
use crate::model::{
    Database, EXTENSION_DAYS, RETENTION_DAYS, ResourceMonitor, TASK_TIMEOUT, TaskState, Warehouse,
};
use crate::name::{self, Name};
use crate::time::SECOND;
use crate::{Account, ROLE};

const ADMINISTRATOR: &str = "SYSADMIN";

pub const DATABASES: &[Column<Name>] = &[
    ("created_on", Ltz, |account, name| {
        Value::time(database(account, name).map(|database| database.created))
    }),
    ("name", Text, |_, name| name.database().into()),
    ("is_default", Text, |_, _| "N".into()),
    ("is_current", Text, |_, _| "N".into()),
    ("origin", Text, |account, name| {
        match database(account, name) {
            Some(Database { imported: true, .. }) => format!("PROVIDER.SHARES.{name}").into(),
            _ => "".into(),
        }
    }),
    ("owner", Text, |_, _| ADMINISTRATOR.into()),
    ("comment", Text, |_, _| "".into()),
    ("options", Text, |_, _| "".into()),
    ("retention_time", Text, |_, _| "1".into()),
    ("kind", Text, |account, name| {
        match database(account, name) {
            Some(Database { imported: true, .. }) => "IMPORTED DATABASE".into(),
            _ => "STANDARD".into(),
        }
    }),
];

pub const SCHEMAS: &[Column<Name>] = &[
    ("created_on", Ltz, |account, name| {
        let schema =
            database(account, name).and_then(|database| database.schemas.get(name.schema()));
        Value::Time(schema.map_or(account.now, |schema| schema.created))
    }),
    ("name", Text, |_, name| name.schema().into()),
    ("is_default", Text, |_, _| "N".into()),
    ("is_current", Text, |_, _| "N".into()),
    ("database_name", Text, |_, name| name.database().into()),
    ("owner", Text, |_, _| ADMINISTRATOR.into()),
    ("comment", Text, |_, _| "".into()),
    ("options", Text, |_, _| "".into()),
    ("retention_time", Text, |_, _| "1".into()),
];

pub const WAREHOUSES: &[Column<Warehouse>] = &[
    ("name", Text, |_, warehouse| warehouse.name.as_str().into()),
    ("state", Text, |account, warehouse| {
        warehouse
            .resumed_at(account.now)
            .filter(|_| warehouse.auto_resume)
            .map_or("SUSPENDED", |_| "STARTED")
            .into()
    }),
    ("type", Text, |_, _| "STANDARD".into()),
    ("size", Text, |_, warehouse| warehouse.size.text().into()),
    ("running", Fixed, |_, warehouse| {
        Value::Int(warehouse.running.into())
    }),
    ("queued", Fixed, |_, warehouse| {
        Value::Int(warehouse.queued.into())
    }),
    ("auto_suspend", Fixed, |_, warehouse| {
        Value::Int(warehouse.auto_suspend / SECOND)
    }),
    ("auto_resume", Text, |_, warehouse| {
        warehouse.auto_resume.to_string().into()
    }),
    ("created_on", Ltz, |_, warehouse| {
        Value::Time(warehouse.created)
    }),
    ("resumed_on", Ltz, |account, warehouse| {
        Value::time(warehouse.resumed_at(account.now))
    }),
    ("owner", Text, |_, _| ADMINISTRATOR.into()),
    ("comment", Text, |_, _| "".into()),
    ("resource_monitor", Text, |_, warehouse| {
        warehouse
            .resource_monitor
            .as_deref()
            .unwrap_or("null")
            .into()
    }),
    ("resource_constraint", Text, |_, _| "STANDARD_GEN_1".into()),
];

pub const RESOURCE_MONITORS: &[Column<ResourceMonitor>] = &[
    ("name", Text, |_, monitor| monitor.name.as_str().into()),
    ("credit_quota", Text, |_, monitor| {
        format!("{:.2}", monitor.quota).into()
    }),
    ("used_credits", Text, |account, monitor| {
        format!("{:.2}", monitor.used(account.now)).into()
    }),
    ("level", Text, |_, _| "WAREHOUSE".into()),
    ("frequency", Text, |_, _| "NEVER".into()),
    ("start_time", Ltz, |_, monitor| Value::Time(monitor.created)),
    ("end_time", Ltz, |_, _| Value::Null),
    ("notify_at", Text, |_, _| "50%,75%".into()),
    ("suspend_at", Text, |_, _| "100%".into()),
    ("suspend_immediately_at", Text, |_, _| Value::Null),
    ("created_on", Ltz, |_, monitor| Value::Time(monitor.created)),
    ("owner", Text, |_, _| "ACCOUNTADMIN".into()),
];

pub struct Parameter {
    pub key: &'static str,
    value: i64,
    default: i64,
}

pub const PARAMETERS: &[Column<Parameter>] = &[
    ("key", Text, |_, parameter| parameter.key.into()),
    ("value", Text, |_, parameter| Value::Int(parameter.value)),
    ("default", Text, |_, parameter| {
        Value::Int(parameter.default)
    }),
    ("level", Text, |_, parameter| {
        if parameter.value == parameter.default {
            ""
        } else {
            "TASK"
        }
        .into()
    }),
    ("description", Text, |_, _| "".into()),
    ("type", Text, |_, _| "NUMBER".into()),
];

/// Of the key, the value and the default.
pub const ACCOUNT_PARAMETERS: &[Column<[String; 3]>] = &[
    ("key", Text, |_, [key, ..]| key.as_str().into()),
    ("value", Text, |_, [_, value, _]| value.as_str().into()),
    ("default", Text, |_, [.., default]| default.as_str().into()),
    ("level", Text, |_, [_, value, default]| {
        if value == default { "" } else { "ACCOUNT" }.into()
    }),
    ("description", Text, |_, _| "".into()),
    ("type", Text, |_, _| "STRING".into()),
];

/// The privilege, the kind of object, and its name.
type Grant = (&'static str, &'static str, String);

pub const GRANTS: &[Column<Grant>] = &[
    ("created_on", Ltz, |account, _| {
        Value::time(account.warehouses.first().map(|first| first.created))
    }),
    ("privilege", Text, |_, grant| grant.0.into()),
    ("granted_on", Text, |_, grant| grant.1.into()),
    ("name", Text, |_, grant| grant.2.as_str().into()),
    ("granted_to", Text, |_, _| "ROLE".into()),
    ("grantee_name", Text, |_, _| ROLE.into()),
    ("grant_option", Text, |_, _| "false".into()),
    ("granted_by", Text, |_, _| "SECURITYADMIN".into()),
];

/// Of the privilege, the kind of object, the name and the role.
pub const FUTURE_GRANTS: &[Column<[String; 4]>] = &[
    ("created_on", Ltz, |account, _| Value::Time(account.now)),
    ("privilege", Text, |_, grant| grant[0].as_str().into()),
    ("grant_on", Text, |_, grant| grant[1].as_str().into()),
    ("name", Text, |_, grant| grant[2].as_str().into()),
    ("grant_to", Text, |_, _| "ROLE".into()),
    ("grantee_name", Text, |_, grant| grant[3].as_str().into()),
    ("grant_option", Text, |_, _| "false".into()),
];

pub fn of_task(task: &TaskState) -> [Parameter; 3] {
    [
        (
            "SUSPEND_TASK_AFTER_NUM_FAILURES",
            task.failure_limit.into(),
            10,
        ),
        ("TASK_AUTO_RETRY_ATTEMPTS", task.retries.into(), 0),
        ("USER_TASK_TIMEOUT_MS", task.timeout, TASK_TIMEOUT),
    ]
    .map(|(key, value, default)| Parameter {
        key,
        value,
        default,
    })
}

pub fn of_table(extension_days: i64) -> [Parameter; 2] {
    [
        (
            "DATA_RETENTION_TIME_IN_DAYS",
            RETENTION_DAYS,
            RETENTION_DAYS,
        ),
        (
            "MAX_DATA_EXTENSION_TIME_IN_DAYS",
            extension_days,
            EXTENSION_DAYS,
        ),
    ]
    .map(|(key, value, default)| Parameter {
        key,
        value,
        default,
    })
}

/// What the role needs to see all that it sees.
pub fn grants(account: &Account) -> Vec<Grant> {
    use crate::Kind::{DynamicTable, Pipe, Stream, Table, Task};
    let mut grants = vec![("MONITOR EXECUTION", "ACCOUNT", "DEMO".to_owned())];
    grants.extend(
        account
            .warehouses
            .iter()
            .map(|warehouse| ("USAGE", "WAREHOUSE", name::quote(&warehouse.name).into())),
    );
    for (database, contents) in &account.databases {
        let schemas = contents
            .schemas
            .keys()
            .map(|schema| ("SCHEMA", Name::of(&[database, schema])));
        let scopes = std::iter::once(("DATABASE", Name::of(&[database]))).chain(schemas);
        let usable = scopes.filter(|(_, scope)| account.shows_scope(scope));
        grants.extend(usable.map(|(noun, scope)| ("USAGE", noun, scope.to_string())));
    }
    for (privilege, noun, kind) in [
        ("SELECT", "STREAM", Stream),
        ("MONITOR", "TASK", Task),
        ("MONITOR", "DYNAMIC_TABLE", DynamicTable),
        ("MONITOR", "PIPE", Pipe),
        ("SELECT", "TABLE", Table),
    ] {
        let shown = account
            .names(kind)
            .into_iter()
            .filter(|name| account.shows(kind, &Name::scope(name)));
        grants.extend(shown.map(|name| (privilege, noun, name)));
    }
    grants
}

fn database<'a>(account: &'a Account, name: &Name) -> Option<&'a Database> {
    account.databases.get(name.database())
}
