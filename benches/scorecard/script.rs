//! What happens to the account: seeded incidents among ordinary noise.

use frostwatch_sim::{Account, Fault};
use jiff::{SignedDuration, Timestamp};

use crate::account::{BUSY_WAREHOUSE, PIPELINES, Pipeline};
use crate::kinds::{KINDS, Kind};
use crate::rig::minutes;

/// Each starts an incident or two, in its first third.
const SLOT_MINUTES: i64 = 180;
const UNTIL_MENDED: i64 = 100;
/// Alerts on an incident's pipeline are put down to it for this long after the mend.
const AFTERMATH: i64 = 150;

pub struct Incident {
    pub kind: &'static Kind,
    pub pipeline: Pipeline,
    pub caused: Timestamp,
    pub mended: Timestamp,
    /// From when a monitor could have known.
    pub visible: Option<Timestamp>,
}

impl Incident {
    /// `place` is `None` for the account as a whole.
    pub fn accounts_for(&self, place: Option<Pipeline>, time: Timestamp) -> bool {
        let own_place = (!self.kind.root.is_empty()).then_some(self.pipeline);
        place == own_place && (self.caused..self.mended + minutes(AFTERMATH)).contains(&time)
    }
}

pub struct Script {
    pub incidents: Vec<Incident>,
    /// When the daemon is killed, and for how many minutes.
    pub restarts: Vec<(Timestamp, i64)>,
}

/// `at_a_time` incidents start in each slot, and half as many again in some. Kinds are dealt like cards.
pub fn write(account: &mut Account, seed: u64, length: SignedDuration, at_a_time: usize) -> Script {
    let (random, start) = (&mut fastrand::Rng::with_seed(seed), account.now());
    let mut script = Script {
        incidents: Vec::new(),
        restarts: Vec::new(),
    };
    let mut deck: Vec<&Kind> = Vec::new();
    for slot in
        (0..length.as_mins() / SLOT_MINUTES).map(|slot| start + minutes(slot * SLOT_MINUTES))
    {
        let mut within =
            |from: i64, to: i64| slot + SignedDuration::from_secs(random.i64(from * 60..to * 60));
        let times: Vec<Timestamp> = (0..at_a_time + 3).map(|_| within(5, 55)).collect();
        let [restart, blip] = [within(0, SLOT_MINUTES), within(0, SLOT_MINUTES)];
        for caused in times
            .iter()
            .take(at_a_time + usize::from(random.u8(..4) == 0))
        {
            if deck.is_empty() {
                deck.extend(KINDS);
                random.shuffle(&mut deck);
            }
            let (Some(kind), Some(pipeline)) = (deck.pop(), script.idle_pipeline(slot, random))
            else {
                continue;
            };
            // One that blinds the monitor comes when the slot's others have been mended, and after any other such.
            let blinding = script
                .incidents
                .iter()
                .filter(|one| one.kind.root.is_empty() && one.caused > slot)
                .count();
            let late = slot + minutes(156 + 12 * blinding as i64) + (*caused - slot) / 20;
            let (caused, lasts) = if kind.root.is_empty() {
                (late, 8)
            } else {
                (*caused, UNTIL_MENDED)
            };
            let mended = caused + minutes(lasts);
            account.at(caused, move |account| _ = (kind.cause)(account, pipeline));
            account.at(mended, move |account| _ = (kind.mend)(account, pipeline));
            script.incidents.push(Incident {
                kind,
                pipeline,
                caused,
                mended,
                visible: None,
            });
        }
        script.add_noise(
            account,
            slot,
            [times[at_a_time + 1], times[at_a_time + 2]],
            random,
        );
        if random.u8(..8) == 0 {
            script.restarts.push((restart, random.i64(0..2)));
        }
        if random.u8(..4) == 0 {
            account.at(blip, |account| {
                _ = account
                    .faults()
                    .share(1.0, &[Fault::Status(503), Fault::Html(502), Fault::CutBody])
            });
            account.at(
                blip + SignedDuration::from_secs(random.i64(20..90)),
                |account| _ = account.faults().share(0.0, &[]),
            );
        }
    }
    // The warehouse to ride on is busy nine minutes in ten.
    for minute in (0..length.as_mins()).filter(|_| random.u8(..10) == 0) {
        let idle = start + minutes(minute);
        account.at(idle, |account| _ = account.keep_busy(BUSY_WAREHOUSE, false));
        account.at(idle + minutes(1), |account| {
            _ = account.keep_busy(BUSY_WAREHOUSE, true)
        });
    }
    account.keep_busy(BUSY_WAREHOUSE, true);
    script
}

impl Script {
    /// One whose alerts could not be put down to an earlier incident.
    fn idle_pipeline(&self, slot: Timestamp, random: &mut fastrand::Rng) -> Option<Pipeline> {
        let recent = || {
            self.incidents
                .iter()
                .filter(|incident| incident.mended + minutes(AFTERMATH) > slot)
        };
        let idle: Vec<_> = (0..PIPELINES)
            .map(Pipeline)
            .filter(|one| recent().all(|incident| incident.pipeline != *one))
            .collect();
        random.choice(idle)
    }

    /// A deployment that suspends and resumes, and a run that fails once.
    fn add_noise(
        &self,
        account: &mut Account,
        slot: Timestamp,
        [deployed, failed]: [Timestamp; 2],
        random: &mut fastrand::Rng,
    ) {
        if let Some(pipeline) = self.idle_pipeline(slot, random) {
            let [task, table] = ["MERGE", "FACTS"].map(|object| pipeline.name(object));
            let (same_task, same_table) = (task.clone(), table.clone());
            account.at(deployed, move |account| {
                _ = account.suspend_task(&task).suspend_dynamic_table(&table)
            });
            let resumed = deployed + minutes(random.i64(2..20));
            account.at(resumed, move |account| {
                _ = account
                    .resume_task(&same_task)
                    .resume_dynamic_table(&same_table)
            });
        }
        if let Some(pipeline) = self.idle_pipeline(slot, random) {
            account.at(failed, move |account| {
                _ = account.fail_next_runs(&pipeline.name("REPORT"), 1, "Statement aborted")
            });
        }
    }
}
