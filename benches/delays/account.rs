//! An account whose tasks skip, write nothing or take varying times, and the failures that are planned in it.

use frostwatch_sim::{Account, DynamicTable, Size, Stream, Table, Task};
use jiff::{SignedDuration, Timestamp};

use crate::rig::minutes;

const OF_EACH_SORT: usize = 5;
const FAILURES_PER_DAY: i64 = 10;
const ERROR: &str = "Division by zero";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    /// Writes its table in each run, in about 20 seconds.
    Steady,
    /// The same after a steady task, in one graph.
    Child,
    /// Writes in each run, which takes anything from one to four minutes.
    Varying,
    /// Its condition skips about two runs in three, since its stream is empty.
    Skipping,
    DynamicTable,
    /// Runs without a condition, and finds nothing to write about every other time. Its SQL hides its stream.
    OftenEmpty,
    /// Calls a procedure that the role cannot read.
    Opaque,
}

impl Sort {
    pub const ALL: [Self; 7] = [
        Self::Steady,
        Self::Child,
        Self::Varying,
        Self::Skipping,
        Self::DynamicTable,
        Self::OftenEmpty,
        Self::Opaque,
    ];

    pub fn has_usual_effect(self) -> bool {
        !matches!(self, Self::OftenEmpty | Self::Opaque)
    }

    fn name(self, number: usize) -> String {
        format!("D.S.{self:?}_{number}").to_uppercase()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signs {
    Effects,
    EventTable,
    Both,
    /// Both, but the event table also gets logs every minute.
    EffectsAndLogs,
    Neither,
}

pub struct Failure {
    pub name: String,
    pub sort: Sort,
    /// The object's first run from then on fails.
    pub from: Timestamp,
}

pub fn build(seed: u64, signs: Signs, start: Timestamp, end: Timestamp) -> Account {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut account = Account::new(seed, start - minutes(6 * 60));
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_table(Table::new("D.S.FEED").fed_every(minutes(1)));
    for number in 0..OF_EACH_SORT {
        let every = [15, 30, 60, 60, 120][number];
        for sort in Sort::ALL {
            // Each gets a phase of its own.
            account.advance_by(SignedDuration::from_secs(random.i64(1..300)));
            let shows_effect = !matches!(signs, Signs::EventTable | Signs::Neither);
            add(&mut account, sort, number, every, shows_effect);
        }
        let mut at = account.now();
        while at < end {
            let (name, takes) = (Sort::Varying.name(number), random.i64(60..=240));
            account.at(at, move |account| {
                account.set_task_duration(&name, SignedDuration::from_secs(takes));
            });
            at += minutes(every);
        }
    }
    let events = Table::new("OPS.LOGS.EVENTS");
    match signs {
        Signs::EventTable | Signs::Both => account.add_event_table(events).record_failures(true),
        Signs::EffectsAndLogs => {
            (account.add_event_table(events.fed_every(minutes(1)))).record_failures(true)
        }
        Signs::Effects | Signs::Neither => &mut account,
    };
    account.advance_to(start);
    account
}

/// Where it is to show no effect, every object is a task whose SQL tells nothing.
fn add(account: &mut Account, sort: Sort, number: usize, every: i64, shows_effect: bool) {
    let name = sort.name(number);
    let [input, stream, output] = ["IN", "CHANGES", "OUT"].map(|end| format!("{name}_{end}"));
    if sort == Sort::DynamicTable && shows_effect {
        let table = DynamicTable::new(&name, "ETL").reads("FEED");
        account.add_dynamic_table(table.target_lag(minutes(every)));
        return;
    }
    let mut fed_every = |interval: i64| {
        account
            .add_table(Table::new(&input).fed_every(minutes(interval)))
            .add_stream(Stream::new(&stream, &input));
    };
    let task = Task::new(&name).warehouse("ETL").writes(&output);
    let task = match sort {
        Sort::Child => task.after(&Sort::Steady.name(number)),
        _ if number == 2 => task.schedule("USING CRON 20 * * * * UTC"),
        _ => task.schedule(&format!("{every} MINUTE")),
    };
    let task = match sort {
        Sort::Skipping if shows_effect => {
            fed_every(every * 3 + 1);
            task.consumes(&stream)
        }
        Sort::OftenEmpty => {
            fed_every(every * 2 - 7);
            let body = format!("INSERT INTO {output} SELECT * FROM shared.views.changes");
            task.reads(&stream).body(&body)
        }
        _ => task,
    };
    let task = match sort == Sort::Opaque || !shows_effect {
        true => task.body("CALL vendor.tools.load()"),
        false => task,
    };
    account.add_table(Table::new(&output)).add_task(task);
}

/// Each object fails once at a time, and the sorts take turns.
pub fn plan_failures(account: &mut Account, seed: u64, from: Timestamp, days: i64) -> Vec<Failure> {
    let mut random = fastrand::Rng::with_seed(seed);
    let apart = 24 * 60 / FAILURES_PER_DAY;
    let plan = |turn: i64| {
        let sort = Sort::ALL[turn as usize % Sort::ALL.len()];
        let name = sort.name(turn as usize / Sort::ALL.len() % OF_EACH_SORT);
        let from = from + minutes(turn * apart + random.i64(0..apart));
        let failing = name.clone();
        account.at(from, move |account| {
            if account.names(frostwatch_sim::Kind::Task).contains(&failing) {
                account.fail_next_runs(&failing, 1, ERROR);
            } else {
                account.fail_dynamic_table(&failing, ERROR);
                repair_after_one_refresh(account, failing, from);
            }
        });
        Failure { name, sort, from }
    };
    (0..days * FAILURES_PER_DAY).map(plan).collect()
}

fn repair_after_one_refresh(account: &mut Account, name: String, since: Timestamp) {
    if account.first_failure(&name, since).is_some() {
        account.repair_dynamic_table(&name);
    } else {
        account.at(account.now() + minutes(1), move |account| {
            repair_after_one_refresh(account, name, since);
        });
    }
}
