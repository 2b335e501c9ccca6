//! The columns that SHOW gives for each kind of object in a schema.

use serde_json::json;

use super::task_history::task_id;
use super::value::Type::{Array, Fixed, Ltz, Text};
use super::value::{Column, Value};
use crate::model::{
    ChannelState, DEFAULT_OWNER, DynamicTableState, Entry, Id, PipeState, Procedure,
    RETENTION_DAYS, StreamState, TableKind, TableState, TaskState,
};
use crate::name::Name;
use crate::time;
use crate::{Account, Kind, RefreshMode};

const FULL_REFRESH_REASON: &str =
    "This dynamic table contains a complex query. Refresh mode has been set to FULL.";
const ROW_BYTES: i64 = 64;

pub const STREAMS: &[Column<Entry<StreamState>>] = &[
    ("created_on", Ltz, |_, stream| Value::Time(stream.created)),
    ("name", Text, |_, stream| stream.name.bare().into()),
    ("database_name", Text, |_, stream| {
        stream.name.database().into()
    }),
    ("schema_name", Text, |_, stream| stream.name.schema().into()),
    ("owner", Text, |_, stream| stream.owner.as_str().into()),
    ("comment", Text, |_, _| "".into()),
    ("table_name", Text, |account, stream| {
        source_name(account, stream.source)
    }),
    ("source_type", Text, |account, stream| {
        match account.tables[stream.source].kind {
            TableKind::Plain => "Table".into(),
            TableKind::Dynamic => "Dynamic Table".into(),
            TableKind::View(_) => "View".into(),
        }
    }),
    ("base_tables", Text, |account, stream| {
        source_name(account, account.base_table(stream.source))
    }),
    ("type", Text, |_, _| "DELTA".into()),
    ("stale", Text, |account, stream| {
        Value::Bool(account.is_stale(stream))
    }),
    ("mode", Text, |_, stream| {
        if stream.append_only {
            "APPEND_ONLY"
        } else {
            "DEFAULT"
        }
        .into()
    }),
    ("stale_after", Ltz, |account, stream| {
        Value::time(account.stale_after(stream))
    }),
    ("invalid_reason", Text, |_, stream| {
        stream.invalid_reason.as_deref().unwrap_or("N/A").into()
    }),
    ("owner_role_type", Text, |_, _| "ROLE".into()),
];

pub const TASKS: &[Column<Entry<TaskState>>] = &[
    ("created_on", Ltz, |_, task| Value::Time(task.created)),
    ("name", Text, |_, task| task.name.bare().into()),
    ("id", Text, |_, task| task_id(task.id).into()),
    ("database_name", Text, |_, task| task.name.database().into()),
    ("schema_name", Text, |_, task| task.name.schema().into()),
    ("owner", Text, |_, task| task.owner.as_str().into()),
    ("comment", Text, |_, _| "".into()),
    ("warehouse", Text, |account, task| {
        task.warehouse
            .map(|index| account.warehouses[index].name.as_str())
            .into()
    }),
    ("schedule", Text, |_, task| {
        task.schedule_text.as_deref().into()
    }),
    ("predecessors", Array, |account, task| {
        Value::json(&predecessors(account, task))
    }),
    ("state", Text, |_, task| {
        if task.started { "started" } else { "suspended" }.into()
    }),
    ("definition", Text, |_, task| {
        task.definition.as_str().into()
    }),
    ("condition", Text, |_, task| {
        task.condition.as_deref().into()
    }),
    ("allow_overlapping_execution", Text, |_, task| {
        if task.root.is_some() { "null" } else { "false" }.into()
    }),
    ("error_integration", Text, |_, _| "null".into()),
    ("last_committed_on", Ltz, |_, task| {
        Value::time(task.resumed)
    }),
    ("last_suspended_on", Ltz, |_, task| {
        Value::time(task.last_suspension.map(|(time, _)| time))
    }),
    ("owner_role_type", Text, |_, _| "ROLE".into()),
    ("config", Text, |_, _| Value::Null),
    ("task_relations", Text, |account, task| {
        relations(account, task)
    }),
    ("last_suspended_reason", Text, |_, task| {
        task.last_suspension.map(|(_, reason)| reason).into()
    }),
    ("success_integration", Text, |_, _| "null".into()),
    ("scheduling_mode", Text, |_, _| Value::Null),
    ("target_completion_interval", Text, |_, _| Value::Null),
    ("execute_as_user", Text, |_, _| Value::Null),
    ("overlap_policy", Text, |_, task| {
        task.root.is_none().then_some("NO_OVERLAP").into()
    }),
    ("created_by_user", Text, |_, _| "DEPLOYER".into()),
];

