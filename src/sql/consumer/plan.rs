//! The statements that a task runs, with those of the procedures that it calls in their places.

use super::Lookups;
use crate::model::ObjectName;
use crate::sql::script;
use crate::sql::step::{Action, Arm, Step};

const DEEPEST_CALL: usize = 8;
const MOST_CALLS: usize = 200;
const MOST_STEPS: usize = 2000;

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
            body,
            &Step::new(Action::Call(task.clone()), task),
            task,
            0,
            lookups,
        );
        plan
    }

    /// `owner` is the task or procedure that has this body.
    fn add(
        &mut self,
        body: &str,
        caller: &Step,
        owner: &ObjectName,
        depth: usize,
        lookups: &Lookups<'_>,
    ) {
        let call = self.calls;
        for mut step in script::steps(body, owner) {
            if self.steps.len() == MOST_STEPS {
                self.gap
                    .get_or_insert_with(|| format!("It runs more than {MOST_STEPS} statements"));
                return;
            }
            // Each body numbers its own choices.
            let own = step.arms.iter().map(|arm| Arm {
                choice: arm.choice * (MOST_CALLS + 1) + call,
                ..*arm
            });
            step.arms = caller.arms.iter().copied().chain(own).collect();
            step.in_handler |= caller.in_handler;
            let gap = match &step.action {
                Action::Call(_) if depth == DEEPEST_CALL || self.calls == MOST_CALLS => {
                    Some("Its procedures call one another too deeply to follow".to_owned())
                }
                Action::Call(procedure) => match (lookups.procedure_body)(procedure) {
                    Some(body) => {
                        self.calls += 1;
                        self.add(&body, &step, procedure, depth + 1, lookups);
                        continue;
                    }
                    None => Some(format!(
                        "It calls {procedure}, whose body is hidden from this role or is not SQL"
                    )),
                },
                Action::Unreadable => Some(format!(
                    "Some SQL of {owner} is dynamic or cannot be parsed"
                )),
                _ => None,
            };
            self.gap = self.gap.take().or(gap);
            self.steps.push(step);
        }
    }
}
