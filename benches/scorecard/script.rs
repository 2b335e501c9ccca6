//! What happens to the account: seeded incidents among ordinary noise.

use frostwatch_sim::{Account, Fault as Blip};
use jiff::{SignedDuration, Timestamp};

use crate::account::{Pipeline, ZONES, Zone};
use crate::faults::{Cause, FAULTS, Fault, Reach, branch};
use crate::human;
use crate::rig::minutes;

/// The zones take turns. Each slot starts its zone's incidents in its first third.
pub const SLOT_MINUTES: i64 = 180;

pub struct Incident {
    pub fault: &'static Fault,
    pub pipeline: Pipeline,
    pub began: Timestamp,
    pub repaired: Timestamp,
    /// It begins while a fault of the whole zone lasts.
    pub is_during_a_large_one: bool,
}

/// Deals the first fault that fits, and adds a shuffled set of them when none does.
struct Deck {
    cards: Vec<&'static Fault>,
    random: fastrand::Rng,
}

impl Deck {
    fn deal(&mut self, reach: Reach, fits: impl Fn(&Fault) -> bool) -> &'static Fault {
        loop {
            if let Some(index) = self
                .cards
                .iter()
                .position(|fault| fault.reach == reach && fits(fault))
            {
                return self.cards.remove(index);
            }
            let all = FAULTS.iter().chain(human::FAULTS);
            let mut more = Vec::from_iter(all.filter(|fault| fault.reach == reach));
            self.random.shuffle(&mut more);
            self.cards.extend(more);
        }
    }
}

fn branch_of(fault: &Fault) -> &'static str {
    match fault.cause {
        Cause::Object(object) => branch(object),
        _ => "",
    }
}

/// Every other slot has a fault of the whole zone, and then an unrelated one. The others have three faults, of which
/// two overlap in one pipeline.
pub fn write(account: &mut Account, seed: u64, length: SignedDuration) -> Vec<Incident> {
    let (mut random, start) = (fastrand::Rng::with_seed(seed), account.now());
    let mut deck = Deck {
        cards: Vec::new(),
        random: random.fork(),
    };
    let mut incidents = Vec::new();
    for number in 0..length.as_mins() / SLOT_MINUTES {
        let (slot, zone) = (
            start + minutes(number * SLOT_MINUTES),
            Zone(number as usize % ZONES),
        );
        let mut pipelines = Vec::from_iter(zone.pipelines());
        random.shuffle(&mut pipelines);
        let mut plan = Vec::new();
        if number % 2 == 0 {
            let large = deck.deal(Reach::Zone, |_| true);
            // It must be one that can show while the large one lasts.
            let is_apart = |fault: &Fault| match branch_of(fault) {
                "report" => !["column dropped", "loader stops"].contains(&large.name),
                // Tables of one owner and database that fall late within an hour are meant to be one incident.
                "rates" => (large.name, fault.name) != ("loader stops", "feed stops"),
                _ => fault.name.starts_with("channel"),
            };
            plan.extend([
                (large, pipelines[0], 5..15),
                (deck.deal(Reach::Pipeline, is_apart), pipelines[1], 30..55),
            ]);
        } else {
            let [first, second] = [(); 2].map(|()| deck.deal(Reach::Pipeline, |_| true));
            let beside = deck.deal(Reach::Pipeline, |fault| {
                branch_of(fault) != branch_of(first)
            });
            plan.extend([
                (first, pipelines[0], 5..55),
                (second, pipelines[1], 5..55),
                (beside, pipelines[0], 5..55),
            ]);
        }
        if number % 16 == 15 {
            plan.push((deck.deal(Reach::Account, |_| true), pipelines[0], 160..165));
        }
        for (fault, pipeline, window) in plan {
            let began =
                slot + SignedDuration::from_secs(random.i64(window.start * 60..window.end * 60));
            let ends = fault.sequels.iter().map(|(delay, it)| delay + it.lasts);
            if began + minutes(ends.fold(fault.lasts, i64::max)) > start + length {
                continue;
            }
            // A second rebuild within 8 days is a habit, which is meant to stay quiet.
            let makes_a_habit = |earlier: &Incident| {
                (earlier.fault.name, earlier.pipeline) == (fault.name, pipeline)
                    && began.duration_since(earlier.began) <= minutes(9 * 24 * 60)
            };
            if fault.name.ends_with("reinitialized") && incidents.iter().any(makes_a_habit) {
                continue;
            }
            let sequels = fault.sequels.iter();
            let sequels = sequels.map(|(delay, sequel)| (began + minutes(*delay), sequel));
            let is_during_a_large_one = number % 2 == 0 && fault.reach == Reach::Pipeline;
            for (began, fault) in std::iter::once((began, fault)).chain(sequels) {
                let repaired = began + minutes(fault.lasts);
                account.at(began, move |account| _ = (fault.begin)(account, pipeline));
                account.at(repaired, move |account| {
                    _ = (fault.repair)(account, pipeline)
                });
                incidents.push(Incident {
                    fault,
                    pipeline,
                    began,
                    repaired,
                    is_during_a_large_one,
                });
            }
        }
        add_noise(account, slot, Zone((zone.0 + 1) % ZONES), &mut random);
    }
    incidents.sort_by_key(|incident| incident.began);
    incidents
}

/// In a zone with no incident: a deployment that resumes what it suspends, and a run that fails once. Now and then
/// Snowflake is out of reach for a moment.
fn add_noise(account: &mut Account, slot: Timestamp, zone: Zone, random: &mut fastrand::Rng) {
    let mut within =
        |from: i64, to: i64| slot + SignedDuration::from_secs(random.i64(from * 60..to * 60));
    let [deployed, failed, blip] = [within(5, 55), within(5, 55), within(0, SLOT_MINUTES)];
    let resumed = deployed + minutes(random.i64(2..20));
    for pipeline in zone.pipelines() {
        account.at(deployed, move |account| {
            _ = account
                .suspend_task(&pipeline.name("MERGE"))
                .suspend_dynamic_table(&pipeline.name("FACTS"))
        });
        account.at(resumed, move |account| {
            _ = account
                .resume_task(&pipeline.name("MERGE"))
                .resume_dynamic_table(&pipeline.name("FACTS"))
        });
    }
    if let Some(pipeline) = random.choice(Vec::from_iter(zone.pipelines())) {
        account.at(failed, move |account| {
            _ = account.fail_next_runs(&pipeline.name("REPORT"), 1, "Statement aborted")
        });
    }
    if random.u8(..4) == 0 {
        let answers = [Blip::Status(503), Blip::Html(502), Blip::CutBody];
        account.at(blip, move |account| {
            _ = account.faults().share(1.0, &answers)
        });
        account.at(
            blip + SignedDuration::from_secs(random.i64(20..90)),
            |account| _ = account.faults().share(0.0, &[]),
        );
    }
}
