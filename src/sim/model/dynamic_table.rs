//! Dynamic tables: what they are, and what people do to them. Their refreshes are in `refresh`.

use jiff::SignedDuration;

use super::{Account, FailureId, Id, Table, TableKind};
use crate::name::{self, Name};
use crate::time::{self, MINUTE, Ms, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefreshMode {
    Incremental,
    Full,
    /// Left at AUTO, and incremental.
    Auto,
    /// Left at AUTO, and Snowflake chose full refreshes.
    AutoFellToFull,
}

impl RefreshMode {
    pub(crate) fn configured(self) -> &'static str {
        ["INCREMENTAL", "FULL", "AUTO", "AUTO"][self as usize]
    }

    pub(crate) fn actual(self) -> &'static str {
        ["INCREMENTAL", "FULL", "INCREMENTAL", "FULL"][self as usize]
    }
}

/// A dynamic table to add. Unless told otherwise it is DOWNSTREAM and incremental, and takes about 4 seconds.
#[derive(Clone, Debug)]
pub struct DynamicTable {
    name: String,
    warehouse: String,
    inputs: Vec<String>,
    target_lag: Option<Ms>,
    mode: RefreshMode,
    duration: Ms,
}

impl DynamicTable {
    pub fn new(name: &str, warehouse: &str) -> Self {
        Self {
            name: name.to_owned(),
            warehouse: warehouse.to_owned(),
            inputs: Vec::new(),
            target_lag: None,
            mode: RefreshMode::Incremental,
            duration: 4 * SECOND,
        }
    }

    /// A table, a view or a dynamic table. The name may be relative to its schema.
    pub fn reads(mut self, input: &str) -> Self {
        self.inputs.push(input.to_owned());
        self
    }

    /// A minute at the least.
    pub fn target_lag(self, lag: SignedDuration) -> Self {
        Self {
            target_lag: Some(time::millis(lag).max(MINUTE)),
            ..self
        }
    }

    pub fn mode(self, mode: RefreshMode) -> Self {
        Self { mode, ..self }
    }

