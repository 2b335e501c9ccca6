//! The answer of `/api/v1/gate`.

use frostwatch_core::base::ObjectName;
use frostwatch_core::incidents::gate::{Verdict, judge};
use frostwatch_core::keywords;
use serde::Serialize;

use super::incidents::IncidentEntry;
use super::view::View;

keywords! {
    /// Of several objects, the last of these that any has counts, unless a name is wrong.
    pub enum GateState {
        Open = "open",
        Unknown = "unknown",
        Closed = "closed",
    }
}

#[derive(Serialize)]
pub struct Answer<'a> {
    state: GateState,
    objects: Vec<ObjectAnswer<'a>>,
}

#[derive(Serialize)]
struct ObjectAnswer<'a> {
    name: String,
    state: GateState,
    /// `false` once Frostwatch has seen the whole account, and nothing of this name in it.
    may_exist: bool,
    reason: String,
    incidents: Vec<IncidentEntry<'a>>,
}

/// A name that several accounts have must be open in each of them.
pub fn answer<'a>(names: &[ObjectName], views: &[&'a View]) -> Answer<'a> {
    let object = |name: &ObjectName| {
        let answers = views.iter().map(|view| in_account(name, view));
        let worst = answers.max_by_key(|answer| (answer.may_exist, answer.state));
        worst.unwrap_or_else(|| plain(name, GateState::Unknown, "No account has been read yet"))
    };
    let objects: Vec<_> = names.iter().map(object).collect();
    let worst = objects.iter().map(|object| object.state).max();
    Answer {
        state: worst
            .filter(|_| objects.iter().all(|object| object.may_exist))
            .unwrap_or(GateState::Unknown),
        objects,
    }
}

fn plain<'a>(name: &ObjectName, state: GateState, reason: &str) -> ObjectAnswer<'a> {
    ObjectAnswer {
        name: name.to_string(),
        state,
        may_exist: true,
        reason: reason.to_owned(),
        incidents: Vec::new(),
    }
}

fn in_account<'a>(name: &ObjectName, view: &'a View) -> ObjectAnswer<'a> {
    let unknown = |reason: &str| plain(name, GateState::Unknown, reason);
    match judge(name, &view.context(), &view.faults, &view.incidents.open) {
        Verdict::Closed(incidents) => ObjectAnswer {
            incidents: incidents
                .into_iter()
                .map(|incident| IncidentEntry::of(&view.account.label, incident, view.disclosure))
                .collect(),
            ..plain(
                name,
                GateState::Closed,
                "Data is stopped or late there or upstream",
            )
        },
        Verdict::Unseen(reason) => unknown(&reason),
        _ if !view.activity.is_settled => {
            unknown("Frostwatch has just started, and has not seen everything yet")
        }
        _ if view.is_overdue() => unknown("Snowflake has not answered the last polls"),
        Verdict::NoSuchObject => ObjectAnswer {
            may_exist: false,
            ..unknown("Frostwatch knows nothing of this name")
        },
        Verdict::Open => plain(name, GateState::Open, "Nothing stops its data"),
    }
}
