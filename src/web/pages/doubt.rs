//! Why the lack of a finding may not mean that an object is healthy.

use frostwatch_core::base::{ObjectName, Time};
use frostwatch_core::kinds::pipe::copy_history;
use frostwatch_core::kinds::pipe::model::{Loads, Pipe};
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::kinds::table::model::reading_of;
use frostwatch_core::kinds::task::history;
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::model::{Collector, FreshnessCheck, Kind, Object, ObjectId, Status};

use super::known::header;
use crate::export::View;

/// A sentence without its end. `None` if all that the object is judged by is current.
pub fn about(view: &View, id: &ObjectId) -> Option<String> {
    let checks = view.checks().iter();
    let mut checks = checks.filter(|check| check.table == id.name && id.kind.is_read_by_sql());
    about_listing(view, id)
        .or_else(|| checks.find_map(|check| about_check(view, check)))
        .or_else(|| match id.kind {
            Task::KIND => about_history(view, history::READER.collector, "Its runs"),
            Pipe::KIND => about_pipe(view, &id.name),
            _ => None,
        })
}

/// `2 h ago, at 2026-03-02 10:07 UTC`
pub fn ago(view: &View, time: Time) -> String {
    format!("{} ago, at {time}", view.age_of(time))
}

pub fn about_listing(view: &View, id: &ObjectId) -> Option<String> {
    let header = header(view, id)?;
    let is_current = match id.kind {
        Kind::TABLE => view.snapshot.part::<Tables>().listed.is_current(&id.name),
        _ => view.snapshot.is_current(id),
    };
    let why = match (view.is_out_of_touch(), is_current) {
        (true, _) => "Snowflake does not answer",
        (false, false) => "The last poll did not read this object",
        (false, true) => return None,
    };
    Some(format!(
        "{why}. What is known of it is from {}",
        ago(view, header.seen_at)
    ))
}

pub fn about_check(view: &View, check: &FreshnessCheck) -> Option<String> {
    let Some(reading) = reading_of(&view.snapshot, check) else {
        return Some("Its freshness has not been read".to_owned());
    };
    let every = match check.column {
        Some(_) => view.account.poll.freshness,
        None => view.account.poll.tables,
    };
    (view.is_out_of_touch() || view.age_of(reading.read_at) > view.shelf_life(every))
        .then(|| format!("Its freshness was last read {}", ago(view, reading.read_at)))
}

fn about_pipe(view: &View, name: &ObjectName) -> Option<String> {
    let pipe = view
        .snapshot
        .get::<Pipe>(name)
        .filter(|pipe| !pipe.is_streaming)?;
    let denied = &view.snapshot.part::<Loads>().denied;
    if pipe.status_denied
        || pipe
            .target
            .as_ref()
            .is_some_and(|table| denied.contains_key(table))
    {
        return Some("The role may not read its status or its loads".to_owned());
    }
    about_history(view, copy_history::READER.collector, "Its failed files")
}

fn about_history(view: &View, collector: Collector, what: &str) -> Option<String> {
    let last_success = view
        .health
        .get(collector)
        .and_then(|health| health.last_success);
    match (view.status_of(collector), last_success) {
        (Status::Ok, _) => None,
        (Status::Off, _) => Some(format!("{what} cannot be seen without a warehouse")),
        (_, Some(time)) => Some(format!("{what} were last read {} ago", view.now() - time)),
        (_, None) => Some(format!("{what} have not been read")),
    }
}
