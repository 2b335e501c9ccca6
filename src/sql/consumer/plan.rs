//! The statements that a task runs, with those of the procedures that it calls in their places.

use super::lookups::Lookups;
use crate::definition::query_inputs;
use crate::script;
use crate::step::{Action, Arm, Step};
use frostwatch_base::ObjectName;

const DEEPEST_CALL: usize = 8;
const MAX_CALLS: usize = 200;
const MAX_STEPS: usize = 2000;

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// Why some of what runs is not among the steps.
    pub gap: Option<String>,
    calls: usize,
}

impl Plan {
    pub fn new(task: &ObjectName, body: &str, lookups: &Lookups<'_>) -> Self {
        let mut plan = Self::default();
        plan.add(
            script::steps(body, task),
            &Step::new(Action::Call(task.clone()), task),
            task,
            0,
            lookups,
        );
        plan
    }

    /// `owner` is the task or procedure that has these steps.
    fn add(
        &mut self,
        steps: Vec<Step>,
        caller: &Step,
        owner: &ObjectName,
        depth: usize,
        lookups: &Lookups<'_>,
    ) {
        let call = self.calls;
        for mut step in steps {
            if self.steps.len() == MAX_STEPS {
                self.gap
                    .get_or_insert_with(|| format!("It runs more than {MAX_STEPS} statements"));
                return;
            }
            // Each body numbers its own choices.
            let own = step.arms.iter().map(|arm| Arm {
                choice: arm.choice * (MAX_CALLS + 1) + call,
                ..*arm
            });
            step.arms = caller.arms.iter().copied().chain(own).collect();
            step.place.procedure = (depth > 0).then(|| owner.clone());
            step.in_handler |= caller.in_handler;
            let gap = match &step.action {
                Action::Call(_) if depth == DEEPEST_CALL || self.calls == MAX_CALLS => {
                    Some("Its procedures call one another too deeply to follow".to_owned())
                }
                Action::Call(procedure) => match (lookups.routine)(procedure) {
                    Some(routine) => {
                        self.calls += 1;
                        let home = if routine.runs_as_caller {
                            &step.home
                        } else {
                            procedure
                        };
                        self.add(
                            script::routine_steps(&routine, home),
                            &step,
                            procedure,
                            depth + 1,
                            lookups,
                        );
                        continue;
                    }
                    None => Some(format!(
                        "It calls {procedure}, whose body is missing, hidden from this role, or in a language that is not read"
                    )),
                },
                Action::Unreadable => Some(format!(
                    "Some SQL of {owner} is dynamic or cannot be parsed"
                )),
                _ => None,
            };
            self.gap = self.gap.take().or(gap);
            add_reads_behind_views(&mut step.reads, lookups);
            self.steps.push(step);
        }
    }
}

fn add_reads_behind_views(reads: &mut Vec<ObjectName>, lookups: &Lookups<'_>) {
    let mut next = 0;
    while let Some(name) = reads.get(next) {
        let inputs = lookups
            .view_texts
            .get(name)
            .and_then(|text| query_inputs(text, name));
        for input in inputs.unwrap_or_default() {
            if !reads.contains(&input.name) {
                reads.push(input.name);
            }
        }
        next += 1;
    }
}
