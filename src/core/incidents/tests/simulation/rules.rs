//! What must be true of the alerts after each step.

use std::collections::{BTreeMap, BTreeSet};

use super::account::{Account, Job, STEP};
use super::gate;
use crate::base::Time;
use crate::faults::Outcome;
use crate::incidents::tests::support::Memory;
use crate::incidents::{Alert, Incident, Role};
use crate::model::{Absence, Severity};
use crate::testing::name;

/// By then a failure has outlasted every excuse.
const FAILURES_TO_ALERT: u32 = 3;

type Verdict = Result<(), String>;

fn require(holds: bool, broken: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(broken()) }
}

#[derive(Default)]
pub struct Referee {
    pub alerts_sent: usize,
    firing: Vec<Alert>,
    /// The jobs that an alert has been sent for, and that have not been seen to work since.
    reported: BTreeSet<String>,
    /// For each job, its bug and how many runs that has failed with no alert sent for the job.
    unreported_bugs: BTreeMap<String, (u32, Option<u32>)>,
    checked_at: Time,
}

fn firing(memory: &Memory) -> Vec<Alert> {
    let alerts = memory.open.iter().flat_map(|it| &it.alerts);
    alerts.cloned().collect()
}

fn holds(incident: &Incident, job: &Job) -> bool {
    let mut members = incident.current_members();
    members.any(|(id, _)| id.object.name == name(&job.name))
}

/// A critical alert with the labels of a warning is the same news, only louder.
fn is_same_news(one: &Alert, other: &Alert) -> bool {
    let quiet = |alert: &Alert| Alert {
        severity: Severity::Warning,
        ..alert.clone()
    };
    quiet(one) == quiet(other)
}

fn is_removed(job: &Job, now: Time) -> bool {
    let hidden = job.hidden.as_ref();
    hidden.is_some_and(|it| it.contains(&now) && now - it.start >= Absence::BRIEF)
}

impl Referee {
    pub fn check(&mut self, account: &mut Account, memory: &Memory) -> Verdict {
        each_fault_is_in_one_incident(memory)?;
        self.each_alert_has_a_reason(account, memory)?;
        self.alerts_last_as_long_as_faults(account, memory)?;
        self.each_new_bug_alerts(account, memory)?;
        self.checked_at = account.now();
        good_news_is_true(account, memory)?;
        gate::tells_the_truth(account, memory)?;
        self.firing = firing(memory);
        Ok(())
    }

    pub fn check_restart(&self, memory: &Memory) -> Verdict {
        require(firing(memory) == self.firing, || {
            "a restart changed the alerts".to_owned()
        })
    }

    fn each_alert_has_a_reason(&mut self, account: &mut Account, memory: &Memory) -> Verdict {
        for incident in &memory.open {
            let is_new = |alert: &&Alert| !self.firing.iter().any(|it| is_same_news(it, alert));
            for alert in incident.alerts.iter().filter(is_new) {
                self.alerts_sent += 1;
                let (jobs, quotas) = (&mut account.jobs, &mut account.quotas);
                let is_about = |number: usize| {
                    alert.name.name().starts_with(&format!("M{number}"))
                        || jobs
                            .iter()
                            .any(|it| it.warehouse == number && holds(incident, it))
                };
                let of_quota =
                    (0..quotas.len()).find(|it| is_about(*it) && quotas[*it].reasons_to_alert > 0);
                let of_quota = of_quota.map(|it| &mut quotas[it].reasons_to_alert);
                let of_job = jobs
                    .iter_mut()
                    .find(|it| holds(incident, it) && it.reasons_to_alert > 0);
                let of_job = of_job.map(|it| &mut it.reasons_to_alert);
                let reasons = match alert.name.name().starts_with('M') {
                    true => of_quota.or(of_job),
                    false => of_job.or(of_quota),
                };
                *reasons.ok_or_else(|| format!("{} alerted for nothing new", alert.name))? -= 1;
            }
        }
        Ok(())
    }

