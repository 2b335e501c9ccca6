//! When a started task's graph runs: at its slots, or when its streams get data.

use super::run::Origin;
use super::{Account, Event, Id};
use crate::time::{HOUR, Ms, SECOND};

const TRIGGER_INTERVAL: Ms = 30 * SECOND;
/// A triggered task tests its streams this often even with no data, which keeps them from going stale.
const HEALTH_CHECK_INTERVAL: Ms = 12 * HOUR;

impl Account {
    pub(super) fn start_task(&mut self, id: Id) {
        let task = &mut self.tasks[id];
        if !task.started {
            (task.started, task.resumed, task.failures) = (true, Some(self.now), 0);
            task.resumes += 1;
            self.plan_slot(id);
            self.plan_trigger(id);
        }
    }

    pub(super) fn stop_task(&mut self, id: Id, reason: &'static str) {
        let task = &mut self.tasks[id];
        if task.started {
            (task.started, task.next_slot, task.last_suspension) =
                (false, None, Some((self.now, reason)));
        }
    }

    fn plan_slot(&mut self, id: Id) {
        let task = &mut self.tasks[id];
        task.next_slot = match &task.schedule {
            Some(schedule) => schedule.after(self.now),
            None => task
                .is_triggered()
                .then_some(self.now + HEALTH_CHECK_INTERVAL),
        };
        if let (Some(slot), life) = (task.next_slot, task.resumes) {
            self.plan(slot - self.now, Event::Slot(id, life));
        }
    }

    pub(super) fn slot_arrives(&mut self, id: Id, life: u32) {
        let task = &self.tasks[id];
        if task.started && !task.dropped && task.resumes == life {
            let origin = if task.is_triggered() {
                Origin::Trigger
            } else {
                Origin::Schedule
            };
            self.plan_slot(id);
            self.start_graph(id, origin);
        }
    }

    pub(super) fn plan_trigger(&mut self, id: Id) {
        let task = &mut self.tasks[id];
        if task.is_triggered() && !std::mem::replace(&mut task.trigger_planned, true) {
            let delay = (task.last_triggered + TRIGGER_INTERVAL - self.now).max(SECOND);
            self.plan(delay, Event::Trigger(id));
        }
    }

    pub(super) fn trigger_fires(&mut self, id: Id) {
        self.tasks[id].trigger_planned = false;
        let task = &self.tasks[id];
        if task.started
            && !task.dropped
            && task.conditions.iter().any(|stream| self.has_data(*stream))
        {
            self.tasks[id].last_triggered = self.now;
            self.start_graph(id, Origin::Trigger);
        }
    }
}
