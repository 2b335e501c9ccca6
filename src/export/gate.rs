//! The answer of `/api/v1/gate`, which tells an orchestrator whether the data at an object can be relied on now.

use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::data::{self, DataState, DataStatus, DataStatuses};
use frostwatch_core::model::ObjectId;
use frostwatch_core::signals::Context;
use jiff::Timestamp;
use serde::Serialize;

use super::data_status::in_words;
use super::incidents::IncidentEntry;
use super::view::View;

#[derive(Serialize)]
pub struct Answer<'a> {
    /// The worst of its objects', unless a name is wrong.
    state: DataState,
    objects: Vec<ObjectAnswer<'a>>,
}

#[derive(Serialize)]
struct ObjectAnswer<'a> {
    name: String,
    state: DataState,
    /// `false` once Frostwatch has seen the whole account, and nothing of this name in it.
    may_exist: bool,
    reason: String,
    as_of: Option<Timestamp>,
    next_at: Option<Timestamp>,
    incidents: Vec<IncidentEntry<'a>>,
}

/// A name that several accounts have must be open in each of them.
pub fn answer<'a>(names: &[ObjectName], max_age: Option<Span>, views: &[&'a View]) -> Answer<'a> {
    let contexts = Vec::from_iter(views.iter().map(|view| (*view, view.context())));
    let object = |name: &ObjectName| {
        let answers = contexts
            .iter()
            .map(|(view, context)| in_account(name, max_age, view, context));
        let worst = answers.max_by_key(|answer| (answer.may_exist, answer.state));
        worst.unwrap_or_else(|| unknown(name, "No account has been read yet".to_owned()))
    };
    let objects: Vec<_> = names.iter().map(object).collect();
    let worst = objects.iter().map(|object| object.state).max();
    Answer {
        state: worst
            .filter(|_| objects.iter().all(|object| object.may_exist))
            .unwrap_or(DataState::Unknown),
        objects,
    }
}

fn unknown<'a>(name: &ObjectName, reason: String) -> ObjectAnswer<'a> {
    ObjectAnswer {
        name: name.to_string(),
        state: DataState::Unknown,
        may_exist: true,
        reason,
        as_of: None,
        next_at: None,
        incidents: Vec::new(),
    }
}

fn in_account<'a>(
    name: &ObjectName,
    max_age: Option<Span>,
    view: &'a View,
    context: &Context<'_>,
) -> ObjectAnswer<'a> {
    let answers = data::ids_named(context, name).into_iter().map(|id| {
        let answer = of_object(&id, max_age, view, context);
        // A task and a table can share a name. Then both count, and the table has the last word.
        ((answer.state, id.kind.is_read_by_sql()), answer)
    });
    if let Some((_, worst)) = answers.max_by_key(|(rank, _)| *rank) {
        return worst;
    }
    let blindness = DataStatuses::doubt_about_all(context, &view.faults);
    let blindness = blindness.map(|doubt| doubt.why.shown(view.disclosure));
    match blindness.or(view.doubt_about_present().map(str::to_owned)) {
        Some(why) => unknown(name, why),
        None => ObjectAnswer {
            may_exist: false,
            ..unknown(name, "Frostwatch knows nothing of this name".to_owned())
        },
    }
}

fn of_object<'a>(
    id: &ObjectId,
    max_age: Option<Span>,
    view: &'a View,
    context: &Context<'_>,
) -> ObjectAnswer<'a> {
    let (status, now) = (view.data_status(context, id), view.snowflake_now());
    let state = max_age.map_or(status.state(), |max_age| status.state_for(max_age, now));
    let entry = |incident| IncidentEntry::of(&view.account.label, incident, view.disclosure);
    ObjectAnswer {
        state,
        as_of: status.as_of.map(Time::timestamp),
        next_at: view.next_data_at(context, id, &status).map(Time::timestamp),
        incidents: view
            .incidents_holding(&status)
            .into_iter()
            .map(entry)
            .collect(),
        ..unknown(&id.name, reason(view, &status, state, max_age))
    }
}

fn reason(view: &View, status: &DataStatus, state: DataState, max_age: Option<Span>) -> String {
    if let Some(fault) = view.holders_of(status).first() {
        return format!("Its data is held up: {}", in_words(fault));
    }
    match (state, max_age, &status.doubt) {
        (DataState::Closed, Some(max_age), _) => format!("Its newest data is more than {max_age} old"),
        (DataState::Open, ..) => "It is known to get its data, and nothing upstream is stopped or late".to_owned(),
        (.., Some(doubt)) => doubt.why.shown(view.disclosure),
        (_, Some(_), None) => "No load of it has been seen yet".to_owned(),
        (_, None, None) => "Nothing shows that it gets its data. Give it a freshness check, or ask with a maximum age".to_owned(),
    }
}