    fn alerts_last_as_long_as_faults(&mut self, account: &mut Account, memory: &Memory) -> Verdict {
        let now = account.now();
        for job in &mut account.jobs {
            job.is_dismissed &= job.was_seen_failing || job.suspension.is_some();
            if !job.was_seen_failing || job.is_ignored || job.is_dismissed || is_removed(job, now) {
                self.reported.remove(&job.name);
                continue;
            }
            let is_reported = memory.open.iter().any(|it| holds(it, job));
            // A person's suspension has a grace.
            let is_overdue = job.failures_in_a_row >= FAILURES_TO_ALERT
                && job.hidden.is_none()
                && !matches!(job.suspension, Some((_, true)));
            let is_owed = self.reported.contains(&job.name) || is_overdue;
            require(is_reported || !is_owed, || {
                format!(
                    "{} has not worked since it failed, and has no alert",
                    job.name
                )
            })?;
            if is_reported {
                self.reported.insert(job.name.clone());
            }
        }
        Ok(())
    }

    /// A bug that has failed enough runs has led to an alert, whatever was firing before, unless an alert is
    /// already about that very job.
    fn each_new_bug_alerts(&mut self, account: &Account, memory: &Memory) -> Verdict {
        for job in &account.jobs {
            let Some(bug) = job.bug else { continue };
            let tracked = self.unreported_bugs.entry(job.name.clone()).or_default();
            if tracked.0 != bug {
                *tracked = (bug, Some(0));
            }
            let mut incidents = memory.open.iter().filter(|it| holds(it, job));
            let is_new = |alert| !self.firing.iter().any(|it| is_same_news(it, alert));
            if incidents.any(|it| it.cause.name == name(&job.name) || it.alerts.iter().any(is_new))
            {
                tracked.1 = None;
            }
            let is_in_sight = !job.is_hidden(account.now()) && !job.is_ignored;
            let has_hit_the_bug =
                job.suspension.is_none() && !account.quotas[job.warehouse].is_spent;
            if let Some(failures) = &mut tracked.1 {
                *failures = if is_in_sight && has_hit_the_bug {
                    *failures + u32::from(account.now() - self.checked_at >= STEP)
                } else {
                    0
                };
                require(*failures <= FAILURES_TO_ALERT, || {
                    format!("the new bug of {} did not alert", job.name)
                })?;
            }
        }
        Ok(())
    }
}

fn each_fault_is_in_one_incident(memory: &Memory) -> Verdict {
    for fault in memory.faults.iter().filter(|fault| fault.alerts()) {
        let members = memory.open.iter().flat_map(Incident::current_members);
        let count = members.filter(|(id, _)| **id == fault.id()).count();
        require(count == 1, || {
            format!("{:?} is in {count} incidents", fault.id())
        })?;
    }
    let alerts = firing(memory);
    for incident in &memory.open {
        let loudest = incident.alerts.iter().map(|it| it.severity).max();
        let faults = incident
            .current_members()
            .filter_map(|(id, _)| memory.faults.get(id));
        require(
            loudest.is_some() && loudest >= faults.map(|it| it.severity()).max(),
            || {
                format!(
                    "{} is milder than a fault that it holds",
                    incident.cause.name
                )
            },
        )?;
        for alert in &incident.alerts {
            require(alerts.iter().filter(|it| *it == alert).count() == 1, || {
                format!("{} is sent twice", alert.name)
            })?;
        }
    }
    Ok(())
}

/// An incident of a job's own has recovered only if the job has worked since it began.
fn good_news_is_true(account: &Account, memory: &Memory) -> Verdict {
    let closed = memory.just_closed.iter();
    for incident in closed.filter(|it| it.closed_at == Some(account.now())) {
        let own = incident
            .members
            .iter()
            .filter(|(_, it)| it.role == Role::Cause);
        for (id, _) in own.filter(|_| incident.outcome == Some(Outcome::Recovered)) {
            let job = account
                .jobs
                .iter()
                .find(|it| name(&it.name) == id.object.name);
            require(
                job.is_none_or(|it| it.worked_at > incident.started_at || !it.was_seen_failing),
                || format!("{} is called recovered, and has not worked", id.object.name),
            )?;
        }
    }
    Ok(())
}

pub fn check_all_resolved(memory: &Memory) -> Verdict {
    require(memory.open.is_empty(), || {
        format!("{} is open after the repair", memory.open[0].cause.name)
    })?;
    require(memory.all().all(|it| it.outcome.is_some()), || {
        "an incident closed with no outcome".to_owned()
    })
}
