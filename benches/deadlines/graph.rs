//! Nightly task graphs of several shapes. The last step of each writes a table that has a deadline.

use frostwatch_sim::{Account, Size, Table, Task};
use jiff::{SignedDuration, Timestamp};

use crate::rig::minutes;

/// No deadline is later in the night.
pub const NIGHT: SignedDuration = SignedDuration::from_mins(230);

pub struct Shape {
    pub name: &'static str,
    /// For each step, the earlier steps that it waits for, and how long it is beside the others.
    steps: &'static [(&'static [usize], f64)],
}

pub const SHAPES: [Shape; 5] = [
    Shape {
        name: "chain",
        steps: &[(&[], 1.0), (&[0], 1.0), (&[1], 1.0), (&[2], 1.0)],
    },
    Shape {
        name: "long first step",
        steps: &[(&[], 5.0), (&[0], 1.0), (&[1], 1.0)],
    },
    Shape {
        name: "long last step",
        steps: &[(&[], 1.0), (&[0], 3.0)],
    },
    Shape {
        name: "fan-in",
        steps: &[
            (&[], 0.2),
            (&[0], 2.0),
            (&[0], 2.0),
            (&[0], 2.0),
            (&[1, 2, 3], 1.5),
        ],
    },
    Shape {
        name: "uneven branches",
        steps: &[
            (&[], 1.0),
            (&[0], 1.0),
            (&[1], 1.0),
            (&[0], 1.5),
            (&[2, 3], 1.0),
        ],
    },
];

#[derive(Clone)]
pub struct Step {
    pub task: String,
    pub parents: &'static [usize],
    /// The median of its durations on a night with no trouble.
    pub usually: SignedDuration,
}

#[derive(Clone)]
pub struct Graph {
    pub shape: &'static str,
    pub schema: String,
    pub steps: Vec<Step>,
    /// From midnight.
    pub slot: SignedDuration,
    pub due: SignedDuration,
    /// The deviation of the logarithm of a step's duration.
    pub spread: f64,
}

impl Graph {
    /// It usually takes 60 to 140 minutes, and then has 20 to 70 to spare.
    pub fn new(number: usize, random: &mut fastrand::Rng) -> Self {
        let (shape, schema) = (&SHAPES[number % SHAPES.len()], format!("G{number}"));
        let weights = shape
            .steps
            .iter()
            .map(|(_, it)| it * (0.6 + 0.8 * random.f64()));
        let weights = Vec::from_iter(weights);
        let mut ends: Vec<f64> = Vec::new();
        for ((parents, _), weight) in shape.steps.iter().zip(&weights) {
            ends.push(parents.iter().map(|it| ends[*it]).fold(0.0, f64::max) + weight);
        }
        let (slot, path) = (minutes(random.i64(1..20)), minutes(random.i64(60..140)));
        let step = |(index, (parents, _)): (usize, &(&'static [usize], f64))| Step {
            task: format!("DB.{schema}.STEP_{index}"),
            parents,
            usually: path.mul_f64(weights[index] / ends[ends.len() - 1]),
        };
        Self {
            shape: shape.name,
            steps: shape.steps.iter().enumerate().map(step).collect(),
            schema,
            slot,
            due: slot + path + minutes(random.i64(20..70)),
            spread: 0.03 + 0.17 * random.f64(),
        }
    }

    pub fn warehouse(&self) -> String {
        format!("WH_{}", self.schema)
    }

    fn table(&self) -> String {
        format!("DB.{}.MART", self.schema)
    }

    pub fn add_to(&self, account: &mut Account) {
        account
            .add_warehouse(&self.warehouse(), Size::Small, 60)
            .add_table(Table::new(&self.table()));
        for (index, step) in self.steps.iter().enumerate() {
            let mut task = Task::new(&step.task)
                .warehouse(&self.warehouse())
                .timeout(minutes(12 * 60));
            for parent in step.parents {
                task = task.after(&self.steps[*parent].task);
            }
            if index == 0 {
                task = task.schedule(&format!("USING CRON {} UTC", daily(self.slot)));
            } else if index == self.steps.len() - 1 {
                task = task.writes(&self.table());
            }
            account.add_task(task);
        }
    }

    /// The table needs a load between the graph's slot and the deadline.
    pub fn check(&self) -> String {
        format!(
            "[[freshness]]\ntable = \"{}\"\ndue = \"{}\"\nerror_after = \"{}m\"\n",
            self.table(),
            daily(self.due),
            (self.due - self.slot).as_mins()
        )
    }
}

fn daily(since_midnight: SignedDuration) -> String {
    let time = Timestamp::UNIX_EPOCH + since_midnight;
    time.strftime("%-M %-H * * *").to_string()
}
