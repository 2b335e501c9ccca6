//! The account: its objects, and the queue of events that moves them.

mod access;
pub(crate) mod alert;
mod alteration;
mod catalog;
mod channel;
pub(crate) mod described;
mod dml;
mod dynamic_table;
mod event_table;
mod external_table;
mod history;
pub(crate) mod iceberg_table;
pub(crate) mod materialized_view;
mod pipe;
mod refresh;
mod resource_monitor;
mod run;
mod schedule;
mod stream;
mod table;
mod tags;
mod task;
pub(crate) mod task_graph;
mod task_spec;
mod task_sql;
mod task_start;
mod truth;
mod warehouse;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use jiff::{SignedDuration, Timestamp};

pub(crate) use access::Database;
pub use access::Kind;
pub(crate) use alteration::Alteration;
pub(crate) use catalog::{Catalog, Entry, Id};
pub use channel::Channel;
pub(crate) use channel::ChannelState;
pub(crate) use dml::DmlHour;
pub(crate) use dynamic_table::DynamicTableState;
pub use dynamic_table::{DynamicTable, RefreshMode};
pub(crate) use event_table::Telemetry;
use history::History;
pub use pipe::Pipe;
pub(crate) use pipe::{Load, PipeState};
pub(crate) use refresh::{Refresh, RefreshState};
pub(crate) use resource_monitor::ResourceMonitor;
pub(crate) use run::{Run, RunState};
pub use stream::Stream;
pub(crate) use stream::StreamState;
pub use table::{ColumnType, Table};
pub(crate) use table::{EXTENSION_DAYS, RETENTION_DAYS, TableKind, TableState};
pub(crate) use task::{Procedure, TASK_TIMEOUT, TaskState};
pub use task_spec::Task;
use truth::Truth;
pub use truth::{Offence, TaskRun, Traffic};
pub use warehouse::Size;
pub(crate) use warehouse::Warehouse;

use crate::name::Name;
use crate::time::{self, DAY, Ms};
use crate::{Faults, MONITOR_WAREHOUSE};

/// How far back the history functions reach.
pub(crate) const HISTORY_WINDOW: Ms = 7 * DAY;
const CANCELLED: &str = "000604";
pub(crate) const DEFAULT_OWNER: &str = "PIPELINES";

type Script = Box<dyn FnOnce(&mut Account) + Send>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Script,
    Feed(Id),
    /// Carries the task's count of resumes, so that the slots of an earlier life are ignored.
    Slot(Id, u32),
    Trigger(Id),
    RunStarts(usize),
    RunEnds(usize),
    RefreshDue(Id),
    InputsRefreshed(Id),
    RefreshStarts(usize),
    RefreshEnds(usize),
    FileArrives(Id),
    PipeLoads(Id),
    ChannelFlushes(Id),
    FailureIsLogged(Id),
}

/// An error that a run, a refresh or a load ended with.
#[derive(PartialEq)]
pub(crate) struct Failure {
    pub code: String,
    pub message: String,
}

/// An index into the account's failures, which keeps history rows small.
pub(crate) type FailureId = u32;

pub struct Account {
    pub(crate) now: Ms,
    pub(crate) databases: BTreeMap<String, Database>,
    pub(crate) warehouses: Vec<Warehouse>,
    pub(crate) resource_monitors: Vec<ResourceMonitor>,
    pub(crate) tables: Catalog<TableState>,
    pub(crate) streams: Catalog<StreamState>,
    pub(crate) tasks: Catalog<TaskState>,
    pub(crate) procedures: Catalog<Procedure>,
    pub(crate) dynamic_tables: Catalog<DynamicTableState>,
    pub(crate) pipes: Catalog<PipeState>,
    pub(crate) channels: Catalog<ChannelState>,
    /// By the words after SHOW.
    pub(crate) described: BTreeMap<&'static str, Catalog<described::Cells>>,
    pub(crate) runs: History<Run>,
    pub(crate) refreshes: History<Refresh>,
    pub(crate) default_warehouse: Option<String>,
    pub(crate) partition_rows: usize,
    pub(crate) truth: Truth,
    pub(crate) telemetry: Telemetry,
    pub(crate) reads_account_usage: bool,
    /// By table and hour. `None` while the role may not read them.
    dml: Option<BTreeMap<(Id, Ms), [i64; 2]>>,
    pub(crate) alterations: Vec<Alteration>,
    /// For each tag, its value on each thing that has it.
    pub(crate) tags: BTreeMap<Name, BTreeMap<Name, String>>,
    failures: Vec<Failure>,
    revoked: Vec<(Option<Kind>, Name)>,
    pub(crate) are_tables_unlisted: bool,
    faults: Faults,
    kept_history: Option<Ms>,
    graph_runs: u32,
    rng: fastrand::Rng,
    events: BinaryHeap<Reverse<(Ms, u64, Event)>>,
    events_planned: u64,
    scripts: BTreeMap<u64, Script>,
    statement_hooks: Vec<(String, Script)>,
}

