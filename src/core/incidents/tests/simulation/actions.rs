//! What goes wrong, and what people do.

use fastrand::Rng;

use super::account::{Account, Job, STEP, WAREHOUSES};
use crate::base::{Span, Time};
use crate::incidents::tests::support::Memory;
use crate::testing::name;

/// The numbers are those of a job or of a warehouse.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    AddBug(usize),
    FixBug(usize),
    SpendQuota(usize),
    RaiseQuota(usize),
    Suspend(usize),
    Resume(usize),
    /// With the same SQL, so it fixes nothing.
    Redeploy(usize),
    Hide {
        job: usize,
        steps: i64,
    },
    Drop(usize),
    Dismiss(usize),
    ToggleIgnore(usize),
    Restart,
    RepairAll,
}

impl Action {
    pub fn any(random: &mut Rng, account: &Account) -> Self {
        // People act on what is broken more often than on what works.
        let jobs = 0..account.jobs.len();
        let broken = jobs.clone().filter(|it| account.jobs[*it].was_seen_failing);
        let (any, warehouse) = (random.usize(jobs), random.usize(..WAREHOUSES));
        let job = random.choice(Vec::from_iter(broken.chain([any]))).unwrap();
        match random.u8(..24) {
            0..4 => Self::AddBug(any),
            4..7 => Self::FixBug(job),
            7..9 => Self::SpendQuota(warehouse),
            9..13 => Self::RaiseQuota(warehouse),
            13 => Self::Suspend(job),
            14..17 => Self::Resume(job),
            17 => Self::Redeploy(job),
            18 => Self::Hide {
                job,
                steps: random.i64(1..11),
            },
            19 => Self::Drop(job),
            20 => Self::Dismiss(job),
            21 => Self::ToggleIgnore(job),
            _ => Self::Restart,
        }
    }

    pub fn apply(self, account: &mut Account, memory: &mut Memory) {
        let (now, jobs) = (account.now(), &mut account.jobs);
        let soon = now + Span::seconds(1);
        match self {
            Self::AddBug(job) => {
                account.bugs_so_far += 1;
                jobs[job].bug = Some(account.bugs_so_far);
                jobs[job].reasons_to_alert += 1;
            }
            Self::FixBug(job) => jobs[job].bug = None,
            Self::SpendQuota(number) => {
                let quota = &mut account.quotas[number];
                quota.reasons_to_alert += u32::from(!quota.is_spent);
                quota.is_spent = true;
            }
            Self::RaiseQuota(number) => raise_quota(account, number),
            Self::Suspend(job) if jobs[job].suspension.is_none() => {
                jobs[job].suspension = Some((soon, true));
                jobs[job].reasons_to_alert += 1;
            }
            Self::Resume(job) => resume(&mut jobs[job]),
            Self::Redeploy(job) => {
                (jobs[job].deployed_at, jobs[job].failures_in_a_row) = (soon, 0);
                resume(&mut jobs[job]);
            }
            Self::Hide { job, steps } if !jobs[job].is_hidden(now) => {
                jobs[job].hidden = Some(soon..soon + STEP * steps);
            }
            Self::Drop(job) if !jobs[job].is_hidden(now) => {
                jobs[job].hidden = Some(soon..Time(i64::MAX));
                // If a running job reads it, it is missing.
                jobs[job].reasons_to_alert += u32::from(jobs[job].is_dynamic_table);
            }
            Self::Dismiss(job) => dismiss(account, job, memory),
            Self::ToggleIgnore(job) => {
                jobs[job].is_ignored ^= true;
                // A spent quota is `info` while no watched job needs it.
                let quota = &mut account.quotas[jobs[job].warehouse];
                quota.reasons_to_alert += u32::from(quota.is_spent && !jobs[job].is_ignored);
                jobs[job].reasons_to_alert += 1;
            }
            Self::Restart => memory.restart(),
            Self::RepairAll => {
                (0..WAREHOUSES).for_each(|number| raise_quota(account, number));
                for job in &mut account.jobs {
                    job.bug = None;
                    resume(job);
                    // A dropped table is missing for as long as something reads it.
                    if let Some(hidden) = job.hidden.as_mut().filter(|_| job.is_dynamic_table) {
                        hidden.end = hidden.end.min(soon);
                    }
                }
            }
            Self::Suspend(_) | Self::Hide { .. } | Self::Drop(_) => {}
        }
    }
}

fn resume(job: &mut Job) {
    if job.suspension.take().is_some() {
        job.failures_in_a_row = 0;
    }
}

/// What the quota has suspended will not catch up by itself, which is news.
fn raise_quota(account: &mut Account, number: usize) {
    let quota = &mut account.quotas[number];
    let mut jobs = account.jobs.iter().filter(|job| job.warehouse == number);
    let leaves_some = jobs.any(|job| job.suspension.is_some());
    quota.reasons_to_alert += u32::from(quota.is_spent && leaves_some);
    quota.is_spent = false;
}

fn dismiss(account: &mut Account, job: usize, memory: &mut Memory) {
    let (now, Memory { faults, incidents }) = (account.now(), memory);
    let holds = |incident: &crate::incidents::Incident, job: &Job| {
        let mut members = incident.current_members();
        members.any(|(id, _)| id.object.name == name(&job.name))
    };
    let mut open = incidents.open.iter();
    let Some(incident) = open.find(|it| holds(it, &account.jobs[job])).cloned() else {
        return;
    };
    for job in account.jobs.iter_mut().filter(|it| holds(&incident, it)) {
        // It alerts again if it gets worse.
        (job.is_dismissed, job.reasons_to_alert) = (true, job.reasons_to_alert + 1);
    }
    // A job that the same quota stops later alerts anew.
    for (number, quota) in account.quotas.iter_mut().enumerate() {
        let is_spared = |job: &&Job| job.warehouse == number && !holds(&incident, job);
        let spared = account.jobs.iter().filter(is_spared).count() as u32;
        quota.reasons_to_alert +=
            spared * u32::from(incident.cause.name.name() == format!("M{number}"));
    }
    let dismissed = incidents.dismiss(&incident.id, "It is expected", faults, now);
    dismissed.unwrap();
}
