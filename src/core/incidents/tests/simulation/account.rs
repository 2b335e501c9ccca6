//! The truth: what is wrong with each job of an account. Frostwatch sees only the [`World`] that follows from it.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;

use crate::base::{Span, Time};
use crate::incidents::tests::support::add_failure;
use crate::kinds::dynamic_table::refreshes::{Refresh, RefreshAction, RefreshState};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::task::runs::{Run, RunState};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::Failure;
use crate::testing::*;

pub const STEP: Span = Span::minutes(5);
pub const WAREHOUSES: usize = 2;

/// A task or a dynamic table. It runs once in each step, and reads the table of an earlier job.
#[derive(Debug, Default)]
pub struct Job {
    pub name: String,
    pub is_dynamic_table: bool,
    pub reads: Option<usize>,
    pub warehouse: usize,
    pub team: Option<&'static str>,
    /// How many failures in a row suspend it.
    pub patience: Option<u32>,
    /// Its SQL fails, with an error that no other bug has.
    pub bug: Option<u32>,
    /// Since when, and whether by a person.
    pub suspension: Option<(Time, bool)>,
    pub failures_in_a_row: u32,
    pub deployed_at: Time,
    /// By a lost grant or a drop.
    pub hidden: Option<std::ops::Range<Time>>,
    pub is_ignored: bool,
    pub is_dismissed: bool,
    /// Its last run that could be seen failed.
    pub was_seen_failing: bool,
    pub worked_at: Time,
    /// When it last failed, was suspended or could not be seen.
    pub troubled_at: Time,
    /// Alerts that it may still cause: one for each thing that has gone wrong.
    pub reasons_to_alert: u32,
}

impl Job {
    pub fn is_hidden(&self, now: Time) -> bool {
        self.hidden.as_ref().is_some_and(|it| it.contains(&now))
    }
}

#[derive(Default)]
pub struct Quota {
    pub is_spent: bool,
    pub reasons_to_alert: u32,
}

pub struct Account {
    pub jobs: Vec<Job>,
    /// One for each warehouse.
    pub quotas: [Quota; WAREHOUSES],
    pub bugs_so_far: u32,
    pub world: World,
}

impl Account {
    pub fn any(random: &mut Rng) -> Self {
        let count = random.usize(2..=7);
        let job = |number: usize| {
            let is_dynamic_table = random.u8(..4) == 0;
            Job {
                name: format!("J{number}"),
                is_dynamic_table,
                reads: (number > 0 && random.bool()).then(|| random.usize(..number)),
                warehouse: random.usize(..WAREHOUSES),
                team: [None, Some("ingest"), Some("finance")][random.usize(..3)],
                patience: match is_dynamic_table {
                    true => Some(5),
                    false => [None, Some(3), Some(10)][random.usize(..3)],
                },
                deployed_at: ago("30d"),
                ..Job::default()
            }
        };
        let mut account = Self {
            jobs: (0..count).map(job).collect(),
            quotas: Default::default(),
            bugs_so_far: 0,
            world: World::new(),
        };
        (0..3).for_each(|_| account.run_for_one_step());
        account
    }

    pub fn now(&self) -> Time {
        NOW + self.world.elapsed
    }

    pub fn run_for_one_step(&mut self) {
        self.world.elapsed = self.world.elapsed + STEP;
        let now = self.now();
        (0..self.jobs.len()).for_each(|number| self.run(number, now - Span::minutes(1)));
        self.be_read();
    }

    /// Long enough for what a person has just done to show, and too short for any run.
    pub fn wait_a_moment(&mut self) {
        let moment = Span::seconds(2);
        let now = self.now();
        for hidden in self.jobs.iter_mut().filter_map(|job| job.hidden.as_mut()) {
            // A job comes back into sight together with its next run.
            hidden.end = hidden.end
                + if hidden.contains(&now) {
                    moment
                } else {
                    Span::ZERO
                };
        }
        self.world.elapsed = self.world.elapsed + moment;
        self.be_read();
    }

    fn be_read(&mut self) {
        let (before, now) = (self.world.rest.clone(), self.now());
        let world = &mut self.world;
        for cursor in [&mut world.runs.cursor, &mut world.refreshes.cursor] {
            cursor.as_mut().unwrap().read_to = now;
        }
        world.graph.as_of = now;
        self.show();
        self.world.learn(&before);
    }

    fn error_of(&self, job: &Job) -> Option<String> {
        let number = job.warehouse;
        let spent = format!(
            "Warehouse 'W{number}' cannot be resumed because resource monitor 'M{number}' has exceeded its quota."
        );
        let bug = job.bug.map(|bug| {
            let column: String = bug
                .to_string()
                .bytes()
                .map(|it| char::from(it + 17))
                .collect();
            format!(
                "SQL compilation error: error line 1 at position 7\ninvalid identifier '{column}'"
            )
        });
        self.quotas[number].is_spent.then_some(spent).or(bug)
    }