impl Account {
    /// An account that holds nothing but the monitor's warehouse.
    pub fn new(seed: u64, start: Timestamp) -> Self {
        let mut account = Self {
            now: start.as_millisecond(),
            databases: BTreeMap::new(),
            warehouses: Vec::new(),
            resource_monitors: Vec::new(),
            tables: Catalog::new("table"),
            streams: Catalog::new("stream"),
            tasks: Catalog::new("task"),
            procedures: Catalog::new("procedure"),
            dynamic_tables: Catalog::new("dynamic table"),
            pipes: Catalog::new("pipe"),
            channels: Catalog::new("channel"),
            described: BTreeMap::new(),
            runs: History::new(),
            refreshes: History::new(),
            default_warehouse: Some(MONITOR_WAREHOUSE.to_owned()),
            partition_rows: 4096,
            truth: Truth::default(),
            telemetry: Telemetry::default(),
            reads_account_usage: false,
            dml: None,
            alterations: Vec::new(),
            tags: BTreeMap::new(),
            failures: Vec::new(),
            revoked: Vec::new(),
            are_tables_unlisted: false,
            faults: Faults::new(seed),
            kept_history: None,
            graph_runs: 0,
            rng: fastrand::Rng::with_seed(seed),
            events: BinaryHeap::new(),
            events_planned: 0,
            scripts: BTreeMap::new(),
            statement_hooks: Vec::new(),
        };
        account
            .import_database("SNOWFLAKE")
            .add_warehouse(MONITOR_WAREHOUSE, Size::XSmall, 30);
        account
    }

    pub fn now(&self) -> Timestamp {
        time::timestamp(self.now)
    }

    /// Runs the model up to `time`. Once the account is being served, move the simulator's clock instead.
    pub fn advance_to(&mut self, time: Timestamp) -> &mut Self {
        self.advance(time.as_millisecond());
        self
    }

    pub fn advance_by(&mut self, length: SignedDuration) -> &mut Self {
        self.advance(self.now + time::millis(length));
        self
    }

    /// Runs `script` when the clock reaches `time`.
    pub fn at(
        &mut self,
        time: Timestamp,
        script: impl FnOnce(&mut Account) + Send + 'static,
    ) -> &mut Self {
        self.scripts.insert(self.events_planned, Box::new(script));
        self.plan(time.as_millisecond() - self.now, Event::Script);
        self
    }

    /// Runs `script` once, just before the next statement whose text contains `text`.
    pub fn before_statement(
        &mut self,
        text: &str,
        script: impl FnOnce(&mut Account) + Send + 'static,
    ) -> &mut Self {
        self.statement_hooks
            .push((text.to_owned(), Box::new(script)));
        self
    }

    pub fn faults(&mut self) -> &mut Faults {
        &mut self.faults
    }

    /// How many rows go into one partition of an answer.
    pub fn set_partition_rows(&mut self, rows: usize) -> &mut Self {
        self.partition_rows = rows.max(1);
        self
    }

    /// Forgets runs, refreshes and loads after `length`, in the truth too, to bound the memory of a huge account.
    pub fn keep_history(&mut self, length: SignedDuration) -> &mut Self {
        self.kept_history = Some(time::millis(length));
        self
    }

