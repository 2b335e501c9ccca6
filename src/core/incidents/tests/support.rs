//! Faults to give a world, and incidents as short lines.

use std::sync::Arc;

use serde_json::json;

use crate::base::{Span, Time};
use crate::faults::{Faults, Pace};
use crate::incidents::{Incident, Incidents, assess};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::{Run, RunState};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::Failure;
use crate::testing::*;

pub const QUOTA: &str =
    "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.";
pub const DIVISION: &str = "Division by zero";
pub const NO_EXECUTE: &str =
    "Cannot execute task, EXECUTE TASK privilege must be granted to owner role";

/// A task of the role `ETL` on the warehouse `W`. It takes the place of one of that name.
pub fn healthy<'a>(world: &'a mut World, bare: &str, body: &str) -> &'a mut Task {
    world.tasks.retain(|task| task.header.name != name(bare));
    world.runs.summaries.remove(&name(bare));
    let task = world.task(bare, None, body);
    Arc::make_mut(&mut task.code).body = body.to_owned();
    (task.header.owner, task.warehouse) = (Some("ETL".into()), Some("W".into()));
    task
}

/// It has just had a good run.
pub fn works<'a>(world: &'a mut World, bare: &str, body: &str) -> &'a mut Task {
    healthy(world, bare, body);
    world.run(bare, 'S', NOW + world.elapsed, span("1s"), span("9s"));
    world.tasks.last_mut().unwrap()
}

/// Three failures make it critical.
pub fn failing<'a>(
    world: &'a mut World,
    bare: &str,
    body: &str,
    error: &str,
    times: &[&str],
) -> &'a mut Task {
    healthy(world, bare, body);
    for time in times {
        add_failure(world, bare, ago(time), error);
    }
    world.tasks.last_mut().unwrap()
}

pub fn fails<'a>(world: &'a mut World, bare: &str, error: &str) -> &'a mut Task {
    failing(world, bare, "SELECT 1", error, &["15m", "10m", "5m"])
}

/// Three runs have just failed.
pub fn fails_now<'a>(world: &'a mut World, bare: &str, error: &str) -> &'a mut Task {
    healthy(world, bare, "SELECT 1");
    for seconds in 3..6 {
        add_failure(
            world,
            bare,
            NOW + world.elapsed + Span::seconds(seconds),
            error,
        );
    }
    world.tasks.last_mut().unwrap()
}

pub fn add_failure(world: &mut World, bare: &str, at: Time, error: &str) {
    let failure = Failure {
        at,
        error: error.to_owned(),
        ..Failure::default()
    };
    Arc::make_mut(world.runs.summaries.entry(name(bare)).or_default()).add(
        Run::new(at, RunState::Failed, Some(at), Some(at)),
        Some(Box::new(failure)),
    );
}

pub fn suspend(task: &mut Task, at: Time, reason: &str) {
    task.schedule = Some(Arc::new("5 MINUTE".to_owned().into()));
    (task.suspended, task.last_suspended_on, task.reason_code) =
        (Some(true), Some(at), Some(reason.into()));
}

/// The monitor `M` of the warehouse `W`, with a quota of 100.
pub fn show_monitor(world: &mut World, used: &str) {
    world.show::<Warehouse>([json!({"name": "W", "state": "SUSPENDED", "resource_monitor": "M"})]);
    let mut monitor =
        json!({"name": "M", "level": "WAREHOUSE", "credit_quota": "100", "suspend_at": "100%"});
    monitor["used_credits"] = used.into();
    world.show::<ResourceMonitor>([monitor]);
}

/// What the daemon remembers from one poll to the next.
#[derive(Default)]
pub struct Memory {
    pub faults: Faults,
    pub incidents: Incidents,
}

impl std::ops::Deref for Memory {
    type Target = Incidents;

    fn deref(&self) -> &Incidents {
        &self.incidents
    }
}

impl Memory {
    pub fn restart(&mut self) {
        let stored = serde_json::to_string(&(&self.faults, &self.incidents)).unwrap();
        (self.faults, self.incidents) = serde_json::from_str(&stored).unwrap();
    }
}

pub fn poll(memory: &mut Memory, world: &World) {
    let now = NOW + world.elapsed;
    world.with_context(|context| {
        memory.faults.observe(context, Pace::AtOnce, now);
        assess(
            &mut memory.faults,
            &mut memory.incidents,
            context,
            Pace::AtOnce,
            now,
        );
    });
}

/// Lets time pass for SHOW and for history, and polls as the daemon does.
pub fn later(memory: &mut Memory, world: &mut World, wait: &str) {
    let before = world.rest.clone();
    world.elapsed = world.elapsed + span(wait);
    let now = NOW + world.elapsed;
    world.runs.cursor.as_mut().unwrap().read_to = now;
    world.readings.values_mut().for_each(|it| it.read_at = now);
    world.learn(&before);
    poll(memory, world);
    memory.faults.teach(&mut world.rest);
}

pub fn incidents_of(world: &World) -> Memory {
    let mut memory = Memory::default();
    poll(&mut memory, world);
    memory
}

pub fn fix_of(incident: &Incident) -> String {
    incident.wording.fix.to_string()
}

/// `kind NAME: MEMBER MEMBER` for each open incident, sorted.
pub fn groups(incidents: &Incidents) -> Vec<String> {
    let line = |incident: &Incident| {
        let members: Vec<&str> = incident
            .current_members()
            .map(|(id, _)| id.object.name.name())
            .collect();
        format!(
            "{} {}: {}",
            incident.cause.kind.as_str(),
            incident.cause.name.name(),
            members.join(" ")
        )
    };
    let mut lines: Vec<String> = incidents.open.iter().map(line).collect();
    lines.sort();
    lines
}

/// `NAME severity`, and the values of the user's labels, for each alert that fires.
pub fn alerts(incidents: &Incidents) -> Vec<String> {
    let alerts = incidents.open.iter().flat_map(|incident| &incident.alerts);
    let words = alerts.map(|alert| {
        [alert.name.name(), alert.severity.as_str()]
            .into_iter()
            .chain(alert.labels.values().map(String::as_str))
            .collect::<Vec<_>>()
    });
    words.map(|words| words.join(" ")).collect()
}

pub fn team(world: &mut World, bare: &str, team: &str) {
    world
        .rule(bare)
        .labels
        .insert("team".to_owned(), team.to_owned());
}
