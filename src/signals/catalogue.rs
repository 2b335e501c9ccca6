//! Every signal, declared once. Alert rules, the reference and the order of findings all follow from this list.

use crate::model::{Kind, spelled};

pub struct Entry {
    pub kind: Kind,
    /// What is wrong, to follow the object's name.
    pub summary: &'static str,
    /// The first thing to do. `{object}` stands for the object's quoted name.
    pub remedy: &'static str,
}

macro_rules! catalogue {
    ($($variant:ident = $name:literal, $kind:ident, $summary:literal, $remedy:literal;)*) => {
        spelled! {
            /// When several hold for one object, the first of them names its finding.
            pub enum Signal { $($variant = $name,)* }
        }

        impl Signal {
            pub fn entry(self) -> Entry {
                match self { $(Self::$variant => Entry { kind: Kind::$kind, summary: $summary, remedy: $remedy },)* }
            }
        }
    };
}

catalogue! {
    StreamStale = "stream_stale", Stream, "is stale, and its unconsumed changes may be lost",
        "Run its consumer, as it may still be readable. If not, recreate it and backfill its target.";
    StreamInvalid = "stream_invalid", Stream, "cannot be read",
        "Restore the stream's source, or recreate the stream and backfill its target.";
    StreamNearStale = "stream_near_stale", Stream, "will go stale and lose its changes unless it is consumed",
        "Mend and run its consumer, or raise MAX_DATA_EXTENSION_TIME_IN_DAYS on its source to gain time.";
    TaskSuspended = "task_suspended", Task, "is suspended",
        "Mend what stopped it, then: ALTER TASK {object} RESUME;";
    TaskFailing = "task_failing", Task, "is failing",
        "Mend the error of its last run, then run its graph again with EXECUTE TASK.";
    TaskStuck = "task_stuck", Task, "has been running for much longer than usual",
        "Look at the running query, and cancel it with SYSTEM$CANCEL_QUERY if it will not end.";
    TaskOverdue = "task_overdue", Task, "is started, but its runs do not happen",
        "ALTER TASK {object} SUSPEND; ALTER TASK {object} RESUME;";
    TaskMissedRuns = "task_missed_runs", Task, "runs past its next slot, and so misses runs",
        "Make the run faster, or its schedule slower.";
    TaskQueueDrift = "task_queue_drift", Task, "waits too long before it starts",
        "Give its warehouse more clusters, or move the task to a quieter one.";
    DynamicTableSuspended = "dynamic_table_suspended", DynamicTable, "is suspended",
        "Mend what stopped it, then: ALTER DYNAMIC TABLE {object} RESUME;";
    DynamicTableFailing = "dynamic_table_failing", DynamicTable, "fails to refresh",
        "Mend the error of its last refresh, then: ALTER DYNAMIC TABLE {object} REFRESH;";
    DynamicTableLag = "dynamic_table_lag", DynamicTable, "is behind its target lag",
        "Look at its warehouse's queue and its refresh times. To catch up: ALTER DYNAMIC TABLE {object} REFRESH;";
    DynamicTableReinitialized = "dynamic_table_reinitialized", DynamicTable, "was rebuilt from scratch",
        "Find what replaced or changed its input, and change inputs in place from now on.";
    DynamicTableSlowRefresh = "dynamic_table_slow_refresh", DynamicTable, "takes nearly its whole target lag to refresh",
        "Give it a larger warehouse or a longer target lag, or simplify its query.";
    DynamicTableFullRefresh = "dynamic_table_full_refresh", DynamicTable, "fell back to full refreshes",
        "Rewrite what prevents incremental refresh, or recreate it with REFRESH_MODE = FULL.";
    PipeStopped = "pipe_stopped", Pipe, "is not loading",
        "Mend what SYSTEM$PIPE_STATUS names, which can take a new pipe. If it is only paused: ALTER PIPE {object} SET PIPE_EXECUTION_PAUSED = FALSE;";
    PipeLoadErrors = "pipe_load_errors", Pipe, "fails to load files",
        "Read the errors in COPY_HISTORY, mend the files or the format, and load them with COPY INTO.";
    PipeBacklog = "pipe_backlog", Pipe, "has files that wait too long",
        "Watch pendingFileCount in SYSTEM$PIPE_STATUS, and send fewer, larger files.";
    ChannelUnhealthy = "channel_unhealthy", Channel, "does not take rows",
        "Make its writer reopen the channel and resume from the last committed offset.";
    ChannelRejectingRows = "channel_rejecting_rows", Channel, "rejects rows",
        "Mend the writer's rows or the table's columns, and send the rejected rows again.";
    ChannelSlow = "channel_slow", Channel, "is slow to commit rows",
        "Look at the writer's volume and the pipe's transformations.";
    FreshnessUnknown = "freshness_unknown", Table, "cannot be checked for freshness",
        "Check the table, the column and the role's SELECT grant.";
    DataStale = "data_stale", Table, "has no recent rows",
        "Nothing that Frostwatch watches upstream explains it: look at the system that produces the data.";
    ObjectMissing = "object_missing", Account, "lacks an object that is expected to run",
        "Restore the object or the grant on it, or remove its entry from Frostwatch's configuration.";
    CollectorFailing = "collector_failing", Account, "cannot be read, so its findings are frozen",
        "Run `frostwatch doctor`.";
    VisibilityLost = "visibility_lost", Account, "is not wholly visible to Frostwatch",
        "Run `frostwatch grants` and apply it, unless the objects were dropped on purpose.";
    BudgetExhausted = "budget_exhausted", Account, "has its history read too seldom, to stay within the credit budget",
        "Use a first-generation X-Small warehouse with AUTO_SUSPEND = 30, or raise daily_credit_budget.";
}

impl Signal {
    /// `SnowflakeStreamNearStale`
    pub fn alert_name(self) -> String {
        let words = self
            .as_str()
            .split('_')
            .map(|word| word[..1].to_uppercase() + &word[1..]);
        format!("Snowflake{}", words.collect::<String>())
    }

    /// It follows a measure that wavers, so it must last to appear and stay away to clear.
    pub fn is_held(self) -> bool {
        matches!(
            self,
            Self::DynamicTableLag | Self::TaskQueueDrift | Self::PipeBacklog
        )
    }

    /// An object in this state is judged by it alone.
    pub fn is_suspension(self) -> bool {
        matches!(self, Self::TaskSuspended | Self::DynamicTableSuspended)
    }

    /// It keeps new data from what lies downstream.
    pub fn stops_data(self) -> bool {
        use Signal::*;
        self.stops_refreshes()
            || matches!(
                self,
                StreamStale | StreamInvalid | TaskSuspended | TaskFailing | TaskStuck | TaskOverdue
            )
            || matches!(
                self,
                PipeStopped | PipeLoadErrors | PipeBacklog | ChannelUnhealthy | DataStale
            )
    }

    /// It keeps dynamic tables downstream from refreshing.
    pub fn stops_refreshes(self) -> bool {
        matches!(
            self,
            Self::DynamicTableSuspended | Self::DynamicTableFailing | Self::DynamicTableLag
        )
    }
}