    pub(crate) fn advance(&mut self, until: Ms) {
        while let Some(&Reverse((time, number, event))) =
            self.events.peek().filter(|next| next.0.0 <= until)
        {
            self.events.pop();
            self.now = time;
            self.happen(number, event);
            if number % 4096 == 0 {
                self.forget_old_history();
            }
        }
        self.now = self.now.max(until);
        self.forget_old_history();
    }

    pub(crate) fn run_statement_hooks(&mut self, statement: &str) {
        let due: Vec<_> = self
            .statement_hooks
            .extract_if(.., |(text, _)| statement.contains(text.as_str()))
            .collect();
        for (_, script) in due {
            script(self);
        }
    }

    pub(crate) fn failure(&self, id: Option<FailureId>) -> Option<&Failure> {
        self.failures.get(id? as usize)
    }

    fn happen(&mut self, number: u64, event: Event) {
        match event {
            Event::Script => {
                if let Some(script) = self.scripts.remove(&number) {
                    script(self);
                }
            }
            Event::Feed(table) => self.feed_delivers(table),
            Event::Slot(task, life) => self.slot_arrives(task, life),
            Event::Trigger(task) => self.trigger_fires(task),
            Event::RunStarts(run) => self.run_starts(run),
            Event::RunEnds(run) => self.run_ends(run),
            Event::RefreshDue(table) => self.refresh_is_due(table),
            Event::InputsRefreshed(table) => self.queue_refresh_if_ready(table),
            Event::RefreshStarts(refresh) => self.refresh_starts(refresh),
            Event::RefreshEnds(refresh) => self.refresh_ends(refresh),
            Event::FileArrives(pipe) => self.file_arrives(pipe),
            Event::PipeLoads(pipe) => self.pipe_loads(pipe),
            Event::ChannelFlushes(channel) => self.channel_flushes(channel),
            Event::FailureIsLogged(table) => self.event_lands(table),
        }
    }

    fn plan(&mut self, delay: Ms, event: Event) {
        self.events.push(Reverse((
            self.now + delay.max(0),
            self.events_planned,
            event,
        )));
        self.events_planned += 1;
    }

    /// Within a tenth of `length`, either way.
    fn about(&mut self, length: Ms) -> Ms {
        length + self.rng.i64(-length / 10..=length / 10)
    }

    fn cancellation(&mut self) -> FailureId {
        self.failure_id(CANCELLED, "SQL execution canceled")
    }

    fn is_cancellation(&self, failure: Option<FailureId>) -> bool {
        self.failure(failure)
            .is_some_and(|failure| failure.code == CANCELLED)
    }

    fn failure_id(&mut self, code: &str, message: &str) -> FailureId {
        let known = self
            .failures
            .iter()
            .rposition(|failure| failure.code == code && failure.message == message);
        known.unwrap_or_else(|| {
            self.failures.push(Failure {
                code: code.to_owned(),
                message: message.to_owned(),
            });
            self.failures.len() - 1
        }) as FailureId
    }

    fn history_horizon(&self) -> Ms {
        self.now - self.kept_history.unwrap_or(HISTORY_WINDOW)
    }

    fn forget_old_history(&mut self) {
        let horizon = self.history_horizon();
        self.runs
            .forget_while(|run| run.scheduled < horizon && run.has_ended());
        self.refreshes
            .forget_while(|refresh| refresh.data_time < horizon && refresh.has_ended());
        if self.kept_history.is_some() {
            self.truth.forget_before(horizon);
        }
    }
}

/// The code that Snowflake gives with this message. Any other message is taken for one about a value.
fn code_of(message: &str) -> &'static str {
    let codes = [
        ("Cannot execute task", "091089"),
        ("invalid identifier", "000904"),
        ("does not exist", "002003"),
        ("Insufficient privileges", "003001"),
        ("Unknown function", "002140"),
    ];
    let known = codes.iter().find(|(words, _)| message.contains(words));
    known.map_or("100038", |(_, code)| code)
}
