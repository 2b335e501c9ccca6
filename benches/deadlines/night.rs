//! How one night of a graph goes: durations vary, and one night in four has some trouble.

use std::f64::consts::TAU;

use frostwatch_sim::Account;
use jiff::Timestamp;

use crate::graph::Graph;
use crate::rig::minutes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// It takes 1.5 to 5 times as long.
    SlowStep,
    /// Each step takes 1.3 to 2.5 times as long.
    SlowNight,
    /// For an hour, each run waits 10 to 70 minutes for the warehouse.
    Queue,
    /// Nobody is there to run it again before the morning.
    FailedStep,
}

impl Trouble {
    pub const ALL: [Self; 4] = [
        Self::SlowStep,
        Self::SlowNight,
        Self::Queue,
        Self::FailedStep,
    ];
}

/// A factor whose logarithm is normal, with this deviation.
fn noise(deviation: f64, random: &mut fastrand::Rng) -> f64 {
    let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
    (deviation * radius * (TAU * random.f64()).cos()).exp()
}

pub fn plan(
    account: &mut Account,
    graph: &Graph,
    midnight: Timestamp,
    random: &mut fastrand::Rng,
) -> Option<Trouble> {
    let trouble = random.choice(Trouble::ALL).filter(|_| random.u8(..4) == 0);
    let troubled = random.usize(..graph.steps.len());
    // A night with more data is slower in every step.
    let mut of_night = noise(graph.spread / 2.0, random);
    if trouble == Some(Trouble::SlowNight) {
        of_night *= 1.3 + 1.2 * random.f64();
    }
    for (index, step) in graph.steps.iter().enumerate() {
        let mut factor = of_night * noise(graph.spread, random);
        if trouble == Some(Trouble::SlowStep) && index == troubled {
            factor *= 1.5 + 3.5 * random.f64();
        }
        let (task, takes) = (step.task.clone(), step.usually.mul_f64(factor));
        account.at(midnight, move |it| _ = it.set_task_duration(&task, takes));
    }
    match trouble {
        Some(Trouble::Queue) => {
            let from = midnight + minutes(random.i64(0..60));
            let (wait, [busy, free]) = (random.i64(10..70), [(); 2].map(|()| graph.warehouse()));
            account
                .at(from, move |it| {
                    _ = it.overload_warehouse(&busy, minutes(wait))
                })
                .at(from + minutes(60), move |it| _ = it.repair_warehouse(&free));
        }
        Some(Trouble::FailedStep) => {
            let [failing, root] = [troubled, 0].map(|step| graph.steps[step].task.clone());
            account
                .at(midnight, move |it| {
                    _ = it.fail_next_runs(&failing, 1, "Division by zero")
                })
                .at(midnight + minutes(9 * 60), move |it| {
                    _ = it.execute_task(&root)
                });
        }
        _ => {}
    }
    trouble
}