pub const DYNAMIC_TABLES: &[Column<Entry<DynamicTableState>>] = &[
    ("created_on", Ltz, |_, table| Value::Time(table.created)),
    ("name", Text, |_, table| table.name.bare().into()),
    ("database_name", Text, |_, table| {
        table.name.database().into()
    }),
    ("schema_name", Text, |_, table| table.name.schema().into()),
    ("cluster_by", Text, |_, _| "".into()),
    ("rows", Fixed, |account, table| {
        Value::Int(account.tables[table.table].rows)
    }),
    ("bytes", Fixed, |account, table| {
        Value::Int(account.tables[table.table].rows * ROW_BYTES)
    }),
    ("owner", Text, |_, _| DEFAULT_OWNER.into()),
    ("target_lag", Text, |_, table| {
        table
            .target_lag
            .map_or("DOWNSTREAM".into(), |lag| time::lag_text(lag).into())
    }),
    ("refresh_mode", Text, |_, table| table.mode.actual().into()),
    ("refresh_mode_reason", Text, |_, table| {
        (table.mode == RefreshMode::AutoFellToFull)
            .then_some(FULL_REFRESH_REASON)
            .into()
    }),
    ("warehouse", Text, |account, table| {
        account.warehouses[table.warehouse].name.as_str().into()
    }),
    ("comment", Text, |_, _| "".into()),
    ("text", Text, |account, table| {
        account.create_statement(&table.name, table).into()
    }),
    ("automatic_clustering", Text, |_, _| "OFF".into()),
    ("scheduling_state", Text, |_, table| {
        if table.suspension.is_some() {
            "SUSPENDED"
        } else {
            "ACTIVE"
        }
        .into()
    }),
    ("last_suspended_on", Ltz, |_, table| {
        Value::time(table.last_suspended)
    }),
    ("is_clone", Text, |_, table| {
        if table.is_clone { "true" } else { "false" }.into()
    }),
    ("is_replica", Text, |_, _| "false".into()),
    ("is_iceberg", Text, |_, _| "false".into()),
    ("data_timestamp", Ltz, |_, table| {
        Value::Time(table.data_time)
    }),
    ("owner_role_type", Text, |_, _| "ROLE".into()),
    ("execute_as_user", Text, |_, _| Value::Null),
    ("immutable_where", Text, |_, _| Value::Null),
    ("scheduler", Text, |_, _| "ENABLE".into()),
    ("initialization_warehouse", Text, |_, _| Value::Null),
    ("configured_refresh_mode", Text, |_, table| {
        table.mode.configured().into()
    }),
];

pub const PIPES: &[Column<Entry<PipeState>>] = &[
    ("created_on", Ltz, |_, pipe| Value::Time(pipe.created)),
    ("name", Text, |_, pipe| pipe.name.bare().into()),
    ("database_name", Text, |_, pipe| pipe.name.database().into()),
    ("schema_name", Text, |_, pipe| pipe.name.schema().into()),
    ("definition", Text, |_, pipe| {
        pipe.definition.as_str().into()
    }),
    ("owner", Text, |_, pipe| pipe.owner.into()),
    ("notification_channel", Text, |_, pipe| {
        pipe.interval
            .map(|_| "arn:aws:sqs:eu-west-1:000000000000:pipes")
            .into()
    }),
    ("comment", Text, |_, _| "".into()),
    ("integration", Text, |_, _| Value::Null),
    ("pattern", Text, |_, _| Value::Null),
    ("error_integration", Text, |_, _| Value::Null),
    ("owner_role_type", Text, |_, pipe| {
        pipe.owner.map(|_| "ROLE").into()
    }),
    ("invalid_reason", Text, |_, _| Value::Null),
    ("kind", Text, |_, pipe| {
        if pipe.interval.is_some() {
            "STAGE"
        } else {
            "STREAMING"
        }
        .into()
    }),
];

pub const CHANNELS: &[Column<Entry<ChannelState>>] = &[
    ("created_on", Ltz, |_, channel| Value::Time(channel.created)),
    ("name", Text, |_, channel| channel.name.bare().into()),
    ("database_name", Text, |_, channel| {
        channel.name.database().into()
    }),
    ("schema_name", Text, |_, channel| {
        channel.name.schema().into()
    }),
    ("table_name", Text, |account, channel| {
        account.tables[channel.table].name.bare().into()
    }),
    ("client_sequencer", Fixed, |_, _| Value::Int(1)),
    ("row_sequencer", Fixed, |_, channel| {
        Value::Int(channel.inserted)
    }),
    ("offset_token", Text, |_, channel| {
        Value::Int(channel.inserted + channel.rejected)
    }),
    ("parent_name", Text, |account, channel| {
        account.pipes[channel.pipe].name.bare().into()
    }),
    ("parent_domain", Text, |_, _| "PIPE".into()),
];

