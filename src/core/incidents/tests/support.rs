//! Faults to give a world, and incidents as short lines.

use std::sync::Arc;

use serde_json::json;

use crate::base::Time;
use crate::diagnosis::attributed_now;
use crate::incidents::{Incident, Incidents};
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

/// Three failures make it critical.
pub fn failing<'a>(
    world: &'a mut World,
    bare: &str,
    body: &str,
    error: &str,
    times: &[&str],
) -> &'a mut Task {
    healthy(world, bare, body);
    let runs = Arc::make_mut(world.runs.summaries.entry(name(bare)).or_default());
    for at in times.iter().map(|time| ago(time)) {
        let failure = Failure {
            at,
            error: error.to_owned(),
            ..Failure::default()
        };
        runs.add(
            Run::new(at, RunState::Failed, Some(at), Some(at)),
            Some(Box::new(failure)),
        );
    }
    world.tasks.last_mut().unwrap()
}

pub fn fails<'a>(world: &'a mut World, bare: &str, error: &str) -> &'a mut Task {
    failing(world, bare, "SELECT 1", error, &["15m", "10m", "5m"])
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

pub fn poll(incidents: &mut Incidents, world: &World) {
    world.with_context(|context| {
        incidents.update(
            &attributed_now(context),
            std::iter::empty(),
            context,
            NOW + world.elapsed,
        )
    });
}

pub fn incidents_of(world: &World) -> Incidents {
    let mut incidents = Incidents::default();
    poll(&mut incidents, world);
    incidents
}

/// `kind NAME: MEMBER MEMBER` for each open incident, sorted.
pub fn groups(incidents: &Incidents) -> Vec<String> {
    let line = |incident: &Incident| {
        let members: Vec<&str> = incident
            .current_members()
            .map(|(id, _)| id.0.name.name())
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
