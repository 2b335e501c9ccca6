//! The time between the repair of a cause and the recovery of what it held up.
//!
//! An incident stays open through it, so that its symptoms do not page one by one. It must not stay open for ever,
//! or it would swallow the next outage with the same cause. So what does not catch up gets an incident of its own.

use super::incident::{Incident, Role};
use super::placement::Placed;
use crate::base::{Span, Time, counted, some_of};
use crate::explain::{Explanation, Repair};
use crate::faults::{Fault, Faults, LeftBehind, Outcome, Visibility};

/// What was held up gets this long, and one more of its own runs or loads.
const TIME_TO_CATCH_UP: Span = Span::minutes(30);
/// A cause that comes and goes alerts again at most this often.
const MIN_TIME_BETWEEN_RECURRENCES: Span = Span::HOUR;
/// Victims recover one by one, so a new one this soon after the first recovery is of the same outage.
const MIN_TIME_FIXED: Span = Span::minutes(10);
const MAX_NAMED: usize = 2;

/// What a poll has done to an incident's members.
#[derive(Default)]
pub struct Turnover {
    /// The cause's own fault, or a victim, is new to the incident.
    pub has_gained_a_root: bool,
    pub has_a_victim_recovered: bool,
    /// One that had recovered is stopped again.
    pub has_a_victim_returned: bool,
    /// A member that is the mark of one event has had another.
    pub has_new_event: bool,
}

/// Notes whether the cause is over, or has come back. Gives whether that deserves a new alert.
pub fn follow_cause(
    incident: &mut Incident,
    placed: &Placed,
    explanation: &Explanation<'_>,
    turnover: &Turnover,
    now: Time,
) -> bool {
    let roots = placed
        .faults
        .iter()
        .filter(|(_, role)| *role != Role::Symptom);
    let has_own_fault = roots.clone().any(|(_, role)| *role == Role::Cause);
    let last_failure = roots
        .clone()
        .filter_map(|(it, _)| explanation.faults[*it].facts().failed_at)
        .max();
    let repair = placed.lead.and_then(|lead| explanation.shared_cause(lead));
    let repair = repair.map(|shared| shared.repair);

    let Some(fixed_at) = incident.fixed_at else {
        let mut members = incident.members.values();
        let had_own_fault = members.any(|it| it.role == Role::Cause && it.outcome.is_some());
        // Once too few victims are left for any rule, no cause shows.
        let is_told_by_victims = matches!(repair, None | Some(Repair::OneRecovers));
        let is_fixed = had_own_fault
            || roots.count() == 0
            || repair == Some(Repair::Seen)
            || is_told_by_victims && turnover.has_a_victim_recovered;
        if is_fixed && !has_own_fault && !placed.faults.is_empty() {
            incident.fixed_at = Some(now);
            incident.note(
                now,
                "The cause is over, and what it held up has yet to catch up".to_owned(),
            );
        }
        let is_again = repair == Some(Repair::AllRecover) && turnover.has_a_victim_returned;
        return (turnover.has_new_event || is_again) && note_recurrence(incident, now);
    };
    let is_back = has_own_fault
        || placed.lead.is_some() && repair != Some(Repair::Seen) && last_failure > Some(fixed_at)
        || repair == Some(Repair::AllRecover) && turnover.has_gained_a_root;
    if !is_back {
        return false;
    }
    incident.fixed_at = None;
    // Its end is no longer a sign of anything.
    let ended = incident
        .members
        .values_mut()
        .filter(|it| it.role == Role::Cause);
    ended.for_each(|member| member.outcome = None);
    let was_really_over = has_own_fault || now - fixed_at >= MIN_TIME_FIXED;
    turnover.has_gained_a_root && was_really_over && note_recurrence(incident, now)
}

fn note_recurrence(incident: &mut Incident, now: Time) -> bool {
    incident.note(now, "It has happened again".to_owned());
    let is_news = incident
        .recurred_at
        .is_none_or(|last| now - last >= MIN_TIME_BETWEEN_RECURRENCES);
    if is_news {
        incident.recurred_at = Some(now);
    }
    is_news
}

/// If something has had its time to catch up, lets go of all that is left. The incident then closes in this poll,
/// and the rule `left_behind` makes a new one of those faults.
pub fn release_what_is_left(incident: &mut Incident, faults: &mut Faults, now: Time) {
    let Some(fixed_at) = incident.fixed_at else {
        return;
    };
    let left = incident
        .current_members()
        .filter_map(|(id, _)| faults.get(id));
    let topmost: Vec<&Fault> = left
        .filter(|it| it.alerts() && it.cause.is_none())
        .collect();
    let has_had_time = |fault: &&Fault| {
        let allowed = TIME_TO_CATCH_UP + fault.facts().period.unwrap_or_default();
        fault.latest.as_of - fixed_at >= allowed
            && fault.visibility == Visibility::Current
            && fault.clear_since.is_none()
    };
    let has_failed_since = |fault: &&Fault| fault.facts().failed_at > Some(fixed_at);
    if !topmost.iter().any(has_had_time) || topmost.iter().any(has_failed_since) {
        return;
    }
    let mut names: Vec<&str> = topmost.iter().map(|it| it.object().name.name()).collect();
    names.dedup();
    let left_behind = LeftBehind {
        incident: incident.id.clone(),
        cause: incident.cause.in_words(),
        fixed_at,
        group: (topmost.len() > 1).then(|| some_of(&names, MAX_NAMED)),
    };
    let mut count = 0;
    for (id, member) in incident.members.iter_mut().filter(|(_, it)| it.is_current) {
        if let Some(fault) = faults.get_mut(id).filter(|fault| fault.alerts()) {
            (fault.left_behind, member.is_current) = (Some(left_behind.clone()), false);
            count += 1;
        }
    }
    let text = format!(
        "A new incident takes over {} that did not catch up",
        counted(count, "object")
    );
    incident.note(now, text);
    // It has been clear for long enough, even if it once flapped.
    incident.was_reopened = false;
}

/// Why an incident with no fault left has ended: as its own fault did, or else as most of its victims did.
pub fn outcome_of(incident: &Incident) -> Outcome {
    let commonest = |role: Role| {
        let members = incident.members.values().filter(move |it| it.role == role);
        let count = move |outcome| {
            members
                .clone()
                .filter(|it| it.outcome == Some(outcome))
                .count()
        };
        let counted = Outcome::ALL
            .iter()
            .map(|outcome| (count(*outcome), *outcome));
        counted
            .filter(|(count, _)| *count > 0)
            .max()
            .map(|(_, outcome)| outcome)
    };
    let of_victims = match incident.fixed_at {
        Some(_) => commonest(Role::Victim).filter(|_| !was_seen_to_work(incident)),
        None => commonest(Role::Victim).or(commonest(Role::Symptom)),
    };
    commonest(Role::Cause)
        .or(of_victims)
        .unwrap_or(Outcome::Recovered)
}

fn was_seen_to_work(incident: &Incident) -> bool {
    let mut members = incident.members.values();
    members.any(|it| it.role == Role::Victim && it.outcome == Some(Outcome::Recovered))
}