    pub fn takes(self, duration: SignedDuration) -> Self {
        Self {
            duration: time::millis(duration),
            ..self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspension {
    User,
    Errors,
    UpstreamUser,
    UpstreamErrors,
    Cloned,
}

impl Suspension {
    pub fn code(self) -> &'static str {
        [
            "USER_SUSPENDED",
            "SUSPENDED_DUE_TO_ERRORS",
            "UPSTREAM_USER_SUSPENDED",
            "UPSTREAM_SUSPENDED_DUE_TO_ERRORS",
            "CLONED_AUTO_SUSPENDED",
        ][self as usize]
    }

    pub fn message(self) -> &'static str {
        match self {
            Self::User => "The DT was suspended by a user",
            Self::Cloned => "The DT was suspended because it was cloned",
            Self::Errors => "The DT was suspended due to 5 consecutive refresh errors",
            Self::UpstreamUser | Self::UpstreamErrors => {
                "The DT was suspended because an upstream DT was suspended"
            }
        }
    }

    fn is_inherited(self) -> bool {
        matches!(self, Self::UpstreamUser | Self::UpstreamErrors)
    }
}

pub struct DynamicTableState {
    /// Where its rows are.
    pub table: Id,
    pub warehouse: usize,
    /// Tables, of any kind.
    pub inputs: Vec<Id>,
    pub query: String,
    pub target_lag: Option<Ms>,
    pub mode: RefreshMode,
    pub data_time: Ms,
    pub is_clone: bool,
    pub suspension: Option<Suspension>,
    pub last_suspended: Option<Ms>,
    pub last_resumed: Option<Ms>,
    pub(super) upstream: Vec<Id>,
    pub(super) consumers: Vec<Id>,
    /// The tables of one pipeline share it, so that their data timestamps coincide.
    pub(super) phase: Ms,
    pub(super) duration: Ms,
    pub(super) fault: Option<FailureId>,
    pub(super) must_reinitialize: bool,
    pub(super) failures: u32,
    pub(super) last_failed: bool,
    pub(super) spells_upstream_failure_as_failed: bool,
    pub(super) last_requested: Ms,
    pub(super) unfinished: Option<usize>,
    pub(super) awaits_inputs: bool,
    /// The sum of its inputs' versions and their newest row, as of the last refresh and the current one.
    pub(super) refreshed_to: (u64, Option<Ms>),
    pub(super) refreshing_to: (u64, Option<Ms>),
}

impl Account {
    /// Its inputs must exist. It is refreshed at once. Replacing one cuts it off from its consumers.
    pub fn add_dynamic_table(&mut self, spec: DynamicTable) -> &mut Self {
        let name = self.place(&spec.name);
        let inputs: Vec<Id> = spec
            .inputs
            .iter()
            .map(|text| self.tables.id(&name.resolve(text)))
            .collect();
        let bases = inputs
            .iter()
            .map(|input| &self.tables[self.base_table(*input)].name);
        let upstream: Vec<Id> = bases
            .filter_map(|base| Some(self.dynamic_tables.find(base)?.id))
            .collect();
        let own_phase = self.rng.i64(0..86_400) * SECOND;
        let state = DynamicTableState {
            table: self.create_table(Table::new(&spec.name).empty(), TableKind::Dynamic),
            warehouse: self.warehouse_index(&spec.warehouse),
            query: self.query_sql(&name, &inputs),
            inputs,
            target_lag: spec.target_lag,
            mode: spec.mode,
            data_time: self.now,
            is_clone: false,
            suspension: None,
            last_suspended: None,
            last_resumed: None,
            phase: upstream
                .first()
                .map_or(own_phase, |first| self.dynamic_tables[*first].phase),
            upstream: upstream.clone(),
            consumers: Vec::new(),
            duration: spec.duration,
            fault: None,
            must_reinitialize: false,
            failures: 0,
            last_failed: false,
            spells_upstream_failure_as_failed: false,
            last_requested: self.now,
            unfinished: None,
            awaits_inputs: false,
            refreshed_to: (0, None),
            refreshing_to: (0, None),
        };
        let id = self.dynamic_tables.insert(name, self.now, state);
        for input in upstream {
            self.dynamic_tables[input].consumers.push(id);
        }
        self.initialize(id);
        self
    }

    /// As a clone, which is suspended from the start.
    pub fn add_cloned_dynamic_table(&mut self, spec: DynamicTable) -> &mut Self {
        let name = spec.name.clone();
        let table = self.add_dynamic_table(spec).dynamic_tables.named_mut(&name);
        table.is_clone = true;
        let id = table.id;
        self.suspend_with_consumers(id, Suspension::Cloned);
        self
    }

    /// As a person does. Everything downstream is suspended with it.
    pub fn suspend_dynamic_table(&mut self, table: &str) -> &mut Self {
        self.suspend_with_consumers(self.dynamic_tables.named(table).id, Suspension::User);
        self
    }

    /// Also resumes what was suspended only because of it.
    pub fn resume_dynamic_table(&mut self, table: &str) -> &mut Self {
        let mut waiting = vec![self.dynamic_tables.named(table).id];
        let mut resumed = Vec::new();
        while let Some(id) = waiting.pop() {
            let tables = &mut self.dynamic_tables;
            let is_held = tables[id]
                .upstream
                .iter()
                .any(|input| tables[*input].suspension.is_some());
            if !is_held && tables[id].suspension.take().is_some() {
                (tables[id].last_resumed, tables[id].failures) = (Some(self.now), 0);
                let follows = |id: &&Id| {
                    tables[**id]
                        .suspension
                        .is_some_and(Suspension::is_inherited)
                };
                waiting.extend(tables[id].consumers.iter().filter(follows));
                resumed.push(id);
            }
        }
        resumed.retain(|id| self.dynamic_tables[*id].target_lag.is_some());
        self.request_refreshes(resumed);
        self
    }

