//! Changes that SHOW does not reveal, and that ACCOUNT_USAGE tells late.

use jiff::SignedDuration;

use super::{Account, Procedure};
use crate::name::Name;
use crate::time::{self, Ms};

#[derive(Clone)]
pub struct Alteration {
    pub view: &'static str,
    pub name: Name,
    pub at: Ms,
    pub shown_from: Ms,
}

impl Account {
    pub fn grant_account_usage(&mut self) -> &mut Self {
        self.reads_account_usage = true;
        self
    }

    /// Sets `SUSPEND_TASK_AFTER_NUM_FAILURES` on a database, a schema or a task, for every task within it.
    pub fn set_failure_limit(
        &mut self,
        scope: &str,
        failures: u32,
        latency: SignedDuration,
    ) -> &mut Self {
        let scope = Name::scope(scope);
        for id in self
            .tasks
            .within(&scope)
            .map(|task| task.id)
            .collect::<Vec<_>>()
        {
            self.tasks[id].failure_limit = failures;
        }
        let view = ["DATABASES", "SCHEMATA", "TASKS"][scope.parts().count() - 1];
        self.note_alteration(view, scope, latency)
    }

    /// As CREATE OR ALTER PROCEDURE, which leaves `created_on` of one that exists as it was.
    pub fn set_procedure(
        &mut self,
        procedure: &str,
        body: &str,
        latency: SignedDuration,
    ) -> &mut Self {
        let name = self.place(procedure);
        let created = self
            .procedures
            .find(&name)
            .map_or(self.now, |known| known.created);
        self.procedures.insert(
            name.clone(),
            created,
            Procedure {
                body: body.to_owned(),
                runs_as_caller: false,
            },
        );
        self.note_alteration("PROCEDURES", name, latency)
    }

    pub fn give_callers_rights(&mut self, procedure: &str) -> &mut Self {
        self.procedures.named_mut(procedure).runs_as_caller = true;
        self
    }

    fn note_alteration(
        &mut self,
        view: &'static str,
        name: Name,
        latency: SignedDuration,
    ) -> &mut Self {
        self.alterations.push(Alteration {
            view,
            name,
            at: self.now,
            shown_from: self.now + time::millis(latency),
        });
        self
    }
}
