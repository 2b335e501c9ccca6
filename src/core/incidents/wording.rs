//! What an incident says: what broke, Snowflake's error, what is held up, and the fix.

use super::impact::Survey;
use super::incident::{Incident, Role, Wording};
use super::placement::Placed;
use crate::explain::{CauseKind, Inquiry, SharedCause};
use crate::faults::Fault;
use crate::model::{Kind, ObjectId};
use crate::signals::Fix;

/// The runbook of the causes that have no signal.
const SHARED_RUNBOOK: &str = "incident";

/// `waiting` are the faults that a shared cause has brought about, and that are still in their grace.
pub fn of(
    incident: &Incident,
    placed: &Placed,
    shared: Option<&SharedCause>,
    waiting: &[&Fault],
    faults: &Inquiry<'_>,
    survey: &mut Survey<'_>,
) -> Wording {
    let with_role = |wanted: Role| {
        let members = placed
            .faults
            .iter()
            .filter(move |(_, role)| *role == wanted);
        members.map(|(index, _)| faults.get(*index))
    };
    let own = with_role(Role::Cause).next();
    let members: Vec<&Fault> = with_role(Role::Victim)
        .chain(with_role(Role::Symptom))
        .collect();
    let mut wording = match (shared, own) {
        _ if incident.fixed_at.is_some() => Wording {
            summary: format!(
                "The trouble with {} is over, but not all that it stopped has caught up",
                incident.cause.in_words()
            ),
            detail: Default::default(),
            advice: Fix::default(),
            ..incident.wording.clone()
        },
        (Some(shared), _) => of_shared_cause(shared, own, &members),
        (None, Some(own)) => of_fault(own),
        // The cause does not show just now, as after a restart, and nothing says that it is over.
        (None, None) => incident.wording.clone(),
    };
    let others: Vec<&Fault> = members.into_iter().chain(waiting.iter().copied()).collect();
    let script = resume_script(incident, &others, wording.advice.is_empty());
    wording.fix = match wording.advice.clone().then(script) {
        fix if fix.is_empty() => Fix::advice("Wait for the next runs, or start them by hand."),
        fix => fix,
    };
    let all = Vec::from_iter(with_role(Role::Cause).chain(others));
    (wording.impact, wording.held_up) = survey.impact(&all, incident.cause.id().as_ref());
    wording
}

fn of_fault(fault: &Fault) -> Wording {
    let (ObjectId { kind, name }, facts) = (fault.object(), fault.facts());
    let what = fault.summary();
    let mut summary = match (*kind, name.name()) {
        (Kind::ACCOUNT, "") => format!("The account {what}"),
        (Kind::ACCOUNT, name) if fault.signal().is_blindness => {
            format!("The account {what}: {name}")
        }
        (Kind::ACCOUNT, pattern) => format!("The expected object {pattern} {what}"),
        (kind, _) => format!("The {} {name} {what}", kind.in_words()),
    };
    if let Some(task) = facts.failed_task.as_ref().filter(|task| *task != name) {
        summary += &format!(", because the task {task} kept failing");
    }
    if let Some(step) = &facts.delayed_by {
        summary += &format!(", because of the {} {}", step.kind.in_words(), step.name);
    }
    let mut detail = fault.latest.message.clone();
    for (_, more) in &fault.also {
        detail.add_sentence(more.clone());
    }
    Wording {
        summary,
        detail,
        error: facts.error.clone(),
        query_id: facts.query_id.clone(),
        advice: own_fix(fault),
        runbook: fault.signal().name.to_owned(),
        ..Wording::default()
    }
}

fn own_fix(fault: &Fault) -> Fix {
    match was_stopped_while_failing(fault) {
        true => Fix::advice("A person suspended or replaced it while it was failing. Once the error is fixed, and if it should run again:")
            .then(fault.latest.fix.clone().commented_out()),
        false => fault.latest.fix.clone(),
    }
}

fn was_stopped_while_failing(fault: &Fault) -> bool {
    fault.is_suspended_by_a_person() && fault.facts().failed_at.is_some()
}

fn of_shared_cause(shared: &SharedCause, own: Option<&Fault>, others: &[&Fault]) -> Wording {
    let mut all = others.iter().chain(&own).map(|fault| fault.facts());
    let failed = all.find(|facts| facts.error.is_some());
    let mut wording = own.map(of_fault).unwrap_or_default();
    wording.summary.clone_from(&shared.summary);
    wording.error = failed.and_then(|facts| facts.error.clone());
    wording.query_id = failed.and_then(|facts| facts.query_id.clone());
    if own.is_none() {
        wording.runbook = SHARED_RUNBOOK.to_owned();
    }
    if !shared.advice.is_empty() {
        wording.advice = shared.advice.clone();
    }
    wording
}

/// It resumes what Snowflake suspended, or the one change that the incident is about. Whatever else a person has
/// stopped may be meant to stay so, such as the task that spent the quota.
fn resume_script(incident: &Incident, faults: &[&Fault], stands_alone: bool) -> Fix {
    let mut suspended: Vec<_> = faults
        .iter()
        .filter_map(|fault| Some((*fault, fault.facts().suspension.as_ref()?)))
        .collect();
    suspended.sort_by_key(|(_, suspension)| suspension.goes_last);
    let is_that_change = |fault: &Fault| {
        let member = incident.members.get(&fault.id());
        incident.cause.kind == CauseKind::Change
            && !was_stopped_while_failing(fault)
            && member.is_none_or(|member| member.role == Role::Victim)
    };
    let (resumed, left): (Vec<_>, Vec<_>) = suspended
        .into_iter()
        .partition(|(fault, it)| !it.is_by_a_person || is_that_change(fault));
    let mut script = Fix::default();
    if !resumed.is_empty() {
        script = Fix::advice(match stands_alone {
            true => "Resume what has stopped:",
            false => "Then resume what has stopped:",
        })
        .then(resumed.iter().map(|(_, it)| it.resume.clone()).collect());
    }
    if !left.is_empty() {
        script = script
            .note("People suspended these. Resume them only if they should run again:")
            .then(
                left.iter()
                    .map(|(_, it)| it.resume.clone().commented_out())
                    .collect(),
            );
    }
    script
}