    /// Refreshes it now, with its inputs, unless one is under way.
    pub fn refresh_dynamic_table(&mut self, table: &str) -> &mut Self {
        self.request_refreshes(vec![self.dynamic_tables.named(table).id]);
        self
    }

    /// Every refresh fails until the table is repaired.
    pub fn fail_dynamic_table(&mut self, table: &str, message: &str) -> &mut Self {
        self.dynamic_tables.named_mut(table).fault =
            Some(self.failure_id(super::code_of(message), message));
        self
    }

    /// Its refreshes end as `CANCELLED` until it is repaired.
    pub fn cancel_refreshes(&mut self, table: &str) -> &mut Self {
        self.dynamic_tables.named_mut(table).fault = Some(self.cancellation());
        self
    }

    /// When an input fails, its own refresh has the state `FAILED`, and only the error tells why.
    pub fn spell_upstream_failure_as_failed(&mut self, table: &str) -> &mut Self {
        self.dynamic_tables
            .named_mut(table)
            .spells_upstream_failure_as_failed = true;
        self
    }

    /// It does not resume the table.
    pub fn repair_dynamic_table(&mut self, table: &str) -> &mut Self {
        self.dynamic_tables.named_mut(table).fault = None;
        self
    }

    /// For refreshes that have data to process.
    pub fn set_refresh_duration(&mut self, table: &str, duration: SignedDuration) -> &mut Self {
        self.dynamic_tables.named_mut(table).duration = time::millis(duration);
        self
    }

    pub fn set_refresh_mode(&mut self, table: &str, mode: RefreshMode) -> &mut Self {
        self.dynamic_tables.named_mut(table).mode = mode;
        self
    }

    /// Its next refresh is a REINITIALIZE, as after a change to an input.
    pub fn reinitialize(&mut self, table: &str) -> &mut Self {
        self.dynamic_tables.named_mut(table).must_reinitialize = true;
        self
    }

    pub fn dynamic_table_is_suspended(&self, table: &str) -> bool {
        self.dynamic_tables.named(table).suspension.is_some()
    }

    pub fn dynamic_table_lag(&self, table: &str) -> SignedDuration {
        SignedDuration::from_millis(self.now - self.dynamic_tables.named(table).data_time)
    }

    /// The `text` of SHOW DYNAMIC TABLES.
    pub(crate) fn create_statement(&self, name: &Name, table: &DynamicTableState) -> String {
        format!(
            "CREATE OR REPLACE DYNAMIC TABLE {} lag = '{}' refresh_mode = '{}' initialize = 'ON_CREATE' \
             warehouse = {} AS {}",
            name::quote(name.bare()),
            table
                .target_lag
                .map_or_else(|| "DOWNSTREAM".to_owned(), time::lag_text),
            table.mode.configured(),
            name::quote(&self.warehouses[table.warehouse].name),
            table.query
        )
    }

    pub(super) fn suspend_with_consumers(&mut self, id: Id, reason: Suspension) {
        let inherited = if reason == Suspension::User {
            Suspension::UpstreamUser
        } else {
            Suspension::UpstreamErrors
        };
        let mut waiting = vec![(id, reason)];
        while let Some((id, reason)) = waiting.pop() {
            let table = &mut self.dynamic_tables[id];
            if table.suspension.is_none() {
                (table.suspension, table.last_suspended) = (Some(reason), Some(self.now));
                waiting.extend(
                    table
                        .consumers
                        .iter()
                        .map(|consumer| (*consumer, inherited)),
                );
            }
        }
    }

    fn query_sql(&self, home: &Name, inputs: &[Id]) -> String {
        let mut names = inputs
            .iter()
            .map(|input| self.tables[*input].name.seen_from(home));
        let first = names
            .next()
            .unwrap_or_else(|| panic!("{home} reads nothing"));
        let joins: String = names
            .enumerate()
            .map(|(index, name)| format!("\nJOIN {name} j{index} ON j{index}.ID = s.ID"))
            .collect();
        format!("SELECT s.ID, s.REGION, s.AMOUNT, s.LOADED_AT\nFROM {first} s{joins}")
    }
}
