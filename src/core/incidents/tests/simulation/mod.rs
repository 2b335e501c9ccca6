//! Plays random stories against the whole path from signal to alert, and checks each step against the truth.
//!
//! `FROSTWATCH_SEEDS=17` replays one story and prints it. `FROSTWATCH_SEEDS=0..10000` plays many.

mod account;
mod actions;
mod gate;
mod rules;

use std::ops::Range;

use fastrand::Rng;

use self::account::Account;
use self::actions::Action;
use self::rules::Referee;
use super::support::Memory;
use crate::faults::Pace;
use crate::incidents::assess;

const SEEDS_IN_CI: Range<u64> = 0..60;
const STEPS: usize = 60;
/// An incident that has flapped must stay clear for an hour, and a dropped object must stay gone for one.
const STEPS_TO_SETTLE: usize = 18;
/// A task that failed now and then must stay well for twice its longest gap, which can be two hours.
const STEPS_FOR_A_FLAKY_TASK: usize = 48;

#[expect(
    clippy::disallowed_methods,
    reason = "a person chooses the seeds to replay"
)]
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("FROSTWATCH_SEEDS") else {
        return SEEDS_IN_CI;
    };
    match text.split_once("..") {
        Some((from, to)) => from.parse().unwrap()..to.parse().unwrap(),
        None => text.parse().map(|seed: u64| seed..seed + 1).unwrap(),
    }
}

struct Story {
    account: Account,
    memory: Memory,
    referee: Referee,
    told: Vec<String>,
}

impl Story {
    fn poll(&mut self) {
        let (Memory { faults, incidents }, now) = (&mut self.memory, self.account.now());
        let pace = Pace::Watching {
            withhold_after: None,
        };
        self.account.world.with_context(|context| {
            faults.observe(context, pace, now);
            assess(faults, incidents, context, pace, now);
        });
        faults.teach(&mut self.account.world.rest);
    }

    fn step(&mut self, action: Option<Action>) -> Result<(), String> {
        if matches!(action, Some(Action::Restart)) {
            // An object is forgotten one poll after it counts as removed, with a restart or without.
            self.poll();
            self.referee.check(&mut self.account, &self.memory)?;
        }
        if let Some(action) = action {
            self.told.push(format!("{action:?}"));
            action.apply(&mut self.account, &mut self.memory);
        }
        if matches!(action, Some(Action::Restart)) {
            self.poll();
            self.referee.check_restart(&self.memory)?;
        }
        // A poll can fall between a resume and the next run, when nothing looks wrong.
        if matches!(action, Some(Action::Resume(_) | Action::Redeploy(_))) {
            self.account.wait_a_moment();
            self.poll();
            self.referee.check(&mut self.account, &self.memory)?;
        }
        self.account.run_for_one_step();
        self.poll();
        let (time, groups) = (self.account.now(), super::support::groups(&self.memory));
        let alerts = super::support::alerts(&self.memory);
        self.told.push(format!("  {time} {groups:?} {alerts:?}"));
        self.referee.check(&mut self.account, &self.memory)
    }

    fn play(&mut self, random: &mut Rng) -> Result<(), String> {
        for _ in 0..STEPS {
            let action = (random.u8(..3) == 0).then(|| Action::any(random, &self.account));
            self.step(action)?;
        }
        self.step(Some(Action::RepairAll))?;
        (0..STEPS_TO_SETTLE).try_for_each(|_| self.step(None))?;
        for _ in 0..STEPS_FOR_A_FLAKY_TASK {
            if !self.memory.open.is_empty() {
                self.step(None)?;
            }
        }
        rules::check_all_resolved(&self.memory)
    }
}

#[test]
fn alerts_tell_the_truth_in_random_stories() {
    let (mut broken, mut alerts, seeds) = (Vec::new(), 0, seeds());
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let mut story = Story {
            account: Account::any(&mut random),
            memory: Memory::default(),
            referee: Referee::default(),
            told: Vec::new(),
        };
        let verdict = story.play(&mut random);
        if seeds.end - seeds.start == 1 {
            println!("{:#?}\n{}", story.account.jobs, story.told.join("\n"));
        }
        alerts += story.referee.alerts_sent;
        broken.extend(verdict.err().map(|rule| format!("seed {seed}: {rule}")));
    }
    println!("seeds {seeds:?}: {alerts} alerts");
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
