//! What `try` tells a person who has never seen Frostwatch.

use std::cmp::Reverse;

use frostwatch_core::base::ident::quote_if_needed;
use frostwatch_core::base::{Span, counted, some_of};
use frostwatch_core::incidents::Incident;
use frostwatch_core::kinds::warehouse::model::Warehouse;
use frostwatch_core::kinds::{dynamic_table, task};
use frostwatch_core::model::{Object, Severity, Status};

use crate::cli::check;
use crate::cli::terminal::{indented, plain};
use crate::daemon::FirstLook;
use crate::export::View;
use crate::export::status::Document;
use crate::setup::doctor::Step;

/// The pages have all of them.
const MAX_PAST_INCIDENTS: usize = 20;
const MAX_NAMED: usize = 4;

pub fn cost(look: &FirstLook, statements: u64) -> String {
    let sent = counted(statements, "statement");
    match (look.cost(), &look.view.account.warehouse) {
        (Some((warehouse, ..)), _) if !has_read_history(&look.view) => format!(
            "Sent {sent}. History could not be read on the warehouse {}.",
            warehouse.name()
        ),
        (Some((warehouse, work, credits)), _) => format!(
            "Sent {sent}, and used the warehouse {} for {:.1} s. That costs about {credits:.3} credits with its idle \
             time, or less if it was running anyway.",
            warehouse.name(),
            work.as_seconds()
        ),
        (None, Some(name)) => format!(
            "Sent {sent}. The role does not see a warehouse {}, so there is no estimate of the cost.",
            quote_if_needed(name)
        ),
        (None, None) => format!("Sent {sent}, and woke no warehouse."),
    }
}

fn has_read_history(view: &View) -> bool {
    let mut collectors = view.health.iter();
    collectors.any(|(it, _)| it.needs_warehouse() && view.health.is(it, Status::Ok))
}

/// `account` is spelled as the person gave it.
pub fn text(look: &FirstLook, role: &str, access: &[Step], account: &str) -> String {
    let role = quote_if_needed(role);
    let sections = [
        ("What is wrong now".to_owned(), wrong_now(&look.view)),
        (
            "What would have paged in the last week".to_owned(),
            last_week(look),
        ),
        (format!("What the role {role} cannot see"), unseen(access)),
        ("Next".to_owned(), next_steps(&look.view, account)),
    ];
    let section = |(title, body): (String, String)| {
        let body = Some(body.trim_end()).filter(|it| !it.is_empty());
        format!(
            "\n== {} ==\n\n{}\n",
            plain(&title),
            body.unwrap_or("Nothing was found.")
        )
    };
    sections.into_iter().map(section).collect()
}

/// An account can have hundreds of abandoned objects, which would push the rest off the screen.
fn wrong_now(view: &View) -> String {
    let mut document = Document::of_views([view]);
    let info = document
        .findings
        .extract_if(.., |it| it.severity == Severity::Info);
    let info = info.count();
    let mut text = check::problems(&document);
    if info > 0 {
        let findings = counted(info, "finding");
        text += &format!(
            "The pages also have {findings} that would not alert, such as of abandoned objects."
        );
    }
    text
}

fn last_week(look: &FirstLook) -> String {
    let view = &look.view;
    if !view.account.can_read_history() {
        return "Unknown. Failed runs and refreshes, past or present, can only be read on a warehouse.".to_owned();
    }
    let mut past = Vec::from_iter(view.incidents.all().filter(|it| !it.is_open()));
    let rank = |incident: &Incident| Reverse((incident.severity(), length(incident)));
    // One flaky task must not push the week's outage off the list.
    past.sort_by_key(|&it| (&it.cause, rank(it)));
    let mut by_cause = Vec::from_iter(past.chunk_by(|a, b| a.cause == b.cause));
    by_cause.sort_by_key(|incidents| rank(incidents[0]));
    let shown = by_cause.iter().take(MAX_PAST_INCIDENTS);
    let mut text = String::from_iter(shown.map(|all| past_incident(view, all[0], all.len() - 1)));
    let readers = [task::history::READER, dynamic_table::history::READER];
    text += &match readers
        .iter()
        .all(|it| view.health.is(it.collector, Status::Ok))
    {
        true if past.is_empty() => "No incident came and went".to_owned(),
        true => format!("{} came and went", counted(past.len(), "incident")),
        false => {
            "History could not be read whole, as told above, so incidents may be missing".to_owned()
        }
    };
    if by_cause.len() > MAX_PAST_INCIDENTS {
        text += &format!(". These are the worst {MAX_PAST_INCIDENTS}, and the pages have them all");
    }
    text += ".\n";
    if look.left_out > 0 {
        let objects = counted(look.left_out, "object");
        text += &format!(
            "The account has too much history to read whole, so failures of {objects} are left out.\n"
        );
    }
    text + "Only failed runs and refreshes are replayed. Past suspensions, stale streams, stopped pipes and late data \
            are not."
}

/// Without the hour for which one that has flapped must stay clear.
fn length(incident: &Incident) -> Span {
    let ended = incident.clear_since.or(incident.closed_at);
    ended.map_or(Span::ZERO, |ended| {
        (ended - incident.started_at).max(Span::ZERO)
    })
}

fn past_incident(view: &View, incident: &Incident, repeats: usize) -> String {
    let (began, severity) = (
        incident.started_at,
        incident.severity().as_str().to_uppercase(),
    );
    let lasted = length(incident);
    let names = Vec::from_iter(incident.members.keys().map(|it| &it.object.name));
    let names = some_of(&names, MAX_NAMED);
    let error = Some(incident.error(view.disclosure)).filter(|it| !it.is_empty());
    let lines = [
        Some(incident.wording.summary.clone()),
        error.map(|error| format!("Snowflake said: {error}")),
        (incident.members.len() > 1).then(|| format!("It stopped {names}")),
        (repeats > 0).then(|| format!("It also happened {}", counted(repeats, "other time"))),
    ];
    let lines = String::from_iter(
        lines
            .iter()
            .flatten()
            .map(|line| indented(&plain(line), "    ")),
    );
    format!("{severity:<8}  {began}, for {lasted}\n{lines}\n")
}

fn unseen(access: &[Step]) -> String {
    let sentences = access.iter().map(|step| plain(&step.message) + ".\n");
    sentences.collect()
}

fn next_steps(view: &View, account: &str) -> String {
    let mut text = String::new();
    if !has_read_history(view) {
        let mut warehouses = Vec::from_iter(view.snapshot.objects::<Warehouse>().iter());
        warehouses.sort_by(|a, b| a.credits_per_hour.total_cmp(&b.credits_per_hour));
        let names = Vec::from_iter(warehouses.iter().map(|it| it.name().name()));
        text += "To see failures and last week, run this again with --warehouse NAME. It is woken once.\n";
        if !names.is_empty() {
            text += &plain(&format!(
                "  The role sees these, the cheapest first: {}.",
                some_of(&names, MAX_NAMED)
            ));
            text.push('\n');
        }
    }
    text += "To see more objects, run this again with another --role.\n";
    text + &plain(&format!(
        "To watch all the time, with a role that has the right grants: frostwatch init {account}"
    ))
}