pub const PROCEDURES: &[Column<Entry<Procedure>>] = &[
    ("created_on", Ltz, |_, procedure| {
        Value::Time(procedure.created)
    }),
    ("name", Text, |_, procedure| procedure.name.bare().into()),
    ("schema_name", Text, |_, procedure| {
        procedure.name.schema().into()
    }),
    ("is_builtin", Text, |_, _| "N".into()),
    ("min_num_arguments", Fixed, |_, _| Value::Int(1)),
    ("max_num_arguments", Fixed, |_, _| Value::Int(1)),
    ("arguments", Text, |_, procedure| {
        format!("{}(VARCHAR) RETURN VARCHAR", procedure.name.bare()).into()
    }),
    ("description", Text, |_, _| "user-defined procedure".into()),
    ("catalog_name", Text, |_, procedure| {
        procedure.name.database().into()
    }),
    ("is_table_function", Text, |_, _| "N".into()),
    ("is_secure", Text, |_, _| "N".into()),
];

pub const TABLES: &[Column<Entry<TableState>>] = &[
    ("created_on", Ltz, |_, table| Value::Time(table.created)),
    ("name", Text, |_, table| table.name.bare().into()),
    ("database_name", Text, |_, table| {
        table.name.database().into()
    }),
    ("schema_name", Text, |_, table| table.name.schema().into()),
    ("kind", Text, |_, _| "TABLE".into()),
    ("comment", Text, |_, _| "".into()),
    ("rows", Fixed, |_, table| Value::Int(table.rows)),
    ("bytes", Fixed, |_, table| {
        Value::Int(table.bytes.unwrap_or(table.rows * ROW_BYTES))
    }),
    ("cluster_by", Text, |_, table| {
        if table.is_clustered {
            "LINEAR(LOADED_AT)"
        } else {
            ""
        }
        .into()
    }),
    ("automatic_clustering", Text, |_, table| {
        if table.is_clustered { "ON" } else { "OFF" }.into()
    }),
    ("owner", Text, |_, _| DEFAULT_OWNER.into()),
    ("retention_time", Text, |_, _| Value::Int(RETENTION_DAYS)),
    ("is_event", Text, |account, table| {
        let is_event = account.telemetry.table == Some(table.id);
        if is_event { "Y" } else { "N" }.into()
    }),
    ("is_dynamic", Text, |_, table| {
        if table.kind == TableKind::Dynamic {
            "Y"
        } else {
            "N"
        }
        .into()
    }),
];

/// A row is a table and the name of one of its columns.
pub const COLUMNS: &[Column<(Name, String)>] = &[
    ("table_name", Text, |_, (table, _)| table.bare().into()),
    ("schema_name", Text, |_, (table, _)| table.schema().into()),
    ("column_name", Text, |_, (_, name)| name.as_str().into()),
    ("database_name", Text, |_, (table, _)| {
        table.database().into()
    }),
];

pub const VIEWS: &[Column<Entry<TableState>>] = &[
    ("created_on", Ltz, |_, view| Value::Time(view.created)),
    ("name", Text, |_, view| view.name.bare().into()),
    ("database_name", Text, |_, view| view.name.database().into()),
    ("schema_name", Text, |_, view| view.name.schema().into()),
    ("owner", Text, |_, _| DEFAULT_OWNER.into()),
    ("comment", Text, |_, _| "".into()),
    ("text", Text, |account, view| {
        let base = account.tables[account.base_table(view.id)]
            .name
            .seen_from(&view.name);
        format!(
            "CREATE VIEW {} AS {}",
            view.name.seen_from(&view.name),
            view.query
                .clone()
                .unwrap_or(format!("SELECT * FROM {base}"))
        )
        .into()
    }),
    ("is_secure", Text, |_, _| "false".into()),
    ("is_materialized", Text, |_, _| "false".into()),
];

fn source_name(account: &Account, table: Id) -> Value<'static> {
    let table = &account.tables[table];
    if table.dropped || !account.shows(Kind::Table, &table.name) {
        "No privilege or table dropped".into()
    } else {
        table.name.to_string().into()
    }
}

fn predecessors(account: &Account, task: &TaskState) -> serde_json::Value {
    let tasks = task.predecessors.iter().map(|id| &account.tasks[*id]);
    tasks
        .filter(|task| !task.dropped)
        .map(|task| task.name.to_string())
        .collect()
}

fn relations(account: &Account, task: &TaskState) -> Value<'static> {
    let mut relations = json!({"Predecessors": predecessors(account, task)});
    let finalized = task.root.filter(|_| task.predecessors.is_empty());
    for (key, other) in [
        ("FinalizerTask", task.finalizer),
        ("FinalizedRootTask", finalized),
    ] {
        if let Some(other) = other
            .map(|id| &account.tasks[id])
            .filter(|other| !other.dropped)
        {
            relations[key] = other.name.to_string().into();
        }
    }
    if let Some(graph) = &task.graph_object {
        relations["TaskGraph"] = graph.as_str().into();
    }
    relations.to_string().into()
}