    fn run(&mut self, number: usize, at: Time) {
        let (error, now) = (self.error_of(&self.jobs[number]), self.now());
        let job = &mut self.jobs[number];
        if error.is_some() || job.suspension.is_some() || job.is_hidden(now) {
            job.troubled_at = at;
        }
        if job.suspension.is_some() {
            return;
        }
        match error {
            Some(_) => job.failures_in_a_row += 1,
            None => (job.failures_in_a_row, job.worked_at) = (0, at),
        }
        if Some(job.failures_in_a_row) == job.patience {
            job.suspension = Some((at + Span::seconds(1), false));
            // It is news when it comes back into sight, and again when it does not catch up.
            job.reasons_to_alert += 2 * u32::from(job.is_hidden(now));
        }
        if job.is_hidden(now) {
            return;
        }
        job.was_seen_failing = error.is_some();
        match (job.is_dynamic_table, error) {
            (true, error) => add_refresh(&mut self.world, &job.name, at, error),
            (false, Some(error)) => add_failure(&mut self.world, &job.name, at, &error),
            (false, None) => {
                let runs = self.world.runs.summaries.entry(name(&job.name));
                let run = Run::new(at, RunState::Succeeded, Some(at), Some(at));
                Arc::make_mut(runs.or_default()).add(run, None);
            }
        }
    }

    /// What SHOW and the configuration say now.
    fn show(&mut self) {
        let (now, world) = (self.now(), &mut self.world);
        (world.tasks, world.tables, world.rules) = Default::default();
        for job in &self.jobs {
            let rule = world.rule(&job.name);
            rule.ignore = Some(job.is_ignored);
            let team = job.team.map(|team| ("team".to_owned(), team.to_owned()));
            rule.labels.extend(team);
            if !job.is_hidden(now) {
                let input = job.reads.map(|it| &self.jobs[it]);
                let input = input.map_or("RAW".to_owned(), table_of);
                match job.is_dynamic_table {
                    true => show_dynamic_table(world, job, &input),
                    false => show_task(world, job, &input),
                }
            }
        }
        let quotas = self.quotas.iter().enumerate();
        world.show::<Warehouse>(quotas.clone().map(|(number, _)| {
            json!({"name": format!("W{number}"), "state": "SUSPENDED", "resource_monitor": format!("M{number}")})
        }));
        world.show::<ResourceMonitor>(quotas.map(|(number, quota)| {
            let used = if quota.is_spent { "100" } else { "0" };
            json!({"name": format!("M{number}"), "level": "WAREHOUSE", "credit_quota": "100", "used_credits": used, "suspend_at": "100%"})
        }));
    }
}

pub fn table_of(job: &Job) -> String {
    match job.is_dynamic_table {
        true => job.name.clone(),
        false => format!("{}_OUTPUT", job.name),
    }
}

fn reason_of(job: &Job) -> Option<&'static str> {
    job.suspension.map(|(_, by_a_person)| match by_a_person {
        true => "USER_SUSPENDED",
        false => "SUSPENDED_DUE_TO_ERRORS",
    })
}

fn show_task(world: &mut World, job: &Job, input: &str) {
    let body = format!("INSERT INTO {} SELECT * FROM {input}", table_of(job));
    let task = world.task(&job.name, Some("5 MINUTE"), &body);
    task.header.created_on = Some(job.deployed_at);
    task.warehouse = Some(format!("W{}", job.warehouse).into());
    task.suspended = Some(job.suspension.is_some());
    task.last_suspended_on = job.suspension.map(|(since, _)| since);
    task.reason_code = reason_of(job).map(Into::into);
}

fn show_dynamic_table(world: &mut World, job: &Job, input: &str) {
    let table = world.suspended_table(&job.name, "1s", reason_of(job), &[input]);
    table.header.created_on = Some(job.deployed_at);
    table.warehouse = Some(format!("W{}", job.warehouse).into());
    table.suspended = Some(job.suspension.is_some());
    table.last_suspended_on = job.suspension.map(|(since, _)| since);
    table.data_time = Some(job.worked_at);
}

fn add_refresh(world: &mut World, bare: &str, at: Time, error: Option<String>) {
    let refresh = Refresh {
        data_time: at,
        ended: at,
        duration: Some(Span::seconds(1)),
        state: match error {
            Some(_) => RefreshState::Failed,
            None => RefreshState::Succeeded,
        },
        action: RefreshAction::Incremental,
        is_scheduled: true,
    };
    let failure = error.map(|error| Failure {
        at,
        error,
        ..Failure::default()
    });
    let refreshes = world.refreshes.summaries.entry(name(bare));
    Arc::make_mut(refreshes.or_default()).add(refresh, failure.map(Box::new));
}
