//! What an incident says: what broke, Snowflake's error, what is held up, and the fix.

use std::collections::BTreeMap;

use super::blame::Blame;
use super::cause::Cause;
use super::incident::{Incident, Role, Wording};
use super::scene::Scene;
use crate::base::counted;
use crate::findings::{Context, Finding};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Kind, Object, ObjectId};
use crate::registry;

const MOST_NAMED: usize = 5;
/// The runbook of the causes that have no signal.
const SHARED_RUNBOOK: &str = "incident";

/// For an incident whose cause is one object's own finding.
pub fn of_finding(incident: &Incident, finding: &Finding, context: &Context<'_>) -> Wording {
    let what = match finding.mended_at {
        Some(_) => "is mended, and what it held up is catching up",
        None => finding.signal.summary,
    };
    let summary = match (finding.id.kind, finding.id.name.name()) {
        (Kind::ACCOUNT, "") => format!("The account {what}"),
        (Kind::ACCOUNT, name) => format!("The account {what}: {name}"),
        (kind, _) => format!("The {} {} {what}", kind.in_words(), finding.id.name),
    };
    let summary = match finding
        .evidence
        .failed_task
        .as_ref()
        .filter(|task| **task != finding.id.name && finding.mended_at.is_none())
    {
        Some(task) => format!("{summary}, because the task {task} kept failing"),
        None => summary,
    };
    Wording {
        summary,
        detail: finding.message.clone(),
        error: finding.evidence.error.clone().unwrap_or_default(),
        error_code: finding.evidence.code.clone(),
        runbook: finding.signal.as_str().to_owned(),
        ..with_fix(incident, &finding.fix, &[], context)
    }
}

pub fn of_blame(
    incident: &Incident,
    blame: &Blame,
    findings: &[(usize, Role)],
    scene: &Scene<'_>,
) -> Wording {
    let with_role = |wanted: Role| {
        findings
            .iter()
            .filter(move |(_, role)| *role == wanted)
            .map(|(index, _)| &scene.findings[*index])
    };
    let own = with_role(Role::Cause).find(|finding| Cause::of(finding) == blame.cause);
    let (error, error_code) = with_role(Role::Victim)
        .chain(with_role(Role::Symptom))
        .find_map(|finding| {
            Some((
                finding.evidence.error.clone()?,
                finding.evidence.code.clone(),
            ))
        })
        .unwrap_or_default();
    Wording {
        summary: blame.summary.clone(),
        detail: own
            .map(|finding| finding.message.clone())
            .unwrap_or_default(),
        error,
        error_code,
        runbook: own
            .map_or(SHARED_RUNBOOK, |finding| finding.signal.as_str())
            .to_owned(),
        ..with_fix(incident, &blame.advice, &blame.also_stopped, scene.context)
    }
}

/// For an incident whose cause does not show in this poll, while some of what it stopped is still stopped.
pub fn of_aftermath(incident: &Incident, context: &Context<'_>) -> Wording {
    let (snapshot, old) = (context.snapshot, &incident.wording);
    let works_again = incident.cause.id().is_some_and(|id| match id.kind {
        ResourceMonitor::KIND => snapshot
            .get::<ResourceMonitor>(&id.name)
            .is_some_and(|monitor| !monitor.is_stopped()),
        Warehouse::KIND => {
            incident.cause.detail.is_empty()
                && snapshot
                    .get::<Warehouse>(&id.name)
                    .is_some_and(|warehouse| !warehouse.is_stopped())
        }
        _ => false,
    });
    if !works_again && incident.mended_at.is_none() {
        let Wording { held_up, fix, .. } = with_fix(incident, &old.advice, &[], context);
        return Wording {
            held_up,
            fix,
            ..old.clone()
        };
    }
    Wording {
        summary: format!(
            "The trouble with {} is over, but not all that it stopped has caught up",
            incident.cause.in_words()
        ),
        error: old.error.clone(),
        error_code: old.error_code.clone(),
        runbook: old.runbook.clone(),
        ..with_fix(incident, "", &[], context)
    }
}

/// Follows the advice with one script that resumes whatever else has stopped.
fn with_fix(
    incident: &Incident,
    advice: &str,
    also_stopped: &[ObjectId],
    context: &Context<'_>,
) -> Wording {
    let own = incident.cause.id();
    let others = incident
        .current_members()
        .map(|(id, _)| &id.0)
        .filter(|id| Some(*id) != own.as_ref() && id.kind != Kind::ACCOUNT);
    let others: Vec<&ObjectId> = others.chain(also_stopped).collect();
    let mut suspensions: Vec<_> = others
        .iter()
        .filter_map(|id| registry::suspension(context, id))
        .collect();
    suspensions.sort_by_key(|suspension| suspension.goes_last);
    let mut lines: Vec<&str> = Vec::from_iter(Some(advice).filter(|advice| !advice.is_empty()));
    if !suspensions.is_empty() {
        lines.push(if lines.is_empty() {
            "-- Resume what has stopped:"
        } else {
            "-- Then resume what has stopped:"
        });
    }
    lines.extend(
        suspensions
            .iter()
            .map(|suspension| suspension.resume.as_str()),
    );
    let fix = if lines.is_empty() {
        "Wait for the next runs, or start them by hand.".to_owned()
    } else {
        lines.join("\n")
    };
    let is_blinding = own.is_some()
        && incident
            .current_members()
            .any(|(id, _)| id.0.kind == Kind::ACCOUNT);
    Wording {
        held_up: held_up(&others, is_blinding),
        fix,
        advice: advice.to_owned(),
        ..Wording::default()
    }
}

/// `It holds up 2 tasks and 1 table: A.B.C, A.B.D, A.B.E`
fn held_up(objects: &[&ObjectId], is_blinding: bool) -> String {
    let mut counts = BTreeMap::<Kind, usize>::new();
    objects
        .iter()
        .for_each(|id| *counts.entry(id.kind).or_default() += 1);
    let mut parts: Vec<String> = counts
        .into_iter()
        .map(|(kind, count)| counted(count, &kind.in_words()))
        .collect();
    parts.extend(is_blinding.then(|| "Frostwatch's own reads".to_owned()));
    let Some(last) = parts.pop() else {
        return String::new();
    };
    let what = if parts.is_empty() {
        last
    } else {
        format!("{} and {last}", parts.join(", "))
    };
    let mut names: Vec<String> = objects
        .iter()
        .take(MOST_NAMED)
        .map(|id| id.name.to_string())
        .collect();
    names.extend(
        objects
            .len()
            .checked_sub(MOST_NAMED + 1)
            .map(|more| format!("and {} more", more + 1)),
    );
    match names.is_empty() {
        true => format!("It holds up {what}"),
        false => format!("It holds up {what}: {}", names.join(", ")),
    }
}
