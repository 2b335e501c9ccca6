//! Refreshes. A table with a target asks for one each period, and pulls everything upstream along.

use super::dynamic_table::Suspension;
use super::{Account, Event, FailureId, Id};
use crate::time::{Ms, SECOND};

const SHORTEST_PERIOD: Ms = 48 * SECOND;
const FAILURES_TO_SUSPEND: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefreshState {
    Scheduled,
    Executing,
    Succeeded,
    Failed,
    UpstreamFailed,
    Skipped,
    Cancelled,
}

impl RefreshState {
    pub fn text(self) -> &'static str {
        [
            "SCHEDULED",
            "EXECUTING",
            "SUCCEEDED",
            "FAILED",
            "UPSTREAM_FAILED",
            "SKIPPED",
            "CANCELLED",
        ][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    NoData,
    Incremental,
    Full,
    Reinitialize,
}

impl Action {
    pub fn text(self) -> &'static str {
        ["NO_DATA", "INCREMENTAL", "FULL", "REINITIALIZE"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Refresh {
    pub table: Id,
    pub data_time: Ms,
    pub started: Option<Ms>,
    /// Of no meaning until it has ended.
    pub completed: Ms,
    pub failure: Option<FailureId>,
    pub state: RefreshState,
    pub action: Option<Action>,
    pub on_creation: bool,
}

impl Refresh {
    pub fn has_ended(&self) -> bool {
        self.state > RefreshState::Executing
    }

    /// A failure is decided before the refresh starts, and shows when it ends.
    pub fn error(&self) -> Option<FailureId> {
        self.failure.filter(|_| self.has_ended())
    }

    pub fn reinitializes(&self) -> bool {
        self.action == Some(Action::Reinitialize)
    }

    /// NO_DATA is found out without one.
    pub fn uses_warehouse(&self) -> bool {
        self.action.is_some_and(|action| action != Action::NoData)
    }
}

impl Account {
    pub(super) fn initialize(&mut self, id: Id) {
        let number = self.new_refresh(id);
        self.dynamic_tables[id].refreshing_to = self.read_inputs(id);
        let action = self.usual_action(id);
        let refresh = &mut self.refreshes[number];
        (refresh.started, refresh.action, refresh.on_creation) =
            (Some(self.now), Some(action), true);
        self.commit_refresh(number);
        self.plan_refresh(id);
    }

    /// Periods are 48 seconds times a power of two, so that those of one pipeline divide each other.
    fn plan_refresh(&mut self, id: Id) {
        let table = &self.dynamic_tables[id];
        let Some(target) = table.target_lag else {
            return;
        };
        let period = SHORTEST_PERIOD << (target * 4 / 5 / SHORTEST_PERIOD).max(1).ilog2();
        self.plan(
            period - (self.now - table.phase).rem_euclid(period),
            Event::RefreshDue(id),
        );
    }

    pub(super) fn refresh_is_due(&mut self, id: Id) {
        if !self.dynamic_tables[id].dropped {
            self.plan_refresh(id);
            self.request_refreshes(vec![id]);
        }
    }

    pub(super) fn request_refreshes(&mut self, mut wanted: Vec<Id>) {
        while let Some(id) = wanted.pop() {
            let table = &self.dynamic_tables[id];
            let is_off = table.dropped || table.suspension.is_some();
            if is_off || table.last_requested == self.now {
                continue;
            }
            let number = self.new_refresh(id);
            let table = &mut self.dynamic_tables[id];
            table.last_requested = self.now;
            if table.unfinished.is_some() {
                self.record_refresh(number, RefreshState::Skipped);
            } else {
                (table.unfinished, table.awaits_inputs) = (Some(number), true);
                wanted.extend(&table.upstream);
                self.plan(0, Event::InputsRefreshed(id));
            }
        }
    }

    pub(super) fn queue_refresh_if_ready(&mut self, id: Id) {
        let table = &self.dynamic_tables[id];
        let Some(number) = table.unfinished.filter(|_| table.awaits_inputs) else {
            return;
        };
        let data_time = self.refreshes[number].data_time;
        let behind = || {
            let inputs = table
                .upstream
                .iter()
                .map(|input| &self.dynamic_tables[*input]);
            inputs.filter(|input| input.data_time < data_time && !input.dropped)
        };
        if behind().any(|input| {
            input
                .unfinished
                .is_some_and(|other| self.refreshes[other].data_time <= data_time)
        }) {
            return;
        }
        if let Some(input) = behind().find(|input| input.last_failed) {
            let message = format!("Some inputs failed to refresh: [{}].", input.name);
            self.refreshes[number].failure = Some(self.failure_id("002753", &message));
            let state = match self.dynamic_tables[id].spells_upstream_failure_as_failed {
                true => RefreshState::Failed,
                false => RefreshState::UpstreamFailed,
            };
            return self.close_refresh(number, state);
        }
        if behind().next().is_some() {
            return self.close_refresh(number, RefreshState::Skipped);
        }
        let warehouse = table.warehouse;
        let inputs = self.read_inputs(id);
        let failure = self.refresh_failure(id);
        let usual = self.usual_action(id);
        let table = &mut self.dynamic_tables[id];
        (table.awaits_inputs, table.refreshing_to) = (false, inputs);
        let refresh = &mut self.refreshes[number];
        refresh.failure = failure;
        refresh.action = Some(match failure {
            _ if table.must_reinitialize => Action::Reinitialize,
            None if inputs == table.refreshed_to => Action::NoData,
            _ => usual,
        });
        let warehouse = refresh.uses_warehouse().then_some(warehouse);
        let wait = self.enqueue(warehouse);
        self.plan(wait, Event::RefreshStarts(number));
    }

    pub(super) fn refresh_starts(&mut self, number: usize) {
        let refresh = &mut self.refreshes[number];
        (refresh.state, refresh.started) = (RefreshState::Executing, Some(self.now));
        let table = &self.dynamic_tables[refresh.table];
        let mut length = SECOND / 2;
        if refresh.uses_warehouse() {
            let warehouse = &mut self.warehouses[table.warehouse];
            warehouse.queued -= 1;
            warehouse.start_query(self.now);
            if refresh.failure.is_none() {
                length = table.duration;
            }
        }
        let length = self.about(length);
        self.plan(length, Event::RefreshEnds(number));
    }

    pub(super) fn refresh_ends(&mut self, number: usize) {
        let refresh = self.refreshes[number];
        if refresh.uses_warehouse() {
            self.warehouses[self.dynamic_tables[refresh.table].warehouse].end_query(self.now);
        }
        if self.is_cancellation(refresh.failure) {
            self.close_refresh(number, RefreshState::Cancelled)
        } else if refresh.failure.is_some() {
            self.fail_refresh(number)
        } else {
            self.commit_refresh(number)
        }
    }

    fn commit_refresh(&mut self, number: usize) {
        let refresh = self.refreshes[number];
        let table = &mut self.dynamic_tables[refresh.table];
        (table.data_time, table.failures, table.refreshed_to) =
            (refresh.data_time, 0, table.refreshing_to);
        table.must_reinitialize &= !refresh.reinitializes();
        let (rows, (_, newest)) = (table.table, table.refreshed_to);
        if refresh.uses_warehouse() {
            self.write(rows, newest);
        }
        self.close_refresh(number, RefreshState::Succeeded);
    }

    fn fail_refresh(&mut self, number: usize) {
        let id = self.refreshes[number].table;
        self.dynamic_tables[id].failures += 1;
        self.report_failure();
        if self.dynamic_tables[id].failures >= FAILURES_TO_SUSPEND {
            self.suspend_with_consumers(id, Suspension::Errors);
        }
        self.close_refresh(number, RefreshState::Failed);
    }

    fn close_refresh(&mut self, number: usize, state: RefreshState) {
        self.record_refresh(number, state);
        let table = &mut self.dynamic_tables[self.refreshes[number].table];
        (table.unfinished, table.awaits_inputs) = (None, false);
        table.last_failed = matches!(state, RefreshState::Failed | RefreshState::UpstreamFailed);
        for consumer in table.consumers.clone() {
            self.plan(0, Event::InputsRefreshed(consumer));
        }
    }

    fn record_refresh(&mut self, number: usize, state: RefreshState) {
        let refresh = &mut self.refreshes[number];
        (refresh.state, refresh.completed) = (state, self.now);
        self.truth
            .refreshes
            .push_back((self.now, refresh.table, (state, refresh.action)));
    }

    fn new_refresh(&mut self, table: Id) -> usize {
        self.refreshes.push(Refresh {
            table,
            data_time: self.now,
            started: None,
            completed: 0,
            failure: None,
            state: RefreshState::Scheduled,
            action: None,
            on_creation: false,
        })
    }

    fn read_inputs(&self, id: Id) -> (u64, Option<Ms>) {
        let inputs = self.dynamic_tables[id]
            .inputs
            .iter()
            .map(|input| &self.tables[self.base_table(*input)]);
        inputs.fold((0, None), |(versions, newest), input| {
            (versions + input.version, newest.max(input.newest_row))
        })
    }

    fn refresh_failure(&mut self, id: Id) -> Option<FailureId> {
        if let Some((code, message)) = self.warehouse_error(self.dynamic_tables[id].warehouse) {
            return Some(self.failure_id(code, &message));
        }
        let table = &self.dynamic_tables[id];
        let Some(gone) = table
            .inputs
            .iter()
            .find(|input| self.tables[**input].dropped)
        else {
            return table.fault;
        };
        let name = &self.tables[*gone].name;
        let message =
            format!("SQL compilation error:\nObject '{name}' does not exist or not authorized.");
        Some(self.failure_id("002037", &message))
    }

    fn usual_action(&self, id: Id) -> Action {
        if self.dynamic_tables[id].mode.actual() == "FULL" {
            Action::Full
        } else {
            Action::Incremental
        }
    }
}
